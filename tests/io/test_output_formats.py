import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from author_id.errors import UserError
from author_id.io.output import writing
from tests.support import PROJECT, invoke_cli

MODEL = PROJECT / "tests/saved/format_1/fast.zip"
TABLE = pd.DataFrame({"id": ["007", 'a,"b"\tc', "도스토옙스키"], "p": [1e-12 / 3, 1 / 3, 0.5]})
FORMULA_IDS = ["-5x", "@name", "+44 20", "=1+1", "-7", "plain"]


def read_csv(path, **options):
    return pd.read_csv(path, dtype={"id": str}, **options)


READERS = {
    "a.csv": read_csv,
    "a.out": read_csv,
    "a.CSV.GZ": lambda path: read_csv(path, compression="gzip"),
    "a.csv.bz2": read_csv,
    "a.tsv.xz": lambda path: read_csv(path, sep="\t"),
    "a.jsonl.gz": lambda path: pd.read_json(path, lines=True, dtype=False, precise_float=True),
    "a.parquet": pd.read_parquet,
    "a.xlsx": lambda path: pd.read_excel(path, dtype={"id": str}),
}


@pytest.mark.parametrize("name", READERS)
def test_batches_are_written_as_one_table_in_the_named_format(tmp_path, name):
    writing.write_table(str(tmp_path / name), [TABLE[:2], TABLE[:0], TABLE[2:]])
    written = READERS[name](tmp_path / name)
    assert written["id"].tolist() == TABLE["id"].tolist()
    np.testing.assert_allclose(written["p"], TABLE["p"], rtol=1e-15)


def test_xlsx_rejects_more_rows_than_a_sheet_holds(monkeypatch, tmp_path):
    monkeypatch.setattr(writing, "_MAX_XLSX_ROWS", 4)
    writing.write_table(str(tmp_path / "a.xlsx"), [TABLE])
    with pytest.raises(UserError, match="at most 4 rows"):
        writing.write_table(str(tmp_path / "a.xlsx"), [TABLE, TABLE[:1]])


@pytest.fixture
def predict_formula_ids(tmp_path):
    pd.DataFrame({"id": FORMULA_IDS, "text": "The sea and the gull."}).to_csv(
        tmp_path / "input.csv", index=False
    )
    return lambda *options: invoke_cli(
        "predict", tmp_path / "input.csv", "--model", MODEL, *options
    )


@pytest.mark.parametrize("name", ["a.json", "a.xls", "a.csv.zip", "a.parquet.gz", "a.tar.gz"])
def test_predict_rejects_unsupported_format(predict_formula_ids, tmp_path, name):
    result = predict_formula_ids("--output", tmp_path / name)
    assert result.exit_code == 1
    assert "is not supported" in result.stderr
    assert not (tmp_path / name).exists()


def test_predict_counts_escaped_ids(predict_formula_ids):
    result = predict_formula_ids()
    expected_ids = [f"'{value}" for value in FORMULA_IDS[:4]] + FORMULA_IDS[4:]
    assert read_csv(io.StringIO(result.stdout))["id"].tolist() == expected_ids
    assert "to 4 ids" in result.stderr and "--no-escape-formulas" in result.stderr


def test_predict_option_disables_escaping(predict_formula_ids):
    result = predict_formula_ids("--no-escape-formulas")
    assert read_csv(io.StringIO(result.stdout))["id"].tolist() == FORMULA_IDS
    assert "leading '" not in result.stderr


def test_predict_stores_ids_as_unchanged_strings_in_xlsx(predict_formula_ids, tmp_path):
    assert "leading '" not in predict_formula_ids("--output", tmp_path / "a.xlsx").stderr
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(x, "s") for x in FORMULA_IDS]
