"""Test the readers of verification input."""

import gzip
import hashlib
from pathlib import Path

import pytest

from author_id.errors import UserError
from author_id.io.layouts.pairs import list_referenced_paths, read_case
from author_id.io.options import InputOptions
from tests.io.documents import write_files

TEXTS = '{"text": "One here."}\n{"text": "Two here."}\n'


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files({"q.txt": "Who is it?\r\n"})


def read_pair_table(rows, **options):
    write_files({"case/pairs.csv": f"known,questioned\n{rows}\n"})
    return read_case(None, None, "case/pairs.csv", InputOptions(**options))


def get_known_texts(pairs):
    return [pairs.documents["text"][list(known)].tolist() for known in pairs.table["known"]]


@pytest.mark.parametrize(
    ("names", "known", "expected_sizes"),
    [
        (["k/Ann/a", "k/Ann/b", "k/Ben/a"], "k", {"Ann": 2, "Ben": 1}),
        (["k/Ann_Oak", "k/Ann_Elm", "k/Ben_Ash"], "k", {"Ann": 2, "Ben": 1}),
        (["Ann/a", "Ann/b", "Ben/a"], ["Ann", "Ben"], {"Ann": 2, "Ben": 1}),
        (["a/k/x", "b/k/x"], ["a/k", "b/k"], {"a/k": 1, "b/k": 1}),
        (["k/Black_Cat", "k/Gold_Bug"], "k", {None: 2}),
        (["k/letter_1", "k/letter_2", "k/note_1"], "k", {None: 3}),
        (["k/a", "k/old/b"], "k", {None: 2}),
    ],
)
def test_known_files_are_divided_by_author(names, known, expected_sizes):
    write_files({f"{name}.txt": name for name in names})
    table = read_case(known, "q.txt", None, InputOptions()).table
    authors = table.get("known_author", [None])
    assert dict(zip(authors, map(len, table["known"]), strict=True)) == expected_sizes


def test_known_table_is_divided_by_its_label_column():
    write_files({"k.csv": "author,text\nAnn,One.\nann,Two.\nBen,Three.\nDisputed,Four.\n"})
    pairs = read_case("k.csv", "q.txt", None, InputOptions())
    assert get_known_texts(pairs) == [["One.", "Two."], ["Three."]]
    write_files({"k.csv": "author,text\nAnn,One.\n,Two.\nBen,Three.\n"})
    with pytest.raises(UserError, match="several authors, and none for '2'"):
        read_case("k.csv", "q.txt", None, InputOptions())


def test_each_text_has_the_name_and_hash_of_its_stored_file():
    write_files({"k/a.html": "<p>Oak", "m.csv": "file\nk/a.html\n", "t.jsonl": TEXTS})
    Path("z.txt.gz").write_bytes(gzip.compress("Frêne".encode()))
    documents = read_case(
        ["k", "m.csv", "t.jsonl", "z.txt.gz"], "q.txt", None, InputOptions()
    ).documents
    names = [Path(source).name for source in documents["source"]]
    assert names == ["a.html", "a.html", "t.jsonl", "t.jsonl", "z.txt.gz", "q.txt"]
    hashes = [
        hashlib.sha256(Path(source).read_bytes()).hexdigest() for source in documents["source"]
    ]
    assert documents["sha256"].tolist() == hashes


def test_cells_are_read_like_the_known_option():
    write_files({"case/k.jsonl": TEXTS, "case/ann/a.html": "<p>Oak", "case/q1.txt": "Who?"})
    pairs = read_pair_table("k.jsonl,q1.txt\nann,q1\nAn inline text.,q1")
    assert get_known_texts(pairs) == [["One here.", "Two here."], ["Oak"], ["An inline text."]]
    names = {Path(source).name for source in pairs.documents["source"]}
    assert names == {"k.jsonl", "q1.txt", "a.html", "pairs.csv"}
    assert len(list_referenced_paths("case/pairs.csv", InputOptions())) == 3


@pytest.mark.parametrize("rows", ["anne,q1.txt", "ann,q1.tx", "texts/ann,texts/q1", "ann,../q.txt"])
def test_mistyped_or_outside_path_is_not_a_text(rows):
    write_files({"case/ann/a.txt": "Oak", "case/q1.txt": "Who?"})
    with pytest.raises(UserError, match="not in or below its directory"):
        read_pair_table(rows)


def test_short_cells_are_texts_and_outside_paths_need_the_option():
    assert get_known_texts(read_pair_table("see you,ok")) == [["see you"]]
    assert get_known_texts(read_pair_table("../q.txt,Me.", file="known")) == [["Who is it?"]]
