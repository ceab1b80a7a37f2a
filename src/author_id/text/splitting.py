"""Split batches of texts in any script into words and punctuation, or into characters."""

import numpy as np
import pyarrow as pa
import regex

from author_id.text.tokens import Tokens
from author_id.text.utf8 import CODE_POINT_COUNT, Texts, decode_character, get_utf8_buffers
from author_id.utils.jit import jit_compile
from author_id.utils.parallel import map_in_threads, split_row_ranges

_UNCLASSIFIED, _SPACE, _LETTER, _COMBINING, _SINGLE = range(5)
# In scripts without word spacing, each character and its combining marks form one token.
_UNSPACED_SCRIPTS = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\p{Tai_Tham}\p{Javanese}\p{Balinese}\p{Yi}\u30fc"
)
_CATEGORY_PATTERN = regex.compile(
    rf"([\s\u200b])|((?![{_UNSPACED_SCRIPTS}])[\p{{L}}\p{{N}}])|([\p{{M}}\p{{Cf}}])|(.)"
)
_UNSPACED_LETTER = regex.compile(rf"(?=\p{{L}})[{_UNSPACED_SCRIPTS}]")
_MIN_UNSPACED_LETTER = "\u0e00"
_BATCH_BYTES = 2_500_000
_category_by_code = np.zeros(CODE_POINT_COUNT, np.uint8)


def split_words(texts: Texts) -> Tokens:
    """Split `texts` into runs of letters and digits, and single other visible characters."""
    data, text_offsets = get_utf8_buffers(texts)
    category_by_code = _classify_characters(data)

    def split_rows(rows: slice) -> tuple[pa.DictionaryArray, np.ndarray]:
        byte_offsets = text_offsets[rows.start : rows.stop + 1]
        token_bytes, starts, token_counts = _find_words(data, byte_offsets, category_by_code)
        buffers = pa.py_buffer(starts), pa.py_buffer(token_bytes)
        words = pa.LargeStringArray.from_buffers(len(starts) - 1, *buffers)
        # Dictionary encoding creates one Python string per distinct token, not per occurrence.
        return words.dictionary_encode(), token_counts

    row_ranges = split_row_ranges(text_offsets, _BATCH_BYTES)
    chunks, token_counts = zip(*map_in_threads(split_rows, row_ranges), strict=True)
    encoded = pa.concat_arrays(chunks)
    offsets = np.concatenate([[0], *token_counts]).cumsum()
    return Tokens(encoded.indices.to_numpy(), offsets, encoded.dictionary.to_pylist())


def locate_tokens(texts: Texts, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """Return the start and end index of each token of `split_words(texts)` in its own text."""
    data, text_offsets = get_utf8_buffers(texts)
    byte_counts = np.array([len(token.encode()) for token in tokens.types], np.int64)
    lengths = np.array([*map(len, tokens.types)], np.int64)
    arguments = tokens.ids, tokens.offsets, byte_counts, lengths, _classify_characters(data)
    return _find_token_bounds(data, text_offsets, *arguments)


def is_unspaced_letter(token: str) -> bool:
    """Return whether `token` is a letter of a script without word spacing."""
    return token >= _MIN_UNSPACED_LETTER and _UNSPACED_LETTER.match(token) is not None


def split_characters(texts: Texts) -> Tokens:
    data, text_offsets = get_utf8_buffers(texts)
    ids, offsets, codes = _assign_ids(data, text_offsets, _create_code_table(data, np.int32))
    return Tokens(ids, offsets, [*map(chr, codes.tolist())])


def _create_code_table(data: np.ndarray, dtype: type) -> np.ndarray:
    """Return a zero for every code point that can occur in `data`."""
    max_byte = data.max(initial=0)
    return np.zeros(
        0x800 if max_byte < 0xE0 else 0x10000 if max_byte < 0xF0 else CODE_POINT_COUNT, dtype
    )


def _classify_characters(data: np.ndarray) -> np.ndarray:
    """Return the category of each code point, after adding those in `data` to the table."""
    is_present = _create_code_table(data, np.bool_)
    _mark_code_points(data, is_present)
    codes = np.flatnonzero(is_present)
    for code in codes[_category_by_code[codes] == _UNCLASSIFIED].tolist():
        _category_by_code[code] = _CATEGORY_PATTERN.match(chr(code)).lastindex  # type: ignore[union-attr, assignment]
    return _category_by_code


@jit_compile
def _mark_code_points(data: np.ndarray, is_present: np.ndarray) -> None:
    position = 0
    while position < len(data):
        code, byte_count = decode_character(data, position)
        is_present[np.uint64(code)], position = True, position + byte_count


@jit_compile
def _find_words(
    data: np.ndarray, text_offsets: np.ndarray, category_by_code: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return UTF-8 `data` without spaces, its tokens' byte offsets and each text's token count."""
    token_bytes = np.empty(text_offsets[-1] - text_offsets[0], np.uint8)
    token_starts = np.empty(len(token_bytes) + 1, np.int64)
    token_counts = np.empty(len(text_offsets) - 1, np.int64)
    read_position, write_position, token_count = text_offsets[0], 0, 0
    for row, end in enumerate(text_offsets[1:]):
        previous_category, first_token = _SPACE, token_count
        while read_position < end:
            code, byte_count = decode_character(data, read_position)
            category = category_by_code[np.uint64(code)]
            token_starts[np.uint64(token_count)] = write_position
            if category != _COMBINING:
                token_count += (category == _SINGLE) | (
                    (category == _LETTER) & (previous_category != _LETTER)
                )
                previous_category = category
            elif previous_category == _SPACE:
                # A combining mark without a base character starts a token.
                token_count, previous_category = token_count + 1, _SINGLE
            token_bytes[np.uint64(write_position)] = data[np.uint64(read_position)]
            for byte in range(1, byte_count):
                token_bytes[write_position + byte] = data[read_position + byte]
            read_position += byte_count
            write_position += byte_count * (category != _SPACE)
        token_counts[row] = token_count - first_token
    token_starts[token_count] = write_position
    return token_bytes, token_starts[: token_count + 1], token_counts


@jit_compile
def _find_token_bounds(
    data: np.ndarray,
    text_offsets: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    byte_counts: np.ndarray,
    lengths: np.ndarray,
    category_by_code: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the result of `locate_tokens`. Only spaces lie between two tokens."""
    starts, ends = np.empty(len(ids), np.int64), np.empty(len(ids), np.int64)
    for row in range(len(offsets) - 1):
        position, index = text_offsets[row], 0
        for token in range(offsets[row], offsets[row + 1]):
            while position < len(data):
                code, byte_count = decode_character(data, position)
                if category_by_code[np.uint64(code)] != _SPACE:
                    break
                position, index = position + byte_count, index + 1
            starts[token] = index
            position += byte_counts[ids[token]]
            ends[token] = index = index + lengths[ids[token]]
    return starts, ends


@jit_compile
def _assign_ids(
    data: np.ndarray, text_offsets: np.ndarray, id_by_code: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return character ids in order of first occurrence, their offsets, and each id's code."""
    ids, codes = np.empty(len(data), np.int32), np.empty(len(id_by_code), np.int32)
    offsets = np.zeros(len(text_offsets), np.int64)
    position = character_count = id_count = 0
    for row in range(1, len(text_offsets)):
        end = text_offsets[row]
        while position < end:
            code, byte_count = decode_character(data, position)
            if not id_by_code[np.uint64(code)]:
                codes[id_count] = code
                id_by_code[code] = id_count = id_count + 1
            ids[np.uint64(character_count)] = id_by_code[np.uint64(code)] - 1
            position, character_count = position + byte_count, character_count + 1
        offsets[row] = character_count
    return ids[:character_count], offsets, codes[:id_count]
