"""Find and remove lines that recur verbatim: licences, navigation, footers and signatures.

Lines are compared by their letters alone, so case, punctuation and numbers may differ. The
functions exchange hashes, because a saved model must not contain its training texts.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from hashlib import blake2b
from itertools import groupby, pairwise
from string import ascii_lowercase

# Consecutive recurring lines with fewer letters than this, such as "Thanks,", are style.
_MIN_BLOCK_LETTERS = 15
# Each copy of a line counts as the fraction of its text that is original, and the line recurs if
# the sum reaches this value. Near duplicates therefore keep their lines.
_MIN_COPY_WEIGHT = 1.5
_IGNORED_BYTES = bytes(set(range(128)) - set(f"{ascii_lowercase}\n".encode()))
_TITLE = re.compile(r".{0,100}[^\W\d]\n\n")
_IGNORED_MARKS = "‘’“”„«»–—…\xa0"

type _Unit = tuple[range, str]
"""The line indices and the letters of one line, or of a paragraph of several lines."""


def find_recurring_lines(texts: Sequence[str]) -> set[int]:
    """Return the hashes of the lines and paragraphs that recur in `texts`."""
    # A text of one line is either entirely original or a duplicate, so it adds no weight.
    units_by_text = [_split_units(text) for text in dict.fromkeys(texts) if "\n" in text]
    counts = Counter(key for units in units_by_text for _, key in units)
    repeated_keys = {key for key, count in counts.items() if count > 1}
    weights: defaultdict[str, float] = defaultdict(float)
    for units in units_by_text:
        if rows := _select_rows(units, repeated_keys):
            lengths = {lines[0]: len(key) for lines, key in units if len(lines) == 1}
            weight = 1 - sum(lengths[row] for row in rows) / sum(lengths.values())
            for lines, key in units:
                if lines[0] in rows and key in repeated_keys:
                    weights[key] += weight
    return {_hash_key(key) for key, weight in weights.items() if weight >= _MIN_COPY_WEIGHT}


def remove_lines(text: str, hashes: Container[int]) -> str:
    """Return `text` without the lines in `hashes`, which `find_recurring_lines` returns."""
    if not hashes:
        return text
    units = _split_units(text)
    rows = _select_rows(units, {key for _, key in units if _hash_key(key) in hashes})
    if not rows:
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


def _split_units(text: str) -> list[_Unit]:
    """Return the lines of `text`, then its paragraphs, which match under any line wrapping."""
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
    units = [(range(row, row + 1), key) for row, key in enumerate(keys) if key]
    blank_rows = [row for row, key in enumerate(keys) if not key]
    return units + [
        (range(before + 1, after), "".join(keys[before + 1 : after]))
        for before, after in pairwise([-1, *blank_rows, len(keys)])
        if after - before > 2
    ]


def _select_rows(units: list[_Unit], keys: Container[str]) -> set[int]:
    """Return the indices of the lines in `keys`, in blocks of at least `_MIN_BLOCK_LETTERS`."""
    matched_rows = {row for lines, key in units if key in keys for row in lines}
    if not matched_rows:
        return matched_rows
    lines = [(lines[0], len(key)) for lines, key in units if len(lines) == 1]
    rows: set[int] = set()
    for is_matched, group in groupby(lines, lambda line: line[0] in matched_rows):
        if is_matched and sum((block := dict(group)).values()) >= _MIN_BLOCK_LETTERS:
            rows.update(block)
    return rows


def _hash_key(key: str) -> int:
    return int.from_bytes(blake2b(key.encode(), digest_size=8).digest(), signed=True)
