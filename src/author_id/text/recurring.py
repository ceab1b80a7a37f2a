"""Find and remove lines that recur verbatim: licences, navigation, footers and signatures.

Lines are compared by their letters alone, so case, punctuation and numbers may differ. The
functions exchange hashes, because a saved model must not contain its training texts.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from hashlib import blake2b
from itertools import chain, groupby, pairwise
from string import ascii_lowercase
from typing import NamedTuple

# Consecutive recurring lines with fewer letters than this, such as "Thanks,", are style.
_MIN_BLOCK_LETTERS = 15
# Each copy of a line counts as the fraction of its text that is original, and the line recurs if
# the sum reaches this value. Near duplicates therefore keep their lines.
_MIN_COPY_WEIGHT = 1.5
_IGNORED_BYTES = bytes(set(range(128)) - set(f"{ascii_lowercase}\n".encode()))
_TITLE = re.compile(r".{0,100}[^\W\d]\r?\n\r?\n")
_IGNORED_MARKS = "‘’“”„«»–—…\xa0"


class _Keys(NamedTuple):
    """The letters of each line of a text, and of each paragraph that has several lines."""

    lines: list[str]
    paragraphs: dict[range, str]

    def list_all(self) -> list[str]:
        return [*filter(None, self.lines), *self.paragraphs.values()]

    def select_rows(self, keys: Container[str]) -> set[int]:
        """Return the indices of the lines in `keys`, in blocks of at least `_MIN_BLOCK_LETTERS`."""
        matches = {row for row, key in enumerate(self.lines) if key in keys}
        matches.update(*(rows for rows, key in self.paragraphs.items() if key in keys))
        text_rows = (row for row, key in enumerate(self.lines) if key)
        blocks = (
            [*rows] for is_match, rows in groupby(text_rows, matches.__contains__) if is_match
        )
        return {
            row for rows in blocks if self.count_letters(rows) >= _MIN_BLOCK_LETTERS for row in rows
        }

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
        if rows := keys.select_rows(repeated_keys):
            weight = 1 - keys.count_letters(rows) / sum(map(len, keys.lines))
            paragraphs = [key for lines, key in keys.paragraphs.items() if lines[0] in rows]
            for key in filter(
                repeated_keys.__contains__, [keys.lines[row] for row in rows] + paragraphs
            ):
                weights[key] += weight
    return {_hash_key(key) for key, weight in weights.items() if weight >= _MIN_COPY_WEIGHT}


def remove_lines(text: str, hashes: Container[int]) -> str:
    """Return `text` without the lines in `hashes`, which `find_recurring_lines` returns."""
    if not hashes:
        return text
    keys = _extract_keys(text)
    matched_keys = {key for key in keys.list_all() if _hash_key(key) in hashes}
    if not (matched_keys and (rows := keys.select_rows(matched_keys))):
        return text
    remaining_lines = [""]
    for row, line in enumerate(text.split("\n")):
        # A removed paragraph must not leave two blank lines, which would show where it was.
        is_extra_blank = row - 1 in rows and not line.strip() and not remaining_lines[-1].strip()
        if row not in rows and not is_extra_blank:
            remaining_lines.append(line)
    return "\n".join(remaining_lines).strip()


def remove_recurring_lines(texts: Sequence[str]) -> list[str]:
    """Return `texts` without the lines that recur in them.

    Example:
        >>> bodies = ["The pump failed twice. " * 4, "We leave on Monday. " * 4]
        >>> cleaned = remove_recurring_lines([f"{body}\\nSent from my phone" for body in bodies])
        >>> cleaned == [body.strip() for body in bodies]
        True
    """
    hashes = find_recurring_lines(texts)
    return [remove_lines(text, hashes) for text in texts]


def _extract_keys(text: str) -> _Keys:
    letters = text.casefold()
    for mark in () if letters.isascii() else _IGNORED_MARKS:
        letters = letters.replace(mark, "")
    keys = letters.encode(errors="replace").translate(None, _IGNORED_BYTES).decode().split("\n")
    # Lines without letters, such as a rule or a phone number, all count as the same line.
    keys = [
        key or "0" * bool(line.strip()) for key, line in zip(keys, text.split("\n"), strict=True)
    ]
    # An editor's titles follow a template, so a title is compared by its first letters only.
    if _TITLE.match(text):
        keys[0] = keys[0][:_MIN_BLOCK_LETTERS]
    # A whole paragraph matches under any line wrapping.
    blank_rows = [row for row, key in enumerate(keys) if not key]
    paragraphs = {
        range(before + 1, after): "".join(keys[before + 1 : after])
        for before, after in pairwise([-1, *blank_rows, len(keys)])
        if after - before > 2
    }
    return _Keys(keys, paragraphs)


def _hash_key(key: str) -> int:
    return int.from_bytes(blake2b(key.encode(), digest_size=8).digest(), signed=True)
