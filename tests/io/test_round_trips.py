"""Test that tables which `csv` and pandas write are read back equal, and within the limits."""

import csv
import gzip
import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from author_id.corpus import limits
from author_id.corpus.validation import validate_training_documents
from author_id.errors import UserError
from author_id.io.entries import File
from author_id.io.reading import read_documents
from tests.io.documents import build_repeating_workbook, build_zip, read_upload

FRAME = pd.DataFrame({"text": ["One here", "Two here", "Three here"], "author": [*"aba"]})
TEXTS = st.lists(
    st.lists(
        st.sampled_from([*"ab1 ,;|\t\n\"'\\é語“", '""', "text", "\r\n", ', "']), max_size=10
    ).map("".join),
    min_size=1,
    max_size=8,
)
COLUMN_ORDERS = st.sampled_from(
    [
        ["id", "text", "author"],
        ["text", "id"],
        ["id", "author", "text"],
        ["author", "text"],
        ["text"],
    ]
)


def read(name, data, labelled=False):
    file = File(name, name, 0, None).with_content(data.encode() if isinstance(data, str) else data)
    return read_documents(file, labelled=labelled)


def assert_round_trip(texts, columns, name, write):
    ids = [f"n{index}" for index in range(len(texts) + 1)]
    # Trailing rows that are entirely blank are ignored, so the last row has a text.
    frame = pd.DataFrame({"id": ids, "text": [*texts, "Last"], "author": "Poe"})[columns]
    documents = read(name, write(frame), labelled="author" in columns)
    assert documents["text"].tolist() == [
        text.replace("\r\n", "\n").strip() for text in frame["text"]
    ]
    if "id" in columns:
        assert documents["document"].tolist() == ids
    if "author" in columns:
        assert set(documents["label"]) == {"Poe"}


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    TEXTS,
    COLUMN_ORDERS,
    st.sampled_from(",;|\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
)
@example(['a\n"b;\tc'], ["id", "text", "author"], "\t", csv.QUOTE_MINIMAL, True)
@example(["Dear Sir,\n\tOne.\n\tTwo."], ["author", "text"], "\t", csv.QUOTE_MINIMAL, True)
@example(["A 1,000\nB 1,200\nC"], ["text", "id"], ",", csv.QUOTE_MINIMAL, False)
def test_delimited_table_round_trips(texts, columns, separator, quoting, uses_pandas):
    def write(frame):
        if uses_pandas:
            return frame.to_csv(sep=separator, quoting=quoting, index=False)
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=separator, quoting=quoting).writerows([columns, *frame.values])
        return buffer.getvalue()

    assert_round_trip(texts, columns, "a.tsv" if separator == "\t" else "a.csv", write)


def write_workbook(frame):
    frame.to_excel(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


WRITERS = {
    **{
        f"{orient}.json": lambda frame, orient=orient: frame.to_json(orient=orient)
        for orient in ("columns", "index", "records", "split", "table")
    },
    "indented.json": lambda frame: frame.to_json(indent=2, force_ascii=False),
    "lists.json": lambda frame: json.dumps(frame.to_dict("list")),
    "wrapped.json": lambda frame: json.dumps({"version": 1, "rows": frame.to_dict("records")}),
    "a.jsonl": lambda frame: frame.to_json(orient="records", lines=True),
    "a.parquet": lambda frame: frame.to_parquet(),
    "a.xlsx": write_workbook,
    "indexed.csv": lambda frame: frame.to_csv(),
}


@settings(max_examples=30, derandomize=True, deadline=None)
@given(TEXTS, COLUMN_ORDERS, st.sampled_from(list(WRITERS)))
def test_pandas_table_round_trips(texts, columns, name):
    assert_round_trip(texts, columns, name, WRITERS[name])


@pytest.mark.parametrize("separator", ",\t")
def test_single_column_with_pandas_index_round_trips(separator):
    texts = ["# text", "Two, here", "Three here"]
    data = pd.DataFrame({"text": texts}).to_csv(sep=separator)
    assert read("a.csv", data)["text"].tolist() == texts


@pytest.mark.parametrize("name", ["columns.json", "index.json", "split.json", "a.parquet"])
@pytest.mark.parametrize("index", [pd.RangeIndex(10, 13), pd.Index([*"xyz"])])
def test_pandas_index_is_the_id(name, index):
    documents = read(name, WRITERS[name](FRAME.set_axis(index)))
    assert documents["document"].tolist() == [*map(str, index)]


@pytest.mark.parametrize(
    "data", [FRAME.to_json(orient="values"), FRAME["text"].to_json(), json.dumps([*FRAME["text"]])]
)
def test_json_without_column_names_is_read(data):
    assert read("a.json", data)["text"].tolist() == FRAME["text"].tolist()


def test_parquet_column_with_an_arrow_list_dtype_is_passed_through():
    tags = pd.array([["a"]] * 3, dtype=pd.ArrowDtype(pa.list_(pa.string())))
    assert read("a.parquet", FRAME.assign(tags=tags).to_parquet())["tags"].tolist() == ["a"] * 3


def test_parquet_parts_and_partitions_are_one_table(tmp_path):
    FRAME.to_parquet(tmp_path / "hive", partition_cols=["author"])
    (tmp_path / "hive" / "_SUCCESS").touch()
    assert read_documents(tmp_path / "hive")["label"].tolist() == ["a", "a", "b"]
    (tmp_path / "hub").mkdir()
    for name in ("train-0-of-2", "train-1-of-2", "test-0-of-1"):
        FRAME.to_parquet(tmp_path / "hub" / f"{name}.parquet")
    assert len(read_documents(tmp_path / "hub")) == 6
    assert len(read_documents(tmp_path / "hub", labelled=False)) == 3


@pytest.mark.parametrize(
    ("name", "value"), [("a.parquet", b"\xff"), ("a.jsonl", ["a", "b"]), ("a.xlsx", "=A1&B1")]
)
def test_value_that_is_not_text_is_rejected_in_text_column_only(name, value):
    with pytest.raises(UserError, match=r"column 'text' .* not text"):
        read(name, WRITERS[name](pd.DataFrame({"text": [value] * 2})))
    assert len(read(name, WRITERS[name](pd.DataFrame({"text": ["Words"], "extra": [value]})))) == 1


@pytest.mark.parametrize(
    ("data", "expected_texts"),
    [
        ("text\nOne\n\nTwo\n\n\n", ["One", "", "Two"]),
        ("text,year\nOne,1\n,\n\nTwo,1\n,\n", ["One", "", "Two"]),
        ("id,text\n1,One\n,\n2,Two\n", ["One", "Two"]),
    ],
)
def test_empty_row_keeps_its_position_unless_rows_have_ids(data, expected_texts):
    assert read("a.csv", data)["text"].tolist() == expected_texts


def test_integer_and_float_are_one_label():
    documents = read("a.csv", "text,label\nA,1.0\nB,1.0\nC,1\nD,1.5\nE,1.5\n", labelled=True)
    assert validate_training_documents(documents)["label"].tolist() == [*"111", "1.5", "1.5"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", "__label__a, __label__b Words\n"),
        ("a.jsonl", '{"text": "Words", "labels": ["a", "b"]}\n'),
        ("a.csv", "text,label\nWords,\"['a', 'b']\"\n"),
        ("a.csv", "text,label\nOne,a\nTwo,b\nThree,a|b\n"),
    ],
)
def test_multiple_labels_are_rejected(name, data):
    with pytest.raises(UserError, match=r"several labels \(.*a.*b.*multi-label"):
        read(name, data, labelled=True)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", '__label__a One, "two\n\nThree __label__b\n'),
        ("a.jsonl", '{"text": "One, \\"two", "labels": ["a"]}\n{"text": "Three", "labels": ["b"]}'),
    ],
)
def test_fasttext_line_and_single_item_list_give_one_label(name, data):
    documents = read(name, data, labelled=True)
    assert documents[["text", "label"]].to_numpy().tolist() == [['One, "two', "a"], ["Three", "b"]]


def test_header_that_equals_a_label_is_detected():
    rows = "".join(f"A remark, number {n}\t{['rude', 'none'][n % 2]}\n" for n in range(12))
    assert len(read("a.tsv", "remarks\trude\n" + rows, labelled=True)) == 12


@pytest.mark.parametrize("encoding", ["iso8859_2", "cp1250"])
def test_central_european_encoding_is_detected(encoding):
    text = "Śnieg leżał na łące, a książę świętował długą zimę"
    assert read("a.csv", f'text\n"{text}"\n'.encode(encoding))["text"][0] == text


def write_repeated_parquet(values, **options):
    pq.write_table(
        pa.table({"text": values}), buffer := io.BytesIO(), store_schema=False, **options
    )
    return buffer.getvalue()


LONG_TEXT = "word " * 2000
EXPANDING_FILES = {
    "members.csv.gz": lambda: gzip.compress(b"text\n" + LONG_TEXT.encode()) * 200,
    "shared.xlsx": lambda: build_repeating_workbook(LONG_TEXT, 200),
    "dictionary.parquet": lambda: write_repeated_parquet([LONG_TEXT] * 200),
    "nested.parquet": lambda: write_repeated_parquet([[LONG_TEXT]] * 200),
    "prefixes.parquet": lambda: write_repeated_parquet(
        [LONG_TEXT] * 200, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "texts.zip": lambda: build_zip({f"{index}.txt": LONG_TEXT for index in range(200)}),
}


@pytest.mark.parametrize("name", EXPANDING_FILES)
def test_limit_applies_to_expanded_size(name):
    data = EXPANDING_FILES[name]()
    with limits.limit_unpacked_bytes(1_000_000), pytest.raises(limits.InputTooLargeError):
        read_upload(name, data)
    assert len(data) < 100_000 and len(read_upload(name, data)) >= 200


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_line_limit_counts_blank_lines(monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_LINES", 100)
    data = b"text\nWords" + b"\n" * 200
    with pytest.raises(limits.InputTooLargeError, match="100 lines"):
        read(name, gzip.compress(data) if name.endswith(".gz") else data)
