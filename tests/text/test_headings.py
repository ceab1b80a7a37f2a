import pandas as pd

from author_id.text.headings import Headings


def create_passages(texts):
    return pd.DataFrame({"document": list(map(str, range(len(texts)))), "text": texts})


def extract_headings(train, test):
    return ["".join(row) for row in Headings().fit(train).transform(test).to_lists()]


PASSAGES_WITH_HEADINGS = create_passages(
    [f"Road {index}\n\nPlease mend it.\n\nThank you." for index in range(5)]
)


def test_heading_is_short_first_paragraph():
    texts = ["Bins\n\nEmpty them.", "No title.", "long " * 30 + "\n\nBody", ""]
    assert extract_headings(PASSAGES_WITH_HEADINGS, create_passages(texts)) == ["Bins", "", "", ""]


def test_view_is_empty_if_few_texts_have_headings():
    mixed = create_passages([*PASSAGES_WITH_HEADINGS["text"], "One line.", "Hard\nwrapped."])
    assert extract_headings(mixed, PASSAGES_WITH_HEADINGS) == [""] * 5


def test_view_is_empty_for_long_document_corpus():
    assert (
        extract_headings(PASSAGES_WITH_HEADINGS.assign(file="book.txt"), PASSAGES_WITH_HEADINGS)
        == [""] * 5
    )
    assert (
        extract_headings(
            PASSAGES_WITH_HEADINGS.assign(document=list("aabbb")), PASSAGES_WITH_HEADINGS
        )
        == [""] * 5
    )
