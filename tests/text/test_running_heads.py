import textwrap

import pytest

from author_id.text.running_heads import remove_running_heads
from tests.support import generate_corpus

LINES = textwrap.wrap(" ".join(generate_corpus(12, words=60)["text"]), 60)
PAGES = ["\n".join(LINES[start : start + 10]) for start in range(0, len(LINES), 10)]


@pytest.mark.parametrize(
    "format_page",
    [
        lambda number, page: f"{number}   THE FERRY\n\n{page}\n",
        lambda number, page: f"{page}\n\n- {number} -\n\n",
        lambda number, page: f"\n{number}\nThe Ferry\n\n{page}\n",
        lambda number, page: f"{f'THE FOG {number}' if number % 2 else f'{number} ANN'}\n{page}\n",
        lambda number, page: f"{'ABCDEFGHIJKLM'[number] * 5} {number}\n{page}\n\f",
        lambda number, page: f"The Ferry\n\n{page}\n\nPage {number} of 9\n\f",
    ],
)
def test_running_heads_and_page_numbers_are_removed(format_page):
    text = "".join(format_page(number, page) for number, page in enumerate(PAGES, 2))
    assert remove_running_heads(text).split() == " ".join(PAGES).split()


@pytest.mark.parametrize(
    "template",
    [
        "CHAPTER {number}\n\nIt was {page}.\n\n",
        "{number}\n\nIt was {page}.\n\n",
        "{page}\nIn 1850\n",
    ],
)
def test_chapter_numbers_and_repeated_years_are_preserved(template):
    text = "".join(template.format(number=index, page=page) for index, page in enumerate(PAGES))
    assert remove_running_heads(text) == text


def test_only_a_paragraph_that_ends_at_a_head_is_followed_by_a_blank_line():
    pages = ["We rowed and", "rested.", "  It rained."]
    text = "\f".join(f"{page}\n\n- {number} -\n" for number, page in enumerate(pages, 1))
    assert remove_running_heads(text) == "We rowed and\nrested.\n\n  It rained."


def test_speaker_at_top_of_pages_is_preserved():
    text = "\f".join(
        f"ANN.\n{page}\nANN.\n{page[::-1]}\n{page[:30]}\n{page[-9:]}" for page in PAGES
    )
    assert remove_running_heads(text) == text
