import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.errors import UserError
from author_id.io.output.csv_format import clip_probabilities, format_csv
from author_id.io.output.writing import write_directory
from author_id.io.reading import read_documents
from author_id.io.tables.formulas import unescape_formulas


def parse_csv(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_formulas_are_escaped_and_numbers_are_not():
    ids = ["=1+1", "@me", "-2+3", " =A1", "-5", "+1.5e3", "007", "a;=b"]
    text = format_csv(pd.DataFrame({"id": ids, "=x": 3}))
    header, *rows = parse_csv(text)
    assert header == ["id", "'=x"]
    assert [row[0] for row in rows] == ["'=1+1", "'@me", "'-2+3", "' =A1", *ids[4:]]
    assert text.endswith('"a;=b",3\n')


def test_probabilities_are_in_open_interval_and_sum_to_one():
    probabilities = np.random.default_rng(0).dirichlet(np.full(3000, 0.01), 3)
    probabilities[0] = np.arange(3000) == 0
    text = format_csv(pd.DataFrame(clip_probabilities(probabilities)), header=False)
    written = np.array(parse_csv(text), float)
    assert written.min() > 0 and written.max() < 1
    np.testing.assert_allclose(written.sum(axis=1), 1, rtol=0, atol=1e-9)


def test_concatenated_and_empty_frames_are_formatted():
    batch = pd.DataFrame({"id": ["a"], "p": [0.25]})
    assert format_csv(pd.concat([batch, batch])) == "id,p\na,0.25\na,0.25\n"
    assert format_csv(batch[:0]) == "id,p\n"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("'=+-@1a ,\"\t\r\n", max_size=5), min_size=1, max_size=8))
def test_formula_escaping_round_trips(cells):
    written = [row[0] for row in parse_csv(format_csv(pd.DataFrame({"id": cells}), header=False))]
    assert not any(cell.lstrip().startswith(("=", "@")) for cell in written)
    assert unescape_formulas(pd.Series(written, dtype="str")).tolist() == cells


def test_read_documents_unescapes_formulas(tmp_path):
    frame = pd.DataFrame({"id": ["=a", "'b"], "text": "Words", "author": ["@poe", "-1"]})
    (tmp_path / "a.csv").write_text(format_csv(frame))
    assert read_documents(tmp_path / "a.csv").to_numpy().tolist() == frame.to_numpy().tolist()


def test_adjacent_numeric_columns_keep_their_values_and_precision():
    columns = {"p": [0.0, np.nan], "score": [0.0, 2.0], "log10_x": [0.0, 1.0], "id": ["a", "b"]}
    frame = pd.DataFrame({**columns, "q": np.float32([0.1, 1]), "n": [0, 1], "b": [True, False]})
    assert format_csv(frame, header=False) == "0,0,0,a,0.1,0,true\n,2,1,b,1,1,false\n"


def read_visible_files(directory):
    return {path.name: path.read_text() for path in directory.glob("[!.]*")}


def test_directory_is_replaced_as_a_whole_and_other_files_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write_directory(str(tmp_path), {"report.html": "old", "zeta.csv": "old"})
    write_directory(str(tmp_path), {"report.html": "new"})
    assert read_visible_files(tmp_path) == {"notes.txt": "mine", "report.html": "new"}


@pytest.mark.parametrize("name", ["report.html", "zeta.csv", "tree.nwk"])
def test_directory_is_unchanged_if_a_file_is_edited_or_foreign(tmp_path, name):
    write_directory(str(tmp_path), {"report.html": "old", "zeta.csv": "old"})
    (tmp_path / name).write_text("mine")
    expected = read_visible_files(tmp_path)
    with pytest.raises(UserError, match=name):
        write_directory(str(tmp_path), {"report.html": "new", "tree.nwk": "new"})
    assert read_visible_files(tmp_path) == expected
