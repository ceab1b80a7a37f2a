"""Detect the id, text, label, group and fold columns by name, or else by content."""

import re
from collections.abc import Callable

import pandas as pd

from author_id.errors import UserError, format_names
from author_id.io.options import Columns, InputOptions
from author_id.io.tables.column_names import (
    CONVENTIONAL_NAMES,
    get_conventional_names,
    is_generated_name,
    normalise_column_name,
    select_headers,
)

_NUMBER_OR_DATE_PATTERN = r"[-+\d.,:/ TZ]*"
_DATE_PATTERN = r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}"
_MAX_LABEL_LENGTH = 60
# To be detected by content, the text column must be this many times longer than any other.
_MIN_TEXT_LENGTH_RATIO = 2.5


def find_columns(
    table: pd.DataFrame, options: InputOptions, labelled: bool, display_path: str
) -> Columns:
    """Return the column for each role; without `labelled`, the label is matched by name only."""
    headers = _list_headers(table)
    trained_names = {*map(normalise_column_name, (options.trained_on or Columns()).headers)}
    names = ["id", "label", "group", "fold", *([] if labelled else ["group_by"])]
    roles = {role: find_configured_column(table, options, role, display_path) for role in names}
    text = _find_configured_text(table, options, display_path)

    def list_unclaimed(predicate: Callable[[pd.Series], bool] = lambda _: True) -> list[str]:
        claimed = {*roles.values(), *text}
        return [name for name in headers if name not in claimed and predicate(table[name])]

    def match_names(role: str, predicate: Callable[[pd.Series], bool] | None = None) -> list[str]:
        matches = select_headers(list_unclaimed(), [get_conventional_names(role)])
        matches = [name for name in matches if predicate is None or predicate(table[name])]
        return select_headers(matches, CONVENTIONAL_NAMES[role])

    def claim_first(role: str, candidates: list[str]) -> None:
        if candidates and not roles[role] and getattr(options, role) is not False:
            roles[role] = candidates[0]

    def is_new(cells: pd.Series) -> bool:
        """Return False for a column that was passed through in training, such as a category."""
        return normalise_column_name(str(cells.name)) not in trained_names

    label_names = match_names("label", is_new)
    if labelled and label_names and not roles["label"]:
        _require_one(label_names, "label", headers, display_path)
    claim_first("label", label_names)
    claim_first("id", match_names("id", _can_be_id))
    # A test table has a fold or a group only if the training table has.
    is_training = labelled or options.trained_on is None
    claim_first("fold", match_names("fold") if is_training else [])
    if not text:
        candidates = _list_text_candidates(table[list_unclaimed()], match_names("text"))
        candidates = candidates or (list_unclaimed() if len(headers) == 1 else [])
        text = [_require_one(candidates, "text", headers, display_path)]
    if is_training:
        claim_first("group", match_names("group", lambda cells: 1 < cells.nunique() < len(cells)))
    if labelled and not roles["label"]:
        candidates = list_unclaimed(_is_categorical)
        if not candidates and not options.group and (roles["group"] or "").lower() == "group":
            candidates, roles["group"] = [str(roles["group"])], None
        if not candidates and len(list_unclaimed()) == 1:
            # In a small long-document corpus, every label may be unique.
            cells = table[name := list_unclaimed()[0]]
            candidates = [] if cells.is_unique and cells.str.contains(r"\d").all() else [name]
        roles["label"] = _require_one(candidates, "label", headers, display_path)
    if options.id is False and trained_names:
        # Duplicate training ids do not invalidate unique test ids, which a submission needs.
        roles["id"] = roles["id"] or next(iter(match_names("id", _is_key)), None)
    if not roles["id"]:
        ids = list_unclaimed(lambda cells: _is_id_like(cells, cells.name == headers[0]))
        claim_first("id", [name for name in ids if is_generated_name(name) or is_new(table[name])])
    if labelled and not roles["group"]:
        labels = table[str(roles["label"])].str.strip().str.lower()
        nested_columns = list_unclaimed(lambda cells: _is_nested(cells, labels))
        claim_first("group", nested_columns if len(nested_columns) == 1 else [])
    roles.pop("group_by", None)
    return Columns(**roles, text=text, headers=headers)


def find_configured_column(
    table: pd.DataFrame, options: InputOptions, role: str, display_path: str
) -> str | None:
    """Return the column that the options name for `role`, or else the one used in training."""
    if name := getattr(options, role):
        return _require_column(table, name, role, display_path)
    name = getattr(options.trained_on, role, None)
    return _match_training_header(table, name, options) if name else None


def describe_columns(columns: Columns, display_path: str) -> str:
    text_source = " + ".join(map(repr, columns.text)) or f"the files in {columns.file!r}"
    parts = [f"text from {text_source}"]
    for role in ("label", "id", "group", "fold"):
        if name := getattr(columns, role):
            parts.append(f"{role} from {name!r}")
    numbering_note = "" if columns.id else "; rows are numbered from 1"
    return f"{display_path}: {', '.join(parts)}{numbering_note}."


def _find_configured_text(table: pd.DataFrame, options: InputOptions, path: str) -> list[str]:
    if options.text or not options.trained_on:
        # `--params` splits on commas, so several columns may come as "title+body".
        parts = ([name] if _match_header(table, name) else name.split("+") for name in options.text)
        return [_require_column(table, name, "text", path) for names in parts for name in names]
    expected = options.trained_on.text
    names = [*filter(None, (_match_training_header(table, name, options) for name in expected))]
    if len(names) == len(expected):
        return names
    if names and not _match_header(table, "text"):
        raise UserError(
            f"{path} lacks some of the text columns used in training; provide "
            f"{format_names(expected)}, or one column named 'text'."
        )
    return []


def _list_headers(table: pd.DataFrame) -> list[str]:
    """Return the names of the columns, except those with neither a header nor values."""
    names = filter(None, map(str, table.columns))
    return [name for name in names if not is_generated_name(name) or (table[name] != "").any()]


def _match_header(table: pd.DataFrame, name: str) -> str | None:
    headers, key = _list_headers(table), normalise_column_name(name)
    matches = (header for header in headers if normalise_column_name(header) == key)
    return name if name in headers else next(matches, None)


def _match_training_header(table: pd.DataFrame, name: str, options: InputOptions) -> str | None:
    # A generated name identifies the same column only if all headers are equal.
    is_same_table = options.trained_on and options.trained_on.headers == _list_headers(table)
    return _match_header(table, name) if is_same_table or not is_generated_name(name) else None


def _require_column(table: pd.DataFrame, name: str, role: str, display_path: str) -> str:
    positions = {str(position): header for position, header in enumerate(table.columns, 1)}
    if header := _match_header(table, name) or positions.get(name):
        return header
    raise UserError(
        f"{display_path} has no column {name!r}; set input.{role} to one of "
        f"{format_names(_list_headers(table))}."
    )


def _require_one(names: list[str], role: str, headers: list[str], display_path: str) -> str:
    if not names:
        raise UserError(
            f"No {role} column was found in {display_path}, which has {format_names(headers)}; "
            f"add one, or name it with input.{role}."
        )
    if len(names) > 1:
        join_hint = f", or several as {'+'.join(names[:2])}" if role == "text" else ""
        raise UserError(
            f"In {display_path}, the {role} could be any of the columns {format_names(names)}; "
            f"name one with input.{role}{join_hint}."
        )
    return names[0]


def _list_text_candidates(table: pd.DataFrame, name_matches: list[str]) -> list[str]:
    if [*map(normalise_column_name, name_matches)] == ["text"]:
        return name_matches
    lengths = {name: _estimate_prose_length(table[name].str.strip()) for name in table.columns}
    longest = max(lengths.values(), default=0)
    names = [name for name in lengths if lengths[name] * _MIN_TEXT_LENGTH_RATIO > longest > 0]
    return [name for name in name_matches if name in names] or names or name_matches


def _estimate_prose_length(cells: pd.Series) -> float:
    if cells.str.fullmatch(_NUMBER_OR_DATE_PATTERN).all():
        return 0
    # Down-weight URLs and hashes, which are long but have no spaces or non-ASCII text.
    return cells.str.len().mean() * max(cells.str.contains(r"[^!-~]").mean(), 0.1)


def _is_categorical(column: pd.Series) -> bool:
    cells = column.str.strip().loc[lambda cells: cells != ""]
    return (
        2 <= cells.nunique() <= len(cells) / 2
        and 2 * len(cells) >= len(column)
        and cells.str.len().median() <= _MAX_LABEL_LENGTH
        and normalise_column_name(str(column.name)) not in get_conventional_names("id")
        and not cells.str.match(_DATE_PATTERN).all()
    )


def _is_nested(cells: pd.Series, labels: pd.Series) -> bool:
    """Return whether `cells` divide each label's rows into parts, as book titles do."""
    has_parts = 2 * labels.nunique() <= cells.nunique() <= len(labels) / 3
    return has_parts and labels.groupby(cells).nunique().max() == 1


def _can_be_id(cells: pd.Series) -> bool:
    key = normalise_column_name(str(cells.name))
    return key == "id" or (_is_key(cells) if key == "document" else cells.is_unique)


def _is_key(cells: pd.Series) -> bool:
    cells = cells.str.strip()
    return cells.is_unique and bool(cells.str.fullmatch(r"[!-~]{1,200}").all())


def _is_id_like(cells: pd.Series, is_first: bool) -> bool:
    """Return whether `cells` are unique codes that come first, increment or are named `*_id`."""
    has_suffix = re.search(r"((?i:[_ ]id|_idx)|Id|ID)$", str(cells.name))
    digits = cells.head(20).str.extract(r"(\d{1,15})\s*$", expand=False)
    is_sequential = len(digits) > 2 and (pd.to_numeric(digits).diff().iloc[1:] == 1).all()
    return bool(has_suffix or is_first or is_sequential) and _is_key(cells)
