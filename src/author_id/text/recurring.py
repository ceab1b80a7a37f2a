"""Find and remove lines that recur verbatim: licences, navigation, footers and signatures.

Lines are compared by their letters alone, so case, punctuation and numbers may differ. The
functions exchange hashes, because a saved model must not contain its training texts.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import chain, groupby, pairwise
from string import ascii_lowercase
from typing import NamedTuple
from zlib import adler32, crc32

# Consecutive recurring lines with fewer letters than this, such as "Thanks,", are style.
MIN_BLOCK_LETTERS = 15
# Each copy of a line counts as the fraction of its text that is original, and the line recurs if
# the sum reaches this value. Near duplicates therefore keep their lines.
_MIN_COPY_WEIGHT = 1.5
# A short line is part of a block only if it is about as frequent as the block's longest line.
# Otherwise a footer would take a sign-off along, and the missing sign-off would be evidence.
MAX_COUNT_RATIO = 1.5
# All lines without letters, such as a rule or a phone number, have this key.
_NO_LETTERS = "0"
_IGNORED_BYTES = bytes(set(range(128)) - set(f"{ascii_lowercase}\n".encode()))
TITLE = re.compile(r".{0,100}[^\W\d]\r?\n\r?\n")
_IGNORED_MARKS = "‘’“”„«»–—…\xa0"


class _Keys(NamedTuple):
    """The letters of each line of a text, and of each paragraph that has several lines."""

    lines: list[str]
    paragraphs: dict[range, str]

    def list_all(self) -> list[str]:
        return [*filter(None, self.lines), *self.paragraphs.values()]

    def find_blocks(self, keys: Container[str]) -> list[list[int]]:
        """Return the line indices of each run of `keys` with at least `MIN_BLOCK_LETTERS`."""
        matches = {row for row, key in enumerate(self.lines) if key in keys}
        matches.update(*(rows for rows, key in self.paragraphs.items() if key in keys))
        text_rows = (row for row, key in enumerate(self.lines) if key)
        runs = ([*rows] for is_match, rows in groupby(text_rows, matches.__contains__) if is_match)
        return [rows for rows in runs if self.count_letters(rows) >= MIN_BLOCK_LETTERS]

    def count_letters(self, rows: Iterable[int]) -> int:
        return sum(len(self.lines[row]) for row in rows)


def find_recurring_lines(texts: Sequence[str]) -> set[int]:
    """Return the hashes of the lines and paragraphs that recur in `texts`."""
    # A text of one line is either entirely original or a duplicate, so it adds no weight.
    keys_by_text = [_extract_keys(text) for text in dict.fromkeys(texts) if "\n" in text]
    counts = Counter(chain.from_iterable(map(_Keys.list_all, keys_by_text)))
    repeated_keys = {key for key, count in counts.items() if count > 1}
    weights: defaultdict[str, float] = defaultdict(float)
    for keys in keys_by_text:
        if not (blocks := keys.find_blocks(repeated_keys)):
            continue
        weight = 1 - keys.count_letters(chain(*blocks)) / sum(map(len, keys.lines))
        paragraphs = {rows[0]: key for rows, key in keys.paragraphs.items()}
        for rows in blocks:
            matches = [keys.lines[row] for row in rows]
            block_count = counts[max(matches, key=len)]
            matches += [paragraphs[row] for row in rows if row in paragraphs]
            for key in filter(repeated_keys.__contains__, matches):
                is_part = 1 / MAX_COUNT_RATIO <= counts[key] / block_count <= MAX_COUNT_RATIO
                if is_part or len(key) >= MIN_BLOCK_LETTERS or key == _NO_LETTERS:
                    weights[key] += weight
    return {_hash_key(key) for key, weight in weights.items() if weight >= _MIN_COPY_WEIGHT}


def remove_lines(text: str, hashes: Container[int]) -> str:
    """Return `text` without the lines in `hashes`, which `find_recurring_lines` returns."""
    keys = _extract_keys(text)
    matched_keys = {key for key in keys.list_all() if _hash_key(key) in hashes}
    if not (matched_keys and (rows := {*chain(*keys.find_blocks(matched_keys))})):
        return text
    remaining_lines = [""]
    for row, line in enumerate(text.split("\n")):
        # A removed paragraph must not leave two blank lines, which would show where it was.
        is_extra_blank = row - 1 in rows and not line.strip() and not remaining_lines[-1].strip()
        if row not in rows and not is_extra_blank:
            remaining_lines.append(line)
    return "\n".join(remaining_lines).strip()


def extract_letters(text: str) -> str:
    """Return the case-folded letters and the line breaks of `text`."""
    letters = text.casefold()
    for mark in () if letters.isascii() else _IGNORED_MARKS:
        letters = letters.replace(mark, "")
    return letters.encode(errors="replace").translate(None, _IGNORED_BYTES).decode()


def _extract_keys(text: str) -> _Keys:
    keys = [
        key or _NO_LETTERS * bool(line.strip())
        for key, line in zip(extract_letters(text).split("\n"), text.split("\n"), strict=True)
    ]
    # An editor's titles follow a template, so a title is compared by its first letters only.
    if TITLE.match(text):
        keys[0] = keys[0][:MIN_BLOCK_LETTERS]
    # A whole paragraph matches under any line wrapping.
    blank_rows = [row for row, key in enumerate(keys) if not key]
    paragraphs = {
        range(before + 1, after): "".join(keys[before + 1 : after])
        for before, after in pairwise([-1, *blank_rows, len(keys)])
        if after - before > 2
    }
    return _Keys(keys, paragraphs)


def _hash_key(key: str) -> int:
    data = key.encode()
    return crc32(data) << 31 ^ adler32(data)
