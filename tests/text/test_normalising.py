import textwrap
import unicodedata

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.corpus.profile import add_profile
from author_id.errors import UserError
from author_id.graph.specs import ComponentSpec
from author_id.text.normalising import Normaliser, normalise_unicode
from author_id.text.outlines import SurfaceMarks, extract_marks
from author_id.text.views import SURFACE_COLUMN, Characters, StyleTokens
from author_id.utils.diagnostics import get_notes

property_settings = settings(derandomize=True, max_examples=100, deadline=None, database=None)
PROSE = (
    "“Mr. Hale — the well-known Mr. Hale — isn’t _quite_ dead,” she said.  “He said ‘wait’…”\n\n"
    "We waited by the water-mill from 1914–18; nobody came, and the café shut its doors."
)
OTHER_EDITION = (
    "'Mr Hale--the well-known Mr Hale--isn't quite dead', she said. 'He said \"wait\" . . .'\n\n\n"
    "    We waited by the water-mill from 1914-18 ; nobody came, and the café shut its doors.\n"
)


def normalise_documents(*texts, column="text", closed_set=False, **params):
    table = add_profile(pd.DataFrame({"text": texts}), closed_set=closed_set)
    return Normaliser(**params).fit_transform(table)[column].tolist()


def test_two_editions_normalise_to_same_paragraphs():
    first, second = normalise_documents(PROSE, OTHER_EDITION)
    assert first == second
    assert first.startswith("'Mr Hale—the well-known Mr Hale—isn't quite dead,' she said. 'He")
    assert first.count("\n") == first.count("\n\n") * 2 == 2


def test_typed_marks_move_to_surface_column():
    folded = normalise_documents(PROSE)
    assert normalise_documents(PROSE, column=SURFACE_COLUMN) == extract_marks([PROSE])
    assert normalise_documents(PROSE, column=SURFACE_COLUMN, typography="fold") == extract_marks(
        folded
    )
    assert normalise_documents(PROSE, typography="fold", closed_set=True) == folded


@pytest.mark.parametrize(("typography", "closed_set"), [("keep", False), ("auto", True)])
def test_kept_typography_and_case_reach_the_ordinary_views(typography, closed_set):
    table = add_profile(pd.DataFrame({"text": ["“İs It”"]}), closed_set=closed_set)
    kept, folded = (Normaliser(each).fit_transform(table) for each in (typography, "fold"))
    assert StyleTokens().transform(kept).to_lists() == [["“", "İs", "It", "”"]]
    assert SurfaceMarks().transform(kept).to_lists() == [[]]
    assert Characters().transform(folded).to_lists() == [[*"'is it'"]]


@pytest.mark.parametrize("typography", ["keep", "fold"])
def test_documents_are_invariant_to_line_wrapping(typography):
    wrapped = [
        "\r\n\r\n".join(textwrap.fill(paragraph, width) for paragraph in PROSE.split("\n\n"))
        for width in range(15, 80)
    ]
    assert set(normalise_documents(*wrapped, typography=typography)) == {
        *normalise_documents(PROSE, typography=typography)
    }


def test_unwrapping_adds_no_space_to_chinese():
    assert normalise_documents("我们在水磨\n旁边等着。") == ["我们在水磨旁边等着。"]


def test_one_paragraph_per_line_equals_blank_line_separators():
    assert normalise_documents(PROSE.replace("\n\n", "\n")) == normalise_documents(PROSE)


def test_short_texts_are_invariant_to_unicode_form_and_whitespace():
    raw_text = "\ufeff " + unicodedata.normalize("NFD", PROSE).replace("\n", " \r\n") + "\x00\t"
    raw_text = raw_text.replace("We ", "We\xa0").replace("nobody", "no\xadbody")
    for column in "text", SURFACE_COLUMN:
        expected = normalise_documents(PROSE, column=column)
        assert normalise_documents(raw_text, column=column) == expected


def test_typography_mode_is_fixed_at_fit_and_reported():
    normaliser = Normaliser().fit(pd.DataFrame({"text": [PROSE * 20]}))
    table = pd.DataFrame({"text": ["“No.”", None], "year": ["007", "8"]}, index=[5, 2])
    result = normaliser.transform(table)
    assert result[["text", "year"]].to_dict() == {
        "text": {5: "'No.'", 2: ""},
        "year": {5: "007", 2: "8"},
    }
    assert "Normalised quotes" in get_notes(result)[0]
    assert table["text"][5] == "“No.”"
    assert not get_notes(table)


def test_unknown_typography_error_lists_valid_values():
    spec = {"class": "author_id.text.normalising.Normaliser", "args": {"typography": "flat"}}
    with pytest.raises(UserError, match="'auto', 'keep' or 'fold'"):
        ComponentSpec.model_validate(spec).build()


@property_settings
@given(st.text() | st.text("a \r\n\t\xa0\u0301\u200b\x00"))
def test_normalise_unicode_is_idempotent(text):
    assert normalise_unicode(normalise_unicode(text)) == normalise_unicode(text)


@property_settings
@given(st.text("ab1 \n.-—_'\"…,"))
def test_typography_normalisation_preserves_letters_and_digits(text):
    assert [*filter(str.isalnum, normalise_documents(text)[0])] == [*filter(str.isalnum, text)]
