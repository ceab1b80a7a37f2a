import pandas as pd
import pytest

from author_id.text.boilerplate import BoilerplateStripper
from author_id.text.removals import get_removals
from author_id.utils.diagnostics import get_notes

BODY = (
    "The ferry left before dawn, and nobody on the quay\nthought to count the passengers.\n\n"
    "By noon the fog had lifted, and we saw the island."
)
BOOK = "\n\n".join([BODY] * 150)
LICENCE = "You may copy it, give it away or re-use it under the terms of the licence.\n\n"
TITLE_PAGE = (
    "THE FERRY\n\nA Tale of the Islands\n\nby\n\nAnn Marsh\n\nLondon: Hale & Sons, 1881\n\n"
)
CONTENTS = "CONTENTS\n\n I. In which we sail\n II. The fog lifts\n\n III. What we found there\n\n"


def strip_boilerplate(text):
    table = pd.DataFrame({"text": [text]})
    return BoilerplateStripper().fit(table[:0]).transform(table)["text"][0]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("prefix", "suffix"),
    [
        (
            f"The Project Gutenberg eBook of The Ferry\n\n{LICENCE}"
            "*** START OF THE PROJECT GUTENBERG EBOOK THE FERRY,\nA TALE ***\n\n"
            "Produced by Ben Reed and a team of\nproofreaders\n\n" + TITLE_PAGE + CONTENTS,
            f"\n\n*** END OF THE PROJECT GUTENBERG EBOOK THE FERRY ***\n\n{LICENCE}",
        ),
        (
            f"Project Gutenberg Etext of The Ferry\n\n{LICENCE}"
            "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*\n\n",
            f"\n\nEnd of Project Gutenberg's The Ferry, by Ann Marsh\n\n{LICENCE}",
        ),
        (TITLE_PAGE + "[Illustration: the quay]\n\nCHAPTER I.\n\n", "\n\nTHE END\n"),
        ("A morning on the water\nBy Ann Marsh\n", "\n\n— Ann Marsh"),
        ("The Ferry, by Ann Marsh\n\n", "\n\nPUBLIUS."),
        ("Title: The ferry\nAuthor: Ann Marsh\n\n", ""),
        ("By Ann Marsh, staff writer\n\n", ""),
        ("Le bac\n\npar Anne de Marais\n\n", ""),
    ],
)
def test_strip_boilerplate_returns_only_body(prefix, suffix, line_end):
    assert strip_boilerplate((prefix + BOOK + suffix).replace("\n", line_end)) == BOOK


def test_strip_boilerplate_removes_byline_and_contents_after_epigraph():
    epigraph = "The sea keeps what it is given, and asks for more.\n\n"
    text = f"THE FERRY\n\n{epigraph}By Ann Marsh\n\n{CONTENTS}{BOOK}"
    assert strip_boilerplate(text) == epigraph + BOOK


@pytest.mark.parametrize(
    "text",
    [
        f"“Tom!”\n\nNo answer.\n\n{BODY}\n\n“Mary Ann.”",
        f"Call me Ann.\n\n{BODY}\n\nNothing.",
        f"By Christmas Mr. Hale\nhad sold the boat.\n\n{BODY}",
        f"The tide is out\nThe gulls are in\nAnd we are late again\n\n{BODY}",
        f"1. Untie the boat.\n2. Row it out.\n3. Wait for the fog.\n\n{BODY}",
        f"{BODY} We read it on Project Gutenberg.",
        f"배는 새벽에 떠났다.\n\n{BODY}\n\n끝났다",
        f"Dear Mr. Hale,\n\n{BODY}",
        f"The one story that I can still tell is\n\n{BODY}",
        BODY.upper(),
        "By Ann Marsh",
    ],
)
def test_strip_boilerplate_preserves_prose(text):
    assert strip_boilerplate(text) == text
    book = text.replace(BODY, BOOK)
    assert strip_boilerplate(book) == book


@pytest.mark.parametrize(
    "text",
    [
        "PAY BY NOON\n\nOR THE BOAT SINKS\n\nyou know where",
        "The Tide Is Out\n\nBy Moonlit Sands\n\nWe Wait Alone\n\nas before.",
        f"READ THIS TWICE\n\n{BODY}\n\nDO NOT BE LATE",
        f"เรือออกก่อนรุ่งสาง\n\n{BOOK}",
        f"I came to the\nend of the Project Gutenberg ebook. {BODY}",
        f"Project Gutenberg has most of them.\n\n{BODY}",
        "A Line Of Verse\n\n" * 600 + BOOK,
    ],
    ids=lambda text: text[:20],
)
def test_book_rules_do_not_remove_author_text(text):
    assert strip_boilerplate(text) == text


def test_removals_are_recorded_per_document_and_reason():
    texts = [BODY, f"The Ferry\nBy Ann Marsh\n\n{BODY}\n\nAnn Marsh", TITLE_PAGE + BOOK]
    table = pd.DataFrame({"document": [*"abc"], "text": texts, "file": [*"abc"]})
    result = BoilerplateStripper().fit_transform(table)
    assert result["text"].tolist() == [BODY, BODY, BOOK]
    assert get_removals(result).to_numpy().tolist() == [
        ["b", "byline", 24, len(texts[1])],
        ["b", "signature", 11, len(texts[1])],
        ["c", "front matter", len(TITLE_PAGE), len(texts[2])],
    ]


def test_table_rows_and_files_are_stripped_alike():
    table = pd.DataFrame({"text": [f"By Ann Marsh\n\n{BODY}", "Call me."]})
    for each in table, table.assign(file=["a.txt", "b.txt"]):
        result = BoilerplateStripper().fit_transform(each)
        assert result["text"].tolist() == [BODY, "Call me."]
        assert get_notes(result) == ["Removed byline from 1 of 2 texts."]
