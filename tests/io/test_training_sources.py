"""Test training input from several paths, a glob or a directory of tables."""

import pandas as pd
import pytest

from author_id.errors import UserError
from author_id.io.reading import has_test_input, read_documents
from tests.io.documents import write_files

WEEK_1 = "id,topic,text,author\n1,sea,One here,Poe\n2,sky,Two here,Lamb\n"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_rows(path, *columns):
    return read_documents(path)[list(columns)].to_numpy().tolist()


@pytest.mark.parametrize("prefix", ["week", "train_"])
@pytest.mark.parametrize("form", ["list", "glob", "directory"])
def test_tables_with_different_headers_and_repeated_ids_are_merged(form, prefix):
    first, second = names = [f"w/{prefix}1.csv", f"w/{prefix}2.jsonl"]
    write_files({first: WEEK_1, second: '{"Writer": "Keats", "body": "Three here"}'})
    path = {"list": names, "glob": f"w/{prefix}*", "directory": "w"}[form]
    assert read_rows(path, "document", "text", "label", "topic") == [
        [f"{first}:1", "One here", "Poe", "sea"],
        [f"{first}:2", "Two here", "Lamb", "sky"],
        [f"{second}:1", "Three here", "Keats", ""],
    ]


def test_cumulative_export_adds_only_its_new_rows():
    write_files({"w/1.csv": WEEK_1, "w/2.csv": WEEK_1 + "3,sea,One here,Poe\n"})
    assert read_rows("w", "document") == [["1"], ["2"], ["3"]]


def test_parquet_files_that_are_not_parts_are_separate_tables():
    pd.DataFrame({"text": ["One"], "author": ["Poe"]}).to_parquet("may.parquet")
    pd.DataFrame({"body": ["Two"], "label": ["Lamb"]}).to_parquet("june.parquet")
    assert read_rows(".", "text", "label") == [["Two", "Lamb"], ["One", "Poe"]]


@pytest.mark.parametrize(
    ("second_table", "message"),
    [
        (
            "topic,text\nsea,A b\nsea,C d\nsky,E f\nsky,G h\n",
            "2.csv lacks the label column 'author'",
        ),
        ("text,author,fold\nA b,Poe,1\n", "have a fold column"),
    ],
)
def test_incompatible_table_is_rejected(second_table, message):
    write_files({"w/1.csv": WEEK_1, "w/2.csv": second_table})
    with pytest.raises(UserError, match=message):
        read_documents("w")


@pytest.mark.parametrize("path", ["c/*", "c/*/*.txt"])
def test_author_directories_and_their_files_are_one_corpus(path):
    names = ["Poe/letter_1", "Poe/essay_1", "Lamb/letter_1", "disputed/a"]
    write_files({f"c/{name}.txt": name for name in names})
    assert read_rows(path, "label") == [["Lamb"], ["Poe"], ["Poe"]]
    assert has_test_input(path, None)


def test_glob_without_matches_is_missing_and_a_literal_name_is_not_a_glob():
    write_files({"a[1].csv": WEEK_1, "a1.csv": "text\n"})
    assert len(read_documents("a[1].csv")) == 2
    with pytest.raises(UserError, match=r"b\*.csv does not exist"):
        read_documents("b*.csv")
