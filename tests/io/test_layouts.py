"""Test manifests, corpus splits and labels from file names."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from author_id.errors import UserError
from author_id.io.options import InputOptions
from author_id.io.reading import (
    has_test_input,
    iter_documents,
    list_source_paths,
    read_documents,
    read_test_documents,
)
from author_id.utils.diagnostics import get_notes
from tests.io.documents import read_upload

TEXT_FILES = ["c/texts/a.txt", "c/texts/b.txt", "c/texts/c.txt", "c/texts/d.txt"]
AUTHORS = ["Poe", "Poe", "Lamb", "Lamb"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_files(*names, **contents):
    for name, text in ({name: f"Words of {name}" for name in names} | contents).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def write_manifest(header, template, path="c/metadata.csv"):
    rows = [template.format(*pair, cwd=Path.cwd()) for pair in zip("abcd", AUTHORS, strict=True)]
    write_files(*TEXT_FILES, **{path: "\n".join([header, *rows])})


def get_labels(documents):
    return dict(zip(documents["document"], documents["label"], strict=True))


@pytest.mark.parametrize("path", ["c/metadata.csv", "c", "c.zip"])
@pytest.mark.parametrize(
    ("header", "template"),
    [
        ("filename,author,title", "texts/{0}.txt,{1},The letter called {0}"),
        ("Author;File name", "{1};{0}"),
        ("author,text", "{1},.\\texts\\{0}.txt"),
        ("", "{1},texts/{0}.txt,"),
    ],
)
def test_manifest_files_are_the_texts(path, header, template):
    write_manifest(header, template)
    shutil.make_archive("c", "zip", ".", "c")
    documents = read_documents(path)
    assert documents["text"].tolist() == [f"Words of {name}" for name in TEXT_FILES]
    assert documents["label"].tolist() == AUTHORS
    assert documents["file"].tolist() == [name.removeprefix("c/") for name in TEXT_FILES]


def test_manifest_provides_groups_metadata_and_source_paths():
    write_manifest("path,author,book,year", "{cwd}/c/texts/{0}.txt,{1},By {1},1850")
    documents = read_documents("c/metadata.csv")
    assert documents.loc[3, ["group", "year"]].tolist() == ["By Lamb", "1850"]
    paths = list_source_paths("c/metadata.csv", "train", InputOptions())
    assert [*map(Path, paths[1:])] == [Path(name).absolute() for name in TEXT_FILES]
    assert pd.concat(iter_documents("c/metadata.csv", batch_rows=3))["text"].size == 4


def test_manifest_error_names_missing_and_ambiguous_files():
    write_manifest("file,author", "{0}.txt,{1}")
    write_files("c/drafts/a.txt")
    with pytest.raises(UserError, match=r"'a.txt' .* any of 'drafts/a.txt', 'texts/a.txt'"):
        read_documents("c/metadata.csv")
    Path("c/texts/b.txt").unlink()
    with pytest.raises(UserError, match=r"1 file\(s\) .* 'b.txt'"):
        read_documents("c/metadata.csv")


def test_manifest_reads_outside_its_directory_only_on_request():
    write_manifest("file,author", "../c/texts/{0}.txt,{1}", "lists/a.csv")
    options = InputOptions(file="file")
    with pytest.raises(UserError, match="not in or below its directory"):
        read_documents("lists/a.csv")
    assert read_documents("lists/a.csv", options)["text"][0] == "Words of c/texts/a.txt"
    with pytest.raises(UserError, match="not in or below its directory"):
        read_upload("lists/a.csv", Path("lists/a.csv").read_bytes(), options)


def test_table_with_texts_is_not_a_manifest():
    write_manifest("file,author,text", "texts/{0}.txt,{1},Own words")
    assert set(read_documents("c/metadata.csv")["text"]) == {"Own words"}


@pytest.mark.parametrize(
    ("train", "test"), [("primary_set", "secondary_set"), ("C50train", "C50test")]
)
def test_split_directories_are_training_and_test_input(train, test):
    write_files(f"c/{train}/Poe_A.txt", f"c/{train}/Lamb_B.txt", f"c/{test}/Poe_C.txt", "c/x/y.txt")
    assert get_labels(read_documents("c")) == {"Lamb_B.txt": "Lamb", "Poe_A.txt": "Poe"}
    assert has_test_input("c", None)
    assert get_labels(read_test_documents("c", InputOptions(), True)) == {"Poe_C.txt": "Poe"}


def test_pan_problem_provides_test_input_and_ground_truth():
    truth = [{"unknown-text": f"u{index}.txt", "true-author": f"c{3 - index}"} for index in (2, 1)]
    write_files(
        *("p/c1/k.txt", "p/c2/k.txt", "p/unknown/u1.txt", "p/unknown/u2.txt"),
        **{"p/ground-truth.json": json.dumps({"ground_truth": truth}), "p/problem-info.json": "{}"},
    )
    assert set(read_documents("p")["label"]) == {"c1", "c2"}
    assert get_labels(read_test_documents("p", InputOptions())) == {"u1.txt": "c2", "u2.txt": "c1"}


@pytest.mark.parametrize("template", ["c/{}/{}.txt", "c/{}_{}.txt"])
@pytest.mark.parametrize("unknown", ["unknown", "Disputed", "unlabeled"])
def test_unknown_texts_are_test_input_unless_learned(template, unknown):
    write_files(*map(template.format, [*AUTHORS, unknown], "VWXYZ", strict=True))
    documents = read_documents("c")
    assert set(documents["label"]) == {"Poe", "Lamb"}
    assert "input.learn_unknown" in " ".join(get_notes(documents))
    bundled = read_test_documents("c", InputOptions(), is_bundled=True)
    assert len(bundled) == 1 and "label" not in bundled
    assert len(read_test_documents("c", InputOptions())) == 5
    assert unknown in set(read_documents("c", InputOptions(learn_unknown=True))["label"])
    assert has_test_input("c", None) and not has_test_input("c", None, {"learn_unknown": True})


@pytest.mark.parametrize(
    ("names", "expected_labels"),
    [
        (["a_lamb_-_x", "a_lamb_-_y", "a_poe_-_z"], ["a_lamb", "a_lamb", "a_poe"]),
        (["EN01_Poe", "EN02_Lamb", "EN03_Poe"], ["Poe", "Lamb", "Poe"]),
        (["1840_Poe_X", "1841_Lamb_Y", "1842_Poe_Z"], ["Poe", "Lamb", "Poe"]),
        (["0_first", "0_second", "1_first", "1_second"], ["0", "0", "1", "1"]),
    ],
)
def test_label_is_parsed_from_file_name(names, expected_labels):
    write_files(*(f"c/{name}.txt" for name in names))
    assert read_documents("c")["label"].tolist() == expected_labels


def test_unique_file_name_labels_need_a_pattern():
    write_files("c/Emma_Austen.txt", "c/Kidnapped_Stevenson.txt", "c/Persuasion_Austen.txt")
    with pytest.raises(UserError, match=r"label of its own.*input.label_pattern"):
        read_documents("c")
    documents = read_documents("c", InputOptions(label_pattern=r"_(\w+)\."))
    assert documents["label"].tolist() == ["Austen", "Stevenson", "Austen"]


def test_chapter_files_are_grouped():
    write_files("c/Poe/Pym/1.txt", "c/Poe/Pym/2.txt", "c/Poe/a.txt", "c/Lamb/b.txt")
    assert read_documents("c")["group"].tolist() == ["", "Poe/Pym", "Poe/Pym", ""]
    assert "group" not in read_documents("c", InputOptions(group=False))


def test_lines_option_reads_one_text_per_line():
    write_files(**{"c/Poe.txt": "One, two.\n\nThree.\n", "c/Lamb.txt": "Nine.\nFour.\nFive.\n"})
    options = InputOptions(lines=True)
    assert "input.lines=true" in get_notes(read_documents("c/Lamb.txt", labelled=False))[0]
    assert read_documents("c/Lamb.txt", options, False)["text"].size == 3
    write_files(**{"wrapped.txt": "One long paragraph\nthat is wrapped at\na fixed line width.\n"})
    assert get_notes(read_documents("wrapped.txt", labelled=False)) == []
    assert read_documents("c/Poe.txt", options, False)["text"].tolist() == [
        "One, two.",
        "",
        "Three.",
    ]
    assert read_documents("c", options).iloc[-1].tolist() == ["Poe.txt#3", "Three.", "Poe"]


@pytest.mark.parametrize("name", ["a.txt", "a.pdf", "a.parquet", "a.zip"])
def test_git_lfs_pointer_is_rejected(name):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 4000\n"
    write_files(**{f"c/{name}": pointer})
    with pytest.raises(UserError, match="Git LFS"):
        read_documents("c", labelled=False)
