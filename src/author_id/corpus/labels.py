"""Normalise label spellings, and derive binary labels from numbers."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from author_id.errors import UserError, format_names

POSITIVE_LABEL, NEGATIVE_LABEL = "yes", "no"

_INVISIBLE_PATTERN = re.compile(r"[\u200b\u200e\u200f\u2060\ufeff\u00ad\x00]")
_THOUSANDS_PATTERN = r"[+-]?\d{1,3}(?:[, ']\d{3})+(?:\.\d+)?"
_INTEGRAL_FLOAT_PATTERN = re.compile(r"([+-]?\d+)\.0+")
_LIST_PATTERN = re.compile(r"""\[.+,.+\]|[\[({]\s*(['"]).+\1,?\s+\1.+\1\s*[\])}]""")
_LABEL_SEPARATOR_PATTERN = re.compile(r"\s*[,;|]\s*")
_MISSING_VALUES = ("nan", "na", "n/a", "#n/a", "null", "none", "-")
_DOT_THOUSANDS_PATTERN = r"[1-9]\d{0,2}\.\d{3}"


def normalise_label(label: str) -> str:
    """Return a comparison key that is equal for "Poe", "poe", "Poe." and "Poe ", or 1 and 1.0."""
    visible = _INVISIBLE_PATTERN.sub("", unicodedata.normalize("NFKC", label))
    key = " ".join(visible.casefold().split())
    if match := _INTEGRAL_FLOAT_PATTERN.fullmatch(key):
        return match[1]
    return key.removesuffix(".") or key


def reject_multiple_labels(labels: pd.Series, display_path: str) -> None:
    """Reject cells that are lists, or that join labels which other cells have on their own."""
    distinct_labels = dict.fromkeys(labels.unique())
    multiple_labels = [
        label
        for label in distinct_labels
        if _LIST_PATTERN.fullmatch(label)
        or (
            len(parts := set(_LABEL_SEPARATOR_PATTERN.split(label)) - {""}) > 1
            and parts <= distinct_labels.keys()
        )
    ]
    if multiple_labels:
        raise UserError(
            f"{display_path} has rows with several labels ({format_names(multiple_labels, 3)}), "
            "and multi-label input is not supported; give each row one label."
        )


def merge_spellings(labels: pd.Series) -> tuple[pd.Series, list[str]]:
    """Return `labels` in their most frequent spellings, and notes on the merged variants."""
    spellings: dict[str, list[str]] = {}
    for label in labels.value_counts(sort=False).sort_values(ascending=False, kind="stable").index:
        spellings.setdefault(normalise_label(label), []).append(label)
    for key, variants in spellings.items():
        # An integer takes precedence over its float form.
        if key.isdecimal():
            variants.sort(key=len)
    canonical = {
        label: " ".join(variants[0].split()) if key else ""
        for key, variants in spellings.items()
        for label in variants
    }
    notes = [
        f"{', '.join(map(repr, variants))} were merged into one label, {canonical[variants[0]]!r}."
        for key, variants in spellings.items()
        if key and len(variants) > 1
    ]
    if len(notes) > 5:
        notes[5:] = [f"The spellings of {len(notes) - 5:,} more labels were also merged."]
    return labels.map(canonical).astype("str"), notes


def match_spellings(labels: Iterable[str], known_labels: Iterable[str]) -> list[str]:
    """Return each label as spelled in `known_labels`, or "" if it has no match."""
    labels = list(labels)
    known_by_key = {normalise_label(label): label for label in known_labels}
    matches = {label: known_by_key.get(normalise_label(label), "") for label in set(labels)}
    return [matches[label] for label in labels]


def binarise_labels(cells: pd.Series, threshold: float, subject: str) -> pd.Series:
    """Label each cell by whether it is >= `threshold`; a missing value gets the label ""."""
    cells = cells.str.normalize("NFKC").str.strip()
    cells = cells.mask(cells.str.lower().isin(_MISSING_VALUES), "")
    has_thousands_separator = cells.str.fullmatch(_THOUSANDS_PATTERN)
    ungrouped = cells.mask(has_thousands_separator, cells.str.replace(r"[^\d.+-]", "", regex=True))
    numbers = pd.to_numeric(ungrouped, errors="coerce")
    is_invalid = numbers.isna() & (cells != "")
    may_have_dot_separator = cells.str.fullmatch(_DOT_THOUSANDS_PATTERN)
    # If all other values are integers, "2.127" may mean 2127.
    if may_have_dot_separator.equals(cells.str.contains(".", regex=False)):
        is_invalid |= may_have_dot_separator & (numbers < threshold) & (numbers * 1000 >= threshold)
    if is_invalid.any():
        raise UserError(
            f"{subject} contains {cells[is_invalid].iloc[0]!r}, which is not an unambiguous "
            "number to compare with input.threshold; write it like 2127, 2,127 or 2.5."
        )
    labels = (numbers >= threshold).map({True: POSITIVE_LABEL, False: NEGATIVE_LABEL})
    return labels.mask(cells == "", "").astype("str")
