"""Read and write word vector files. Reading streams the file and parses only required entries."""

import pickle
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
from fsspec.compression import compr
from fsspec.utils import infer_compression

from author_id.errors import UserError, format_names
from author_id.io.entries import DOCUMENTATION_PATTERN, is_system_file
from author_id.utils.files import open_atomic, open_input
from author_id.utils.redaction import redact_location

NO_FILE_MESSAGE = (
    "No word vector file is configured; set the parameter `pretrained_vectors` to its path."
)

_CHUNK_BYTES = 1 << 20
_PICKLE_START = b"\x80"
_READ_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    pickle.UnpicklingError,
    zlib.error,
    zipfile.BadZipFile,
)
_FORMATS = "GloVe text, word2vec text or binary, fastText's .vec, or a file saved by gensim 4"

# A word with its vector or, in a text file, with the unparsed rest of its line.
type Entries = Iterator[tuple[str, np.ndarray | bytes]]


def read_vectors(path: str | Path, words: Collection[str], top_count: int) -> dict[str, np.ndarray]:
    """Return the vectors of `words` and of the first `top_count` entries, in file order.

    If all `words` are lowercase, each takes the vector of its first (most frequent) casing.
    """
    required_words = set(words)
    normalise_case = str.lower if all(word == word.lower() for word in required_words) else str
    vectors: dict[str, np.ndarray] = {}
    # A signed URL's query would hide the file's suffix.
    display_path = redact_location(path)
    try:
        with open_input(path) as raw_file, _decompress(raw_file, display_path) as file:
            entries, dimension, declared_count = _open_entries(file, display_path)
            count = 0
            for count, (word, values) in enumerate(entries, 1):
                if count > top_count and normalise_case(word) not in required_words:
                    continue
                fields = values.split() if isinstance(values, bytes) else values
                if len(fields) < dimension:
                    raise ValueError(f"{word[:40]!r} has {len(fields)} numbers, not {dimension}")
                # No token contains a space, which in a text file shows as additional fields.
                if len(fields) == dimension and word and " " not in word:
                    if not np.isfinite(vector := np.array(fields, np.float32)).all():
                        raise ValueError(f"the vector of {word!r} is not finite")
                    vectors.setdefault(normalise_case(word), vector)
        if declared_count not in (None, count):
            raise ValueError(f"its header declares {declared_count:,} words but it has {count:,}")
    except UserError:
        raise
    except _READ_ERRORS as error:
        raise UserError(
            f"The word vectors in {path} cannot be read ({error}); "
            f"set `pretrained_vectors` to {_FORMATS}."
        ) from error
    return vectors


def write_vectors(path: str | Path, words: list[str], table: np.ndarray) -> None:
    """Write word2vec format, replacing whitespace in `words` with underscores."""
    is_binary = Path(path).suffix == ".bin"
    with open_atomic(path) as file:
        file.write(f"{len(words)} {table.shape[1]}\n".encode())
        for word, vector in zip(words, table.astype("<f4"), strict=True):
            encoded_vector = vector.tobytes() if is_binary else " ".join(map(str, vector)).encode()
            file.write(b"%s %s\n" % (re.sub(r"\s", "_", word).encode(), encoded_vector))


def _decompress(raw_file: IO[bytes], display_path: str) -> IO[bytes]:
    if (compression := infer_compression(display_path)) != "zip":
        return compr[compression](raw_file, mode="rb")
    archive = zipfile.ZipFile(raw_file)
    names = [name for name in archive.namelist() if name[-1] != "/" and not is_system_file(name)]
    names = [name for name in names if not DOCUMENTATION_PATTERN.fullmatch(name)]
    if len(names) != 1:
        raise UserError(
            f"{display_path} contains {len(names)} vector files ({format_names(names)}); unpack "
            "one and set `pretrained_vectors` to it."
        )
    return archive.open(names[0])


def _open_entries(file: IO[bytes], path: str) -> tuple[Entries, int, int | None]:
    """Return the entries of `file` in any format, their dimension, and the count in its header."""
    first_line = file.readline(_CHUNK_BYTES).removeprefix(b"\xef\xbb\xbf")
    if first_line.startswith(_PICKLE_START):
        file.seek(0)
        words, table = _load_gensim_file(file, path)
        return zip(map(str, words), table, strict=False), table.shape[-1], None
    while first_line.isspace():
        first_line = file.readline(_CHUNK_BYTES)
    if b"\r" in first_line.strip():
        raise ValueError("its lines end in carriage returns, with no line feeds")
    header = first_line.split()
    if len(header) != 2 or not all(field.isdigit() for field in header):
        if not (dimension := _count_numbers(first_line)):
            raise ValueError("its first line is not a word followed by numbers, in UTF-8")
        return _iter_text_entries(chain([first_line], file)), dimension, None
    count, dimension = map(int, header)
    second_line = file.readline(_CHUNK_BYTES)
    if not dimension:
        raise ValueError("its header declares 0 dimensions")
    if _count_numbers(second_line) >= dimension:
        return _iter_text_entries(chain([second_line], file)), dimension, count
    return _iter_binary_entries(second_line, file, dimension), dimension, count


def _count_numbers(line: bytes) -> int:
    """Count the numeric fields at the end of `line`, excluding the first field."""
    fields = line.split()[1:]
    for count, field in enumerate(reversed(fields)):
        try:
            float(field)
        except ValueError:
            return count
    return len(fields)


def _iter_text_entries(lines: Iterable[bytes]) -> Entries:
    for line in lines:
        if fields := line.split(None, 1):
            yield _decode_word(fields[0]), b"".join(fields[1:])


def _iter_binary_entries(data: bytes, file: IO[bytes], dimension: int) -> Entries:
    """Yield entries stored as a word, a space, `dimension` float32s and an optional newline."""
    for chunk in chain(iter(partial(file.read, _CHUNK_BYTES), b""), [b""]):
        data += chunk
        start = 0
        while 0 <= (space_index := data.find(b" ", start)) < len(data) - 4 * dimension:
            word = _decode_word(data[start:space_index].lstrip(b"\n"))
            start = space_index + 1 + 4 * dimension
            yield word, np.frombuffer(data, "<f4", dimension, space_index + 1)
        data = data[start:]
        if len(data) > _CHUNK_BYTES:
            raise ValueError("it is not in word2vec's binary format")


def _load_gensim_file(file: IO[bytes], path: str) -> tuple[list, np.ndarray]:
    model = _ArrayUnpickler(file).load()
    # A full model stores its vectors in `wv`; a large array is in a separate .npy file.
    keyed_vectors, prefix = (model.wv, f"{path}.wv") if hasattr(model, "wv") else (model, path)
    if not hasattr(keyed_vectors, "index_to_key"):
        raise ValueError("it is a pickle without gensim word vectors")
    if hasattr(keyed_vectors, "vectors"):
        return keyed_vectors.index_to_key, keyed_vectors.vectors
    table = np.load(f"{prefix}.vectors.npy", mmap_mode="r").view(np.ndarray)
    return keyed_vectors.index_to_key, table


def _decode_word(word: bytes) -> str:
    # The original word2vec tool can truncate a long word inside a UTF-8 sequence.
    return word.decode(errors="replace")


class _StubObject(dict):
    """Replaces any class or function that a pickle references, and only stores attributes."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, dict):
            vars(self).update(state)


class _ArrayUnpickler(pickle.Unpickler):
    """Loads only NumPy arrays from gensim's pickle format, so that a file cannot execute code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in {("numpy", "ndarray"), ("numpy", "dtype")}:
            return getattr(np, name)
        if module.startswith("numpy.") and name == "_reconstruct":
            return np.empty(0).__reduce__()[0]
        if module.startswith("numpy.") and name == "_frombuffer":
            return np.empty(1).__reduce_ex__(5)[0]
        return _StubObject
