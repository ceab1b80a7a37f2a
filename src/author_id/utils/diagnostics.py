"""Diagnostic notes stored in `DataFrame.attrs`, so that nodes do not print."""

from collections.abc import Iterable

import pandas as pd


def get_notes(table: pd.DataFrame) -> list[str]:
    return list(table.attrs.get("notes", []))


def add_notes(table: pd.DataFrame, *notes: str) -> pd.DataFrame:
    """Return a shallow copy of `table` with `notes` appended to its notes."""
    result = table.copy(deep=False)
    result.attrs = {**table.attrs, "notes": [*get_notes(table), *notes]}
    return result


def take_new_notes(notes: Iterable[str], seen_notes: set[str]) -> list[str]:
    """Return the distinct `notes` that are not in `seen_notes`, and add them to it."""
    new_notes = [note for note in dict.fromkeys(notes) if note not in seen_notes]
    seen_notes.update(new_notes)
    return new_notes
