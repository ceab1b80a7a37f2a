"""`input.group_by` adds the `group_by` column to the texts to predict."""

import pytest

from author_id.errors import UserError
from author_id.io.options import InputOptions
from author_id.io.reading import iter_documents, iter_upload, read_documents

TABLE = "id,Account,author,text\n1,b,Ann,One.\n2,a,Bob,Two.\n3,b,Ann,Three.\n4,,Bob,Four.\n"


def read_series(path, group_by):
    documents = read_documents(path, InputOptions(group_by=group_by), labelled=False)
    return documents["group_by"].tolist()


@pytest.fixture
def table(tmp_path):
    (tmp_path / "texts.csv").write_text(TABLE)
    return tmp_path / "texts.csv"


@pytest.mark.parametrize("group_by", ["Account", "account", "2"])
def test_a_column_is_the_series_and_a_blank_cell_is_its_own(table, group_by):
    assert read_series(table, group_by) == ["b", "a", "b", "document 4"]


def test_a_missing_column_is_an_error(table):
    with pytest.raises(UserError, match=r"no column 'user'; set input\.group_by"):
        read_series(table, "user")


def test_the_series_column_is_not_detected_as_the_text():
    with pytest.raises(UserError, match="No text column"):
        list(iter_upload("a.csv", b"id,user\n1,Ann Roe\n", InputOptions(group_by="user")))


def test_training_documents_have_no_series(table):
    assert "group_by" not in read_documents(table, InputOptions(group_by="user"))


def test_a_column_named_series_does_not_group_without_the_option():
    (documents,) = iter_upload("a.csv", b"series,text\nx,One.\nx,Two.\n", InputOptions())
    assert list(documents) == ["document", "text", "series"]


def test_a_batch_contains_whole_series(table):
    batches = iter_documents(table, InputOptions(group_by="account"), batch_rows=1)
    assert [batch["document"].tolist() for batch in batches] == [["1", "3"], ["2"], ["4"]]


def test_a_subdirectory_is_the_series(tmp_path):
    for name in ("a/1.txt", "a/old/2.txt", "b/1.txt", "single.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("A text.")
    assert read_series(tmp_path, "directory") == ["a", "a", "b", "single.txt"]


def test_a_mailbox_is_grouped_by_sender_or_as_a_whole(tmp_path):
    path = tmp_path / "all.mbox"
    path.write_text("".join(f"From x\nFrom: {name}@example.org\n\nHello.\n\n" for name in "aba"))
    assert read_series(path, "sender") == [f"{name}@example.org" for name in "aba"]
    assert read_series(path, "file") == ["all.mbox"] * 3
