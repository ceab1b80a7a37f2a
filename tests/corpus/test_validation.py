import pandas as pd
import pytest

from author_id.corpus import limits
from author_id.corpus.profile import get_profile
from author_id.corpus.validation import validate_training_documents
from author_id.errors import UserError
from author_id.utils.diagnostics import get_notes

VALID_ROWS = [("one", "Poe"), ("two", "Poe"), ("three", "Shelley"), ("four", "Shelley")]


def make_documents(rows):
    documents = pd.DataFrame(rows, columns=["text", "label"])
    return documents.assign(document=documents.index.astype(str))


def test_spellings_merge_into_most_frequent():
    validated = validate_training_documents(
        make_documents([("five", "poe"), ("six", "Poe "), *VALID_ROWS])
    )
    assert validated["label"].value_counts().to_dict() == {"Poe": 4, "Shelley": 2}
    assert "were merged into one label, 'Poe'" in get_notes(validated)[0]


def test_unusable_rows_are_dropped_and_counted_per_label():
    invalid_rows = [
        ("x", None),
        (" ", "Poe"),
        ("same", "Poe"),
        ("same ", "Shelley"),
        ("same", "Poe"),
    ]
    documents = make_documents([*VALID_ROWS, ("one", "Poe"), *invalid_rows])
    original = documents.copy()
    validated = validate_training_documents(documents)
    assert validated["text"].tolist() == ["one", "two", "three", "four", "one"]
    unlabelled_note, blank_note, conflict_note, small_label_note, _ = get_notes(validated)
    assert "1 training row(s) with no label" in unlabelled_note
    assert "no text ('Poe' 1)" in blank_note
    assert "('Poe' 2, 'Shelley' 1)" in conflict_note
    assert "very little text for 'Poe', 'Shelley'" in small_label_note
    pd.testing.assert_frame_equal(documents, original)


def test_one_long_document_per_label_is_valid():
    validated = validate_training_documents(
        make_documents([("a " * 9000, "Poe"), ("b " * 9000, "Shelley")])
    )
    assert (len(validated), get_notes(validated)) == (2, [get_profile(validated).describe()])


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        (
            make_documents(VALID_ROWS).assign(document=["a", "b", "a", "c"]),
            r"duplicate ids \('a'\)",
        ),
        (make_documents([("one", "Poe"), ("two", "POE")]), "only one label, 'Poe'"),
        (make_documents([("one", ""), ("two", "")]), "no labels"),
        (make_documents([]), "no labels"),
        (
            make_documents([*VALID_ROWS, ("five", "Lamb"), ("", "Keats")]),
            "too little text for 'Keats', 'Lamb'",
        ),
        (
            make_documents([("x", str(index)) for index in range(limits.MAX_LABELS + 1)]),
            "over the limit",
        ),
    ],
)
def test_invalid_corpus_is_rejected(documents, message):
    with pytest.raises(UserError, match=message):
        validate_training_documents(documents)
