from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.verification.shared_text import TEXT_SEPARATOR, TextSet, hash_texts

_TEXTS = st.lists(st.sampled_from(["a ", "B ", "é, ", "好", "\n\n", "'"]), max_size=40).map("".join)


def remove_repeats(*texts):
    return TextSet(hash_texts(texts)).remove_runs()


def test_run_needs_six_words_or_four_at_a_boundary():
    assert remove_repeats("X a b c d e f. Y", "Z A, b c d e f! W") == (
        ["X a b c d e f. Y", f"Z{TEXT_SEPARATOR}W"],
        ["A, b c d e f!"],
    )
    assert remove_repeats("X a b c d e Y", "Z a b c d e W")[1] == []
    assert remove_repeats("X sent from my phone", "Y sent from my phone")[1] == [
        "sent from my phone"
    ]
    assert remove_repeats("X\n\nThanks,\n\nAnn", "Y\n\nThanks,\n\nAnn")[1] == []


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(_TEXTS, min_size=1, max_size=3))
def test_every_visible_character_is_kept_or_reported(texts):
    remaining, runs = remove_repeats(*texts)
    output = "".join(remaining + runs).replace(TEXT_SEPARATOR, "")
    assert sorted("".join(output.split())) == sorted("".join("".join(texts).split()))
