import pandas as pd
import pytest

from author_id.errors import UserError
from author_id.io.options import InputOptions
from author_id.io.reading import get_source_columns, read_documents

TEXTS = [f"This is sentence number {index}, which runs on for a while." for index in range(12)]
AUTHORS = ["Poe"] * 6 + ["Shelley"] * 6
SEQUENTIAL_IDS = [f"n{index}" for index in range(12)]


@pytest.fixture
def reader(tmp_path):
    def read_columns(columns, labelled=True, **options):
        pd.DataFrame(columns).to_csv(tmp_path / "a.csv", index=False)
        return read_documents(tmp_path / "a.csv", InputOptions.from_parameters(options), labelled)

    return read_columns


def test_unconventional_columns_are_detected_by_content(reader):
    documents = reader({"Wer": AUTHORS, "Zitat": TEXTS, "Nr": SEQUENTIAL_IDS})
    assert documents.to_dict("list") == {
        "document": SEQUENTIAL_IDS,
        "text": TEXTS,
        "label": AUTHORS,
    }
    assert "text from 'Zitat', label from 'Wer', id from 'Nr'" in documents.attrs["notes"][0]


def test_column_nested_in_label_is_group(reader):
    works = [work for work in "abcd" for _ in range(3)]
    table = {"text": TEXTS, "author": AUTHORS, "Werk": works, "year": ["1", "2", "3", "4"] * 3}
    assert reader(table)["group"].tolist() == works
    assert "group" not in reader(table, group=False)


def test_date_column_is_not_detected_as_label(reader):
    table = {"text": TEXTS, "who": AUTHORS, "when": ["2020-01-01", "2020-01-02"] * 6}
    assert reader(table)["label"].tolist() == AUTHORS


def test_short_comment_column_is_not_detected_as_text(reader):
    assert get_source_columns(
        reader({"comment": "ok", "Quote": TEXTS, "author": AUTHORS})
    ).text == ["Quote"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"one": TEXTS, "two": TEXTS, "author": AUTHORS}, "text .* 'one', 'two'"),
        ({"text": TEXTS, "who": AUTHORS, "kind": ["x", "y"] * 6}, "label .* 'who', 'kind'"),
        ({"text": TEXTS, "author": AUTHORS, "label": ["x", "y"] * 6}, "'author', 'label'"),
        ({"id": SEQUENTIAL_IDS, "text": TEXTS}, "No label column"),
    ],
)
def test_ambiguous_table_error_lists_columns(reader, table, message):
    with pytest.raises(UserError, match=message):
        reader(table)


@pytest.mark.parametrize("text", [["title", "body"], "title+body", [1, 2]])
def test_joined_text_columns_are_passed_through(reader, text):
    documents = reader({"title": "Hi", "body": TEXTS, "author": AUTHORS}, text=text)
    assert documents["text"][0] == f"Hi\n\n{TEXTS[0]}"
    assert list(documents) == ["document", "text", "label", "title", "body"]


def test_threshold_binarises_labels_and_drops_source_column(reader):
    table = {"text": TEXTS[:5], "votes": ["2,127", "999", "1 000", "n/a", "3.5"]}
    documents = reader(table, label="Votes", threshold=1000)
    assert documents["label"].tolist() == ["yes", "no", "yes", "", "no"]
    assert "votes" not in documents


@pytest.mark.parametrize("value", ["2.127", "1,5", "many"])
def test_threshold_rejects_ambiguous_number(reader, value):
    with pytest.raises(UserError, match=f"'{value}'"):
        reader({"text": TEXTS[:2], "votes": ["12", value]}, label="votes", threshold=1000)


def test_unlabelled_input_drops_all_label_columns(reader):
    table = {"text": TEXTS, "author": AUTHORS, "label": AUTHORS, "target": AUTHORS, "year": "1"}
    assert list(reader(table, labelled=False)) == ["document", "text", "year"]


def test_reserved_column_name_gets_suffix(reader):
    documents = reader({"id": SEQUENTIAL_IDS, "text": TEXTS, "author": AUTHORS, "file": "a.txt"})
    assert list(documents) == ["document", "text", "label", "file_column"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lable": "x"}, "no option input.lable"),
        ({"encoding": "klingon"}, "`input.encoding` is invalid: use a name"),
        ({"label": "who"}, "no column 'who'.*'text', 'author'"),
    ],
)
def test_invalid_option_is_rejected(reader, options, message):
    with pytest.raises(UserError, match=message):
        reader({"text": TEXTS, "author": AUTHORS}, **options)


def test_invalid_option_does_not_reveal_part_of_a_password():
    with pytest.raises(UserError, match=r"`input\.encoding` is invalid") as raised:
        InputOptions.from_parameters({"encoding": "s3://a:hunter2secret@host/long/path/file.csv"})
    assert "hunt" not in str(raised.value)
