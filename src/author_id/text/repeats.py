"""Remove repeated phrases from texts to predict, so that repetition adds no evidence."""

from itertools import batched

import numpy as np
import pandas as pd

from author_id.component import Transformer
from author_id.text.views import get_texts
from author_id.utils.jit import jit_compile

# A repeat is an earlier substring of this many characters; short texts use a quarter of theirs.
_MIN_WINDOW, _MAX_WINDOW = 4, 32
# Ordinary prose repeats some phrases too. A repeat is removed only if it exceeds this length or
# this fraction of the text, or if such shorter repeats together exceed the fraction.
_MAX_ORDINARY_LENGTH, _MAX_ORDINARY_FRACTION = 100, 1 / 3
_MAX_TABLE_BITS = 20
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


class RepeatRemover(Transformer):
    """Keeps only the first occurrence of a long or often repeated phrase.

    Members add up evidence token by token, so a repeated phrase would count once per copy.
    Training texts are not changed: the stacker is fitted on them as they are.
    """

    def fit_transform(self, X: pd.DataFrame, y: None = None, **resources: object) -> pd.DataFrame:
        return X

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        texts = get_texts(X, "text")
        codes = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
        offsets = np.cumsum([0, *map(len, texts)], dtype=np.int64)
        lengths = np.diff(offsets)
        table_bits = np.minimum(np.log2(lengths + 1).astype(np.int64) + 3, _MAX_TABLE_BITS)
        is_repeat, repeat_counts = _mark_repeats(codes, offsets, table_bits)
        max_lengths = np.minimum(_MAX_ORDINARY_FRACTION * lengths, _MAX_ORDINARY_LENGTH)
        rows = np.flatnonzero(repeat_counts > max_lengths)
        for row in rows:
            text_mask = is_repeat[offsets[row] : offsets[row + 1]]
            texts[row] = _remove_repeats(texts[row], text_mask, max_lengths[row])
        return X.assign(text=pd.array(texts, "str")) if len(rows) else X


def _remove_repeats(text: str, is_repeat: np.ndarray, max_length: float) -> str:
    runs = np.flatnonzero(np.diff(is_repeat, prepend=False, append=False)).reshape(-1, 2)
    run_lengths = runs[:, 1] - runs[:, 0]
    is_long = run_lengths > max_length
    remaining_length = len(text) - run_lengths[is_long].sum()
    if run_lengths[~is_long].sum() <= _MAX_ORDINARY_FRACTION * remaining_length:
        runs = runs[is_long]
    bounds = [0, *runs.ravel().tolist(), len(text)]
    parts = (text[start:end].strip() for start, end in batched(bounds, 2, strict=True))
    return " ".join(filter(None, parts)) if len(runs) else text


@jit_compile
def _mark_repeats(
    codes: np.ndarray, offsets: np.ndarray, table_bits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return which characters lie in a repeated window, and their number in each text.

    A direct-mapped table holds the rolling hashes of the earlier windows, each with its row.
    """
    is_repeat = np.zeros(len(codes), np.bool_)
    repeat_counts = np.zeros(len(table_bits), np.int64)
    capacity = 1 << table_bits.max() if len(table_bits) else 0
    hashes, rows = np.zeros(capacity, np.uint64), np.full(capacity, -1, np.int32)
    for row in range(len(offsets) - 1):
        start, end = offsets[row], offsets[row + 1]
        window = min(max((end - start) // 4, _MIN_WINDOW), _MAX_WINDOW)
        value, leading_power = np.uint64(0), np.uint64(1)
        marked_end, shift = start, np.uint64(64 - table_bits[row])
        for index in range(start, end):
            if index - start < window:
                leading_power *= _HASH_BASE
            else:
                value -= np.uint64(codes[index - window]) * leading_power
            value = (value + np.uint64(codes[index])) * _HASH_BASE
            if index + 1 - start < window:
                continue
            slot = value >> shift
            if rows[slot] == row and hashes[slot] == value:
                first = max(marked_end, index + 1 - window)
                is_repeat[first : index + 1] = True
                marked_end = index + 1
                repeat_counts[row] += marked_end - first
            rows[slot], hashes[slot] = row, value
    return is_repeat, repeat_counts
