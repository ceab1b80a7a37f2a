import shutil

import pytest

from author_id.errors import UserError
from author_id.io.reading import iter_documents, read_documents
from author_id.utils.diagnostics import get_notes


@pytest.fixture
def directory_factory(tmp_path):
    def create_directory(*names):
        (tmp_path / "corpus").mkdir()
        for name in names:
            path = tmp_path / "corpus" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(f"Words of\r\n{name}".encode())
        return tmp_path / "corpus"

    return create_directory


@pytest.mark.parametrize("zipped", [False, True])
def test_subdirectories_are_labels_and_paths_are_ids(directory_factory, zipped):
    ignored_files = [".DS_Store", "Poe/Thumbs.db", "Poe/._a.txt", "README.md", "Poe/cover.jpg"]
    path = directory_factory("Poe/a.txt", "Poe/tales/b.txt", "007/1", *ignored_files)
    if zipped:
        path = shutil.make_archive(str(path), "zip", path.parent, path.name)
    documents = read_documents(path)
    assert documents["document"].tolist() == ["007/1", "Poe/a.txt", "Poe/tales/b.txt"]
    assert documents["file"].tolist() == documents["document"].tolist()
    assert documents["label"].tolist() == ["007", "Poe", "Poe"]
    assert documents["text"][0] == "Words of\n007/1"
    assert "'Poe/cover.jpg', 'README.md'" in " ".join(get_notes(documents))


@pytest.mark.parametrize(
    ("names", "expected_labels"),
    [
        (["Austen_Emma", "Doyle_Micah", "Doyle_The_Lost_World"], ["Austen", "Doyle", "Doyle"]),
        (["J A - Emma.txt", "M_S - A.txt", "M_S - B.txt"], ["J A", "M_S", "M_S"]),
    ],
)
def test_flat_directory_labels_come_from_file_names(directory_factory, names, expected_labels):
    assert read_documents(directory_factory(*names))["label"].tolist() == expected_labels


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([".DS_Store"], "is empty"),
        (["train/a/1.txt", "test1/b/2.txt", "test2/a/3.txt"], "corpus splits.*corpus/train"),
        (["a/train/1.txt", "a/test/2.txt", "b/train/3.txt"], "corpus splits"),
        (["all/a/1.txt", "all/b/2.txt"], "only the directory 'all'"),
        (["The_Idiot.txt", "White_Nights.txt"], "'The_Idiot.txt' is not named like"),
        (["Mansfield_Park.txt", "Pride_and_Prejudice.txt"], "'Pride_and_Prejudice.txt' is not"),
        (["Emma.txt", "Austen_Persuasion.txt"], "'Emma.txt' is not"),
        (["Jane_Austen_A", "Jane_Austen_B", "Mary_Lamb_C", "Mary_Shelley_D"], "one author or"),
        (["a/1.doc", "b/2.jpg"], "no documents"),
    ],
)
def test_invalid_layout_is_rejected(directory_factory, names, message):
    with pytest.raises(UserError, match=message):
        read_documents(directory_factory(*names))


def test_label_named_train_is_accepted(directory_factory):
    assert set(read_documents(directory_factory("car/1", "train/2"))["label"]) == {"car", "train"}


def test_files_are_batched_and_binary_file_is_empty_row(directory_factory):
    path = directory_factory("a.txt", "b.txt", "c.txt")
    (path / "c.txt").write_bytes(bytes(range(256)) * 9)
    first, second = iter_documents(path, batch_rows=2)
    assert first["document"].tolist() == ["a.txt", "b.txt"]
    assert second["text"].tolist() == [""]
    assert "'c.txt'" in get_notes(second)[0]


def test_single_text_file_is_one_document(directory_factory):
    documents = read_documents(directory_factory("a.txt") / "a.txt", labelled=False)
    assert documents.to_numpy().tolist() == [["a.txt", "Words of\na.txt\n", "a.txt"]]


def test_symlink_to_ancestor_is_not_followed(directory_factory):
    path = directory_factory("a/1.txt", "b/2.txt")
    (path / "a" / "up").symlink_to(path)
    assert len(read_documents(path)) == 2
