import numpy as np

from author_id.text.tokens import Tokens

ROWS = [["a", "B", "a"], [], ["b"], ["c", "a"]]


def test_lists_round_trip():
    tokens = Tokens.from_lists(ROWS)
    assert tokens.to_lists() == ROWS
    assert len(tokens) == 4


def test_rows_are_selected_by_index_mask_or_slice():
    tokens = Tokens.from_lists(ROWS)
    assert tokens[np.array([3, 1, 3])].to_lists() == [ROWS[3], [], ROWS[3]]
    assert tokens[np.array([True, False, True, False])].to_lists() == [ROWS[0], ROWS[2]]
    assert tokens[1:3].to_lists() == ROWS[1:3]
    assert tokens[:0].to_lists() == []


def test_rewrite_merges_and_drops_tokens():
    tokens = Tokens.from_lists(ROWS).rewrite(lambda token: None if token == "a" else token.lower())
    assert tokens.to_lists() == [["b"], [], ["b"], ["c"]]
    assert dict(zip(tokens.types, tokens.count_types(), strict=True)) == {"b": 2, "c": 1}


def test_find_frequent_types_breaks_ties_alphabetically():
    tokens = Tokens.from_lists([["z", "y", "m", "m", "x"]])
    assert [tokens.types[index] for index in tokens.find_frequent_types(3)] == ["m", "x", "y"]
