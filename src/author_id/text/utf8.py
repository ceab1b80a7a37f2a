"""Access to texts as the UTF-8 buffer of an Arrow array, which creates no Python strings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from author_id.utils.jit import jit_compile

type Texts = Sequence[str] | pd.Series | pa.LargeStringArray

CODE_POINT_COUNT = 0x110000


def convert_to_arrow(texts: Texts) -> pa.LargeStringArray:
    """Return `texts` with "" for a missing value; a pandas string column is not copied."""
    values = texts.array if isinstance(texts, pd.Series) else texts
    array = pa.array(values, pa.large_string(), from_pandas=True)
    array = array.fill_null("") if array.null_count else array
    if isinstance(array, pa.ChunkedArray):
        return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    return array


def get_utf8_buffers(texts: Texts) -> tuple[np.ndarray, np.ndarray]:
    """Return the bytes and the offsets, where text `i` is `data[offsets[i]:offsets[i + 1]]`."""
    array = texts if isinstance(texts, pa.LargeStringArray) else convert_to_arrow(texts)
    _, offset_buffer, data_buffer = array.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[array.offset : array.offset + len(array) + 1]
    data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    # Always read-only, so that Numba compiles a single signature.
    data.flags.writeable = False
    return data, offsets - offsets[0]


@jit_compile
def decode_character(data: np.ndarray, position: int) -> tuple[int, int]:
    """Return the code point that starts at byte `position`, and its number of bytes."""
    code: Any = np.int64(data[np.uint64(position)])
    if code < 0x80:
        return code, 1
    byte_count = 2 + (code >= 0xE0) + (code >= 0xF0)
    code &= 0x7F >> byte_count
    for index in range(position + 1, position + byte_count):
        code = code << 6 | data[np.uint64(index)] & 0x3F
    return code, byte_count
