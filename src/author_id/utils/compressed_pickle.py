"""A `backend` for Kedro's `PickleDataset` that compresses large arrays with Blosc.

The file is an ordinary pickle, which `pickle.load` reads wherever this package is installed.
"""

import pickle
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numcodecs import Blosc

from author_id.utils.allocator import return_freed_memory

_MIN_COMPRESSED_BYTES, _MIN_RETURNED_BYTES = 1 << 16, 1 << 25
# Blosc accepts at most 2 GB in one call.
_CHUNK_VALUES = 1 << 22
# Grouping the values' bits lets LZ4 remove the high bits that token ids do not use.
_NUMBER_CODEC = Blosc("lz4", shuffle=Blosc.BITSHUFFLE)
_BYTE_CODEC = Blosc("zstd", 1, Blosc.NOSHUFFLE)


def dump(value: Any, file: IO[bytes]) -> None:
    """Pickle `value` to `file`."""
    _CompressingPickler(file, pickle.HIGHEST_PROTOCOL).dump(value)


def load(file: IO[bytes]) -> Any:
    """Unpickle `file`."""
    value = pickle.load(file)
    # The compressed chunks of a large file would otherwise stay resident next to its arrays.
    if file.tell() > _MIN_RETURNED_BYTES:
        return_freed_memory()
    return value


@dataclass
class _Chunk:
    values: np.ndarray


class _CompressingPickler(pickle.Pickler):
    _last_chunk = pickle.PickleBuffer(b"")

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _Chunk):
            # The pickler keeps every object that it has written, so free the previous chunk.
            self._last_chunk.release()
            codec = _NUMBER_CODEC if value.values.itemsize > 1 else _BYTE_CODEC
            self._last_chunk = pickle.PickleBuffer(codec.encode(value.values))
            return bytes, (self._last_chunk,)
        if isinstance(value, pa.Buffer):
            return pa.py_buffer, (np.frombuffer(value, np.uint8),)
        if not (
            type(value) is np.ndarray
            and value.dtype.kind in "biuf"
            and value.flags.c_contiguous
            and value.nbytes >= _MIN_COMPRESSED_BYTES
        ):
            return NotImplemented
        return _decompress_array, ([*map(_Chunk, _split_chunks(value))], value.shape, value.dtype)


def _decompress_array(chunks: list[bytes], shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    array = np.empty(shape, dtype)
    for chunk, target in zip(chunks, _split_chunks(array), strict=True):
        _BYTE_CODEC.decode(chunk, target)
    return array


def _split_chunks(array: np.ndarray) -> list[np.ndarray]:
    return np.split(array.reshape(-1), range(_CHUNK_VALUES, array.size, _CHUNK_VALUES))
