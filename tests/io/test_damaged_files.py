"""Test that a damaged file of any format gives a result or a one-line error that names it."""

import gzip
import io
import os
import random
import zipfile

import pandas as pd
import pytest

from author_id.errors import UserError
from tests.io.documents import BUILDERS, build_zip, read_upload

PARAGRAPHS = ["The café is shut today.", "So we walked on to the harbour."]
TABLE = pd.DataFrame({"id": ["a", "b"], "text": PARAGRAPHS})
# A longer search: AUTHOR_ID_MUTATIONS=500 pytest tests/io/test_damaged_files.py
MUTATION_COUNT = int(os.environ.get("AUTHOR_ID_MUTATIONS", "8"))


def build_workbook():
    TABLE.to_excel(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


FILES = {name: lambda build=build: build(PARAGRAPHS) for name, build in BUILDERS.items()} | {
    "a.csv": lambda: TABLE.to_csv(index=False).encode(),
    "a.csv.gz": lambda: gzip.compress(TABLE.to_csv(index=False).encode(), mtime=0),
    "a.zip": lambda: build_zip({"a.txt": PARAGRAPHS[0], "b.txt": PARAGRAPHS[1]}),
    "a.json": lambda: TABLE.to_json(orient="split").encode(),
    "a.jsonl": lambda: TABLE.to_json(orient="records", lines=True).encode(),
    "a.parquet": lambda: TABLE.to_parquet(compression=None),
    "a.xlsx": build_workbook,
}


def mutate_bytes(data, generator):
    """Overwrite, delete or insert a few bytes, or truncate `data`."""
    start = generator.randrange(len(data))
    end = generator.choice([start, start + 1, start + 1, start + 8, len(data)])
    return data[:start] + generator.randbytes(generator.choice([0, 1, 1, 4])) + data[end:]


def mutate_file(data, generator):
    """Damage `data`, or a member if it is a zip archive, whose checksum would hide the damage."""
    if not data.startswith(b"PK") or generator.random() < 0.3:
        return mutate_bytes(data, generator)
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = {name: archive.read(name) for name in archive.namelist()}
    name = generator.choice(list(members))
    return build_zip(members | {name: mutate_bytes(members[name], generator)})


@pytest.mark.parametrize("name", FILES)
def test_mutated_file_gives_texts_or_a_one_line_error(name):
    data, generator = FILES[name](), random.Random(name)
    for _ in range(MUTATION_COUNT):
        try:
            texts = read_upload(name, mutate_file(data, generator))["text"]
        except UserError as error:
            assert name in str(error) and "\n" not in str(error)
        else:
            assert all(isinstance(text, str) for text in texts)


def test_every_damaged_file_of_a_directory_is_named():
    files = {f"{index}.docx": "Words" for index in range(8)} | {"a.txt": "Oak", "z.xml": "<a>"}
    with pytest.raises(UserError, match=r"9 files cannot be read: '0.docx', .* 'z.xml'\."):
        read_upload("in.zip", build_zip(files))
