from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.text.pairs import WithPairs
from author_id.text.tokens import Tokens


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["sea", "the", ",", "바다"]), max_size=5), max_size=5))
def test_each_token_is_followed_by_bigram_within_its_row(rows):
    expected = [
        [
            token
            for previous, word in zip(["", *row], row, strict=False)
            for token in (word, f"{previous} {word}")
        ]
        for row in rows
    ]
    assert WithPairs().transform(Tokens.from_lists(rows)).to_lists() == expected
