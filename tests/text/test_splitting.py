from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.text.splitting import locate_tokens, split_characters, split_words

batches = st.lists(st.text(max_size=20) | st.text("ab \u0301漢'", max_size=8), max_size=5)
property_settings = settings(derandomize=True, max_examples=100, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("He'd won 42 times...", ["He", "'", "d", "won", "42", "times", ".", ".", "."]),
        ("Где дом?", ["Где", "дом", "?"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("cafe\u0301 noir", ["cafe\u0301", "noir"]),
        ("我爱abc。", ["我", "爱", "abc", "。"]),
        ("น้ำดี", ["น้", "ำ", "ดี"]),
        ("국민 청원", ["국민", "청원"]),
        ("می\u200cروم", ["می\u200cروم"]),
        (" \n", []),
    ],
)
def test_split_words_handles_each_script(text, tokens):
    assert split_words([text]).to_lists() == [tokens]


@property_settings
@given(batches)
def test_split_words_is_independent_of_batch(texts):
    assert split_words(texts).to_lists() == [split_words([text]).to_lists()[0] for text in texts]


@property_settings
@given(batches)
def test_split_words_assigns_same_ids_in_any_number_of_batches(texts):
    expected = split_words(texts)
    with patch("author_id.text.splitting._BATCH_BYTES", 5):
        tokens = split_words(texts)
    assert (tokens.types, tokens.to_lists()) == (expected.types, expected.to_lists())


@property_settings
@given(batches)
def test_split_words_drops_only_whitespace(texts):
    def remove_whitespace(text):
        return "".join(text.replace("\u200b", "").split())

    joined = ["".join(row) for row in split_words(texts).to_lists()]
    assert list(map(remove_whitespace, joined)) == list(map(remove_whitespace, texts))


@property_settings
@given(batches)
def test_split_characters_returns_every_character(texts):
    assert split_characters(texts).to_lists() == [list(text) for text in texts]


@property_settings
@given(batches)
def test_locate_tokens_returns_their_indices_in_each_text(texts):
    tokens = split_words(texts)
    starts, ends = locate_tokens(texts, tokens)
    located = [
        [text[starts[index] : ends[index]] for index in range(*tokens.offsets[row : row + 2])]
        for row, text in enumerate(texts)
    ]
    assert located == tokens.to_lists()


@pytest.mark.parametrize("dtype", ["str", object])
@pytest.mark.parametrize("split", [split_words, split_characters])
def test_sliced_or_concatenated_column_is_split_like_a_list(split, dtype):
    column = pd.Series(["skipped", "né 🙂", None, "a 日本"], dtype=dtype)[1:]
    expected = split(["né 🙂", "", "a 日本"]).to_lists()
    assert split(column).to_lists() == expected
    assert split(pd.concat([column, column])).to_lists() == 2 * expected
    assert split(column[:0]).to_lists() == []
