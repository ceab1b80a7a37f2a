"""Escape cells that a spreadsheet would evaluate as formulas, and unescape them on reading."""

import pandas as pd

# Leading apostrophes match too, so that a cell which starts with "'=" round-trips.
_FORMULA_PATTERN = r"'*(?:\s*[=+\-@]|[\t\r])"
_NUMBER_PATTERN = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"


def escape_formulas(cells: pd.Series) -> pd.Series:
    is_formula = _is_formula(cells)
    return cells.mask(is_formula, "'" + cells) if is_formula.any() else cells


def count_formulas(cells: pd.Series) -> int:
    """Return the number of `cells` that `escape_formulas` changes."""
    return int(_is_formula(cells).sum())


def unescape_formulas(cells: pd.Series) -> pd.Series:
    has_apostrophe = cells.str.startswith("'")
    if not has_apostrophe.any():
        return cells
    unprefixed = cells.str.slice(1)
    return cells.mask(has_apostrophe & _is_formula(unprefixed), unprefixed)


def _is_formula(cells: pd.Series) -> pd.Series:
    # Fast path: the full patterns run in Python, and columns are typically alphanumeric.
    if not (starts_with_symbol := cells.str.match("[^0-9A-Za-z]")).any():
        return starts_with_symbol
    return cells.str.match(_FORMULA_PATTERN) & ~cells.str.fullmatch(_NUMBER_PATTERN)
