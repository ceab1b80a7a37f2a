import numpy as np
import pytest
from sklearn.model_selection import cross_validate

from author_id import Verifier
from tests.verification.corpora import generate_pairs, generate_reference, write_texts


@pytest.fixture(scope="session")
def reference():
    return generate_reference()


@pytest.fixture(scope="session")
def verifier(reference):
    return Verifier().fit(reference["text"], reference["author"])


@pytest.fixture(scope="session")
def pair_fold():
    """The result of `cross_validate` for a reference of 30 pairs, and 10 test pairs."""
    X, same = generate_pairs(40, first_author=200)
    split, labels = [(np.arange(30), np.arange(30, 40))], np.where(same, "Y", "N")
    return cross_validate(Verifier(), X, labels, cv=split, scoring="roc_auc", return_estimator=True)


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
