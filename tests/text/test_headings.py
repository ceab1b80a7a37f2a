import pandas as pd

from author_id.corpus.profile import add_profile
from author_id.text.headings import Headings

TABLE = pd.DataFrame({"text": ["Bins\n\nEmpty them.", "No title.", "long " * 30 + "\n\nBody", ""]})


def extract_headings(table):
    return ["".join(row) for row in Headings().fit_transform(table).to_lists()]


def test_heading_is_short_first_paragraph():
    assert extract_headings(add_profile(TABLE, closed_set=True)) == ["Bins", "", "", ""]


def test_view_is_empty_unless_labels_are_a_closed_set():
    assert extract_headings(TABLE) == [""] * 4
