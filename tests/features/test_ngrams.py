import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.features.ngram_table import EMPTY, PREFIX, TOKEN
from author_id.features.ngrams import NGramIndex
from author_id.text.tokens import Tokens

rows = st.lists(st.text("abc", max_size=12), min_size=1, max_size=6)


def decode_ngram(index, ngram):
    if ngram == EMPTY:
        return ""
    prefix, token = index.table_[ngram, [PREFIX, TOKEN]]
    return decode_ngram(index, prefix) + ["|", *index.vocabulary_][token]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(rows, rows, st.integers(1, 5), st.sampled_from([1, 37]), st.sampled_from([None, 2, 3]))
def test_transform_returns_longest_known_ngram_at_each_token(
    train, test, order, copies, prune_from_order
):
    index, bounded_rows = (
        NGramIndex(order, prune_from_order).fit(Tokens.from_lists(train)),
        [f"|{row}|" for row in train],
    )
    test = [row + "z" * (len(row) % 2) for row in test] * copies

    def is_known(ngram):
        is_prunable = prune_from_order and len(ngram) >= prune_from_order
        return sum(ngram in row for row in bounded_rows) >= (2 if is_prunable else 1)

    def find_longest_suffix(context):
        suffixes = (context[-size:] for size in range(order, 0, -1))
        return next(filter(is_known, suffixes), "")

    expected = [
        find_longest_suffix(f"|{row}|"[:end]) for row in test for end in range(2, len(row) + 3)
    ]
    actual_ids = index.transform(Tokens.from_lists(test)).ids
    assert [decode_ngram(index, ngram) for ngram in actual_ids] == expected


@settings(max_examples=50, deadline=None, derandomize=True)
@given(rows, st.integers(1, 5), st.sampled_from([None, 2, 3]))
def test_fitted_index_is_independent_of_row_order(train, order, prune_from_order):
    index, reversed_index = NGramIndex(order, prune_from_order), NGramIndex(order, prune_from_order)
    ngrams = index.fit_transform(Tokens.from_lists(train))
    reversed_index.fit(Tokens.from_lists(train[::-1]))
    assert index.vocabulary_ == reversed_index.vocabulary_
    assert index.table_.tolist() == reversed_index.table_.tolist()
    assert ngrams.ids.tolist() == index.transform(Tokens.from_lists(train)).ids.tolist()


def test_fit_grows_table_beyond_initial_capacity():
    ids = np.random.default_rng(0).integers(1000, size=600_000, dtype=np.int32)
    tokens = Tokens(ids, np.array([0, 10, 400_000, len(ids)]), [*map(str, range(1000))])
    index = NGramIndex(3, prune_from_order=None)
    ngrams = index.fit_transform(tokens)
    assert len(index.table_) > 1_000_000
    np.testing.assert_array_equal(ngrams.ids, index.transform(tokens).ids)
