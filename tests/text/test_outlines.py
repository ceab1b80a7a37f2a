from author_id.text.outlines import Punctuation, Stubs, extract_marks
from author_id.text.splitting import split_characters, split_words


def test_punctuation_view_collapses_letter_runs_within_each_row():
    rows = Punctuation().transform(split_characters(["Yes, he said; so", "it was 42!", ""]))
    assert ["".join(row) for row in rows.to_lists()] == ["Aa,a;a", "a00!", ""]


def test_marks_keep_only_the_spaces_next_to_a_mark():
    texts = ["“No, not at all ,” I said", "so it\nwas", ""]
    assert extract_marks(texts) == ["“Aa, a ,” A a", "a\na", ""]


def test_stubs_merge_inflected_forms():
    (row,) = Stubs(5).transform(split_words(["Wandering wanderers, go"])).to_lists()
    assert row == ["wande", "wande", ",", "go"]
