"""Test that every supported serialisation of a table yields the same documents."""

import csv
import gzip
import io
import json
import sys

import openpyxl
import pandas as pd
import pytest

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io import entries
from author_id.io.options import InputOptions
from author_id.io.reading import detect_training_columns, iter_documents, read_documents
from author_id.utils.diagnostics import get_notes
from tests.io.documents import build_zip

HEADER = ["id", "text", "author"]
ROWS = [
    ["007", "It was late, and the café by the château had closed.", "NA"],
    ["008", '"No," she said; the naïve ticket had cost her £5.', "None"],
    ["009", "A first line\nand a second, both written in haste.", "NA"],
    ["010", "“We walked until the road gave out” – déjà vu.", "None"],
]
FRAME = pd.DataFrame(ROWS, columns=HEADER)


def format_delimited(rows=(HEADER, *ROWS), **format_options):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **format_options}).writerows(rows)
    return buffer.getvalue()


def build_workbook(**sheets):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


@pytest.fixture
def reader(tmp_path):
    def write_and_read(data, name="a.csv", labelled=True, **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_documents(tmp_path / name, InputOptions.from_parameters(options), labelled)

    return write_and_read


QUOTED_CSV = format_delimited(quoting=csv.QUOTE_ALL)
VALID_FILES = {
    "plain.csv": format_delimited(),
    "semicolons.csv": format_delimited(delimiter=";"),
    "hint.csv": "sep=|\n" + format_delimited(delimiter="|"),
    "tabs.tsv": format_delimited(delimiter="\t"),
    "unicode.txt": format_delimited(delimiter="\t").replace("\n", "\r\n").encode("utf-16"),
    "bom.csv": format_delimited().encode("utf-8-sig"),
    "windows.csv": format_delimited().replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": format_delimited().replace("\n", "\r"),
    "blanks.csv": format_delimited([[], HEADER, ["", "", ""], *ROWS[:2], [], *ROWS[2:], [" "]]),
    "title.csv": format_delimited([["My corpus"], ["Author:", "Me"], [], HEADER, *ROWS]),
    "twice.csv": format_delimited([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "capitals.csv": format_delimited([[" ID", "Text ", "AUTHOR"], *ROWS]),
    "spaces.csv": QUOTED_CSV.replace('","', '" , "'),
    "space.csv": format_delimited().replace('007,"', '007, "'),
    "fenced.csv": f"```csv\n{format_delimited()}```\n",
    "packed.csv.gz": gzip.compress(format_delimited().encode()),
    "packed.zip": build_zip({"in/a.csv": format_delimited(), "__MACOSX/in/._a.csv": "x"}),
    "readme.zip": build_zip({"a.csv": format_delimited(), "README": "About the data."}),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True),
    "array.json": FRAME.to_json(orient="records", indent=2),
    "columns.parquet": FRAME.to_parquet(),
    "columns.parquet.gz": gzip.compress(FRAME.to_parquet()),
    "margin.xlsx": build_workbook(Data=[[None, None, *row] for row in (HEADER, *ROWS)]),
    "book.xlsx": build_workbook(About=[["Notes"]], Data=[["Title"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", VALID_FILES)
def test_every_format_yields_same_documents_whole_and_in_batches(reader, tmp_path, name):
    documents = reader(VALID_FILES[name], name)
    assert list(documents) == ["document", "text", "label"]
    assert documents.to_numpy().tolist() == ROWS
    batches = list(iter_documents(tmp_path / name, batch_rows=3))
    assert [len(batch) for batch in batches] == [3, 1]
    assert pd.concat(batches, ignore_index=True).equals(documents[["document", "text"]])


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_rows_after_the_first_batch_inform_the_columns(reader, tmp_path, name):
    table = pd.DataFrame({"who": ["Poe"] * 250 + ["Lamb"] * 50, "text": "Well, yes"})
    lines = ["who,text", *table["who"] + ",Words"]
    lines[-1:] = ["who,text", "Lamb,Well, yes"]
    is_csv = name == "a.csv"
    documents = reader("\n".join(lines) if is_csv else table.to_json(orient="records"), name)
    assert documents["label"].equals(table["who"]) and documents["text"][299] == "Well, yes"
    assert detect_training_columns(tmp_path / name, InputOptions()).label == "who"


def test_non_utf8_encoding_is_reported(reader):
    assert any("1252" in note for note in get_notes(reader(VALID_FILES["windows.csv"])))


def test_utf8_is_detected_after_first_chunk(reader, monkeypatch):
    monkeypatch.setattr(entries, "CHUNK_BYTES", 64)
    rows = [*[[str(index), "Plain words.", "Poe"] for index in range(9)], ROWS[3]]
    assert reader(format_delimited([HEADER, *rows]))["text"].iloc[-1] == ROWS[3][1]


def test_literal_quotes_in_headerless_tsv_lose_no_rows(reader):
    texts = ['"Opened and never closed', "Nothing odd in this one", 'A "b" c', '"All of it"']
    lines = [f"{label}\t{text}\n" for label, text in zip("abab", texts, strict=True)]
    documents = reader("".join(lines), "messages")
    assert documents["text"].tolist() == texts
    assert documents["document"].tolist() == ["1", "2", "3", "4"]


def test_stray_quote_in_csv_loses_no_rows(reader):
    documents = reader('id,text,author\n1,"Open,a\n2,Plain,b\n3,"Fine, too",a\n')
    assert documents["text"].tolist() == ['"Open', "Plain", "Fine, too"]


def test_separator_hint_makes_a_text_file_a_table(reader):
    data = "sep=;\nThe oak fell at last;a1\nThe elm still stands there;a2\n"
    texts = reader(data, "a.txt", labelled=False)["text"].tolist()
    assert texts == ["The oak fell at last", "The elm still stands there"]


def test_overflow_cells_are_merged_into_text(reader):
    data = "v1,v2,,\nham,Come when you can,,\nspam,Win a prize, now, today\nham,See you there,,\n"
    assert reader(data)["text"][1] == "Win a prize, now, today"


def test_single_column_preserves_commas_and_empty_texts(reader):
    documents = reader('Title\ntext\nWell, yes\n""\n\nNo, not yet\nSo, then\n', labelled=False)
    assert documents["text"].tolist() == ["Well, yes", "", "", "No, not yet", "So, then"]


def test_typed_numbers_are_read_as_displayed(reader):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in (HEADER, [7, "Words", 1.0]):
        workbook.active.append(row)
    workbook.active["A2"].number_format = "000"
    workbook.save(buffer)
    record = json.dumps({"id": 12345678901234567890, "text": "Cut \ud83d", "author": 1})
    assert reader(buffer.getvalue(), "a.xlsx").iloc[0].tolist() == ["007", "Words", "1"]
    assert reader(record, "a.jsonl").iloc[0].tolist() == ["12345678901234567890", "Cut ?", "1"]


@pytest.mark.parametrize(
    ("data", "texts"),
    [
        ("id,text\n1,One\n2,Two\n", ["One", "Two"]),
        ("Yes, sir.\nNo, sir.\n", ["Yes, sir.\nNo, sir.\n"]),
    ],
)
def test_standard_input_is_table_or_single_text(monkeypatch, data, texts):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data.encode())))
    assert pd.concat(iter_documents("-"))["text"].tolist() == texts


def test_prose_with_conventional_column_names_is_single_text(reader):
    prose = "She was many things:\nwriter, speaker, author\nand a friend to all of us.\n"
    assert reader(prose, "a.txt", labelled=False)["text"].tolist() == [prose]


INVALID_FILES = {
    "empty.csv": (b"", "is empty"),
    "empty.json": ('{"data": []}', "is empty"),
    "mixed.jsonl": ('{"text": "a"}\n5\n', "mixes objects .* row 2"),
    "header.csv": ("id,text,author\n", "no rows"),
    "image.csv": (bytes(range(256)) * 9, "not a text file"),
    "commas.csv": ("id,text,author\n1,Well, yes,a\n2,No,b\n3,So,b\n", "'1,Well, yes'.*more cells"),
    "quotes.csv": ('id,text,author\n1,No,a\n2,"Well, "yes", then",b\n', "Line 3 .* quotation"),
    "pair.csv": (
        'id,text,author\n1,"Open,a\n2,Lost,b\n3,6 ft 2",a\n4,5" nail,b\n',
        "Line 2 .* quotation",
    ),
    "line.jsonl": ('{"text": "a"}\n\n{"text": \n', "Line 3 .* not valid JSON"),
    "truncated.zip": (VALID_FILES["packed.zip"][:-30], "truncated"),
    "truncated.csv.gz": (VALID_FILES["packed.csv.gz"][:-30], "truncated"),
    "truncated.parquet": (VALID_FILES["columns.parquet"][:-30], "truncated.parquet cannot be read"),
    "other.xlsx": (VALID_FILES["packed.zip"], "other.xlsx cannot be read"),
    "two.xlsx": (build_workbook(A=[HEADER, *ROWS], B=[HEADER, *ROWS]), "'A', 'B'.*input.sheet"),
    "old.xls": (b"x", "save or unpack it"),
    "book.txt": ("It was a dark night.\nNobody came.\n", "looks like one text"),
}


@pytest.mark.parametrize("name", INVALID_FILES)
def test_invalid_file_is_rejected(reader, name):
    data, message = INVALID_FILES[name]
    with pytest.raises(UserError, match=message):
        reader(data, name)


@pytest.mark.parametrize(
    ("limit", "name"),
    [
        ("MAX_FILE_BYTES", "plain.csv"),
        ("MAX_UNPACKED_BYTES", "packed.zip"),
        ("MAX_UNPACKED_BYTES", "packed.csv.gz"),
        ("MAX_UNPACKED_BYTES", "columns.parquet"),
        ("MAX_TEXT_CHARACTERS", "lines.jsonl"),
    ],
)
def test_input_above_limit_is_rejected(reader, monkeypatch, limit, name):
    monkeypatch.setattr(limits, limit, 40)
    with pytest.raises(UserError, match="limit"):
        reader(VALID_FILES[name], name)


def test_archive_above_nesting_limit_is_rejected(reader):
    data = VALID_FILES["packed.zip"]
    for _ in range(limits.MAX_ARCHIVE_DEPTH):
        data = build_zip({"in.zip": data})
    with pytest.raises(UserError, match="nested"):
        reader(data, "a.zip")
