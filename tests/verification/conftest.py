import pytest

from author_id import Verifier
from tests.verification.corpora import generate_pairs, generate_reference, write_texts


@pytest.fixture(scope="session")
def reference():
    return generate_reference()


@pytest.fixture(scope="session")
def verifier(reference):
    return Verifier().fit(reference["text"], reference["author"])


@pytest.fixture(scope="session")
def files(reference, verifier, tmp_path_factory):
    """A directory with `reference`, `known`, `questioned` and `verifier.zip`; read only."""
    ((known, same), (_, different)), _ = generate_pairs(2)
    texts = {f"reference/{row.author}/{row.Index}.txt": row.text for row in reference.itertuples()}
    texts |= {f"known/{index}.txt": text for index, text in enumerate(known)}
    texts |= {"questioned/a.txt": same, "questioned/b.txt": different, "questioned/c.txt": "Hi."}
    directory = write_texts(tmp_path_factory.mktemp("verification"), texts)
    verifier.save(directory / "verifier.zip")
    return directory
