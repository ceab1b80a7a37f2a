"""Detect the id, text, label, group and fold columns by name, or else by content."""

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
    finder = _ColumnFinder(table, options, display_path)
    configured = {role: finder.find_configured(role) for role in ("id", "label", "group", "fold")}
    text = finder.find_configured_text()

    label = configured["label"] or finder.find_label_by_name(labelled)
    id_column = configured["id"] or finder.find_by_name("id", finder.can_be_id)
    # A test table has a fold or a group only if the training table has.
    is_training = labelled or options.trained_on is None
    fold = configured["fold"] or (finder.find_by_name("fold") if is_training else None)
    if not labelled:
        finder.find_configured("group_by")  # So that it is not detected as the text.
    text = text or [finder.find_text()]
    group = configured["group"]
    if is_training:
        group = group or finder.find_by_name("group", finder.has_repeated_values)
    if label is None and labelled:
        label = finder.find_label(fallback=None if configured["group"] else group)
        group = None if group == label else group
    id_column = id_column or finder.find_id()
    if labelled and label:
        group = group or finder.find_group(label)
    return Columns(
        id=id_column, text=text, label=label, group=group, fold=fold, headers=finder.headers
    )


def find_configured_column(
    table: pd.DataFrame, options: InputOptions, role: str, display_path: str
) -> str | None:
    return _ColumnFinder(table, options, display_path).find_configured(role)


def describe_columns(columns: Columns, display_path: str) -> str:
    text_source = " + ".join(map(repr, columns.text)) or f"the files in {columns.file!r}"
    parts = [f"text from {text_source}"]
    for role in ("label", "id", "group", "fold"):
        if name := getattr(columns, role):
            parts.append(f"{role} from {name!r}")
    numbering_note = "" if columns.id else "; rows are numbered from 1"
    return f"{display_path}: {', '.join(parts)}{numbering_note}."


class _ColumnFinder:
    """Assigns each column of a table to at most one role."""

    def __init__(self, table: pd.DataFrame, options: InputOptions, display_path: str) -> None:
        self.table, self.options, self.display_path = table, options, display_path
        self.all_columns = [str(name) for name in table.columns if name]
        self.headers = [
            name
            for name in self.all_columns
            if not is_generated_name(name) or (table[name] != "").any()
        ]
        self.unclaimed = list(self.headers)
        self.training_columns = options.trained_on or Columns()

    def find_configured(self, role: str) -> str | None:
        """Return the column that the options name for `role`, or else the one used in training."""
        if name := getattr(self.options, role):
            return self._claim_column(self._require_column(name, role))
        name = getattr(self.training_columns, role, None)
        return self._claim_column(self._match_training_header(name)) if name else None

    def find_configured_text(self) -> list[str]:
        # `--params` splits on commas, so several columns may come as "title+body".
        name_lists = [
            [name] if self._match_header(name) else name.split("+") for name in self.options.text
        ]
        names = [
            self._require_column(name, "text") for name_list in name_lists for name in name_list
        ]
        if not names:
            names = [
                header
                for name in self.training_columns.text
                if (header := self._match_training_header(name))
            ]
            if len(names) < len(self.training_columns.text) and self._match_header("text"):
                names = []
            elif 0 < len(names) < len(self.training_columns.text):
                raise UserError(
                    f"{self.display_path} lacks some of the text columns used in training; "
                    f"provide {format_names(self.training_columns.text)}, or one column "
                    "named 'text'."
                )
        for name in names:
            self._claim_column(name)
        return names

    def find_by_name(self, role: str, predicate: Callable[[str], bool] = bool) -> str | None:
        if getattr(self.options, role) is False:
            return None
        return self._claim_column(next(iter(self._match_conventional_names(role, predicate)), None))

    def find_label_by_name(self, labelled: bool) -> str | None:
        # A passthrough column from training, such as a category, is not the test label.
        passthrough_names = {*map(normalise_column_name, self.training_columns.headers)} - {
            normalise_column_name(self.training_columns.label or "")
        }
        names = self._match_conventional_names(
            "label", lambda name: normalise_column_name(name) not in passthrough_names
        )
        if len(names) > 1 and labelled:
            return self._claim_only_candidate("label", names)
        return self._claim_column(next(iter(names), None))

    def can_be_id(self, name: str) -> bool:
        key = normalise_column_name(name)
        return key == "id" or (
            self._is_key(name) if key == "document" else self.table[name].is_unique
        )

    def has_repeated_values(self, name: str) -> bool:
        return 1 < self.table[name].nunique() < len(self.table)

    def find_text(self) -> str:
        name_matches = self._match_conventional_names("text")
        if len(name_matches) == 1 and normalise_column_name(name_matches[0]) == "text":
            return self._claim_only_candidate("text", name_matches)
        lengths = {name: self._estimate_prose_length(name) for name in self.unclaimed}
        max_length = max(lengths.values(), default=0)
        long_columns = [
            name
            for name in self.unclaimed
            if lengths[name] * _MIN_TEXT_LENGTH_RATIO > max_length > 0
        ]
        candidates = (
            [name for name in name_matches if name in long_columns] or long_columns or name_matches
        )
        if not candidates and len(self.headers) == 1:
            candidates = self.unclaimed[:]
        return self._claim_only_candidate("text", candidates)

    def find_label(self, fallback: str | None) -> str:
        candidates = [name for name in self.unclaimed if self._is_categorical(name)]
        if not candidates and fallback and normalise_column_name(fallback) == "group":
            return fallback
        if not candidates and len(self.unclaimed) == 1:
            # In a small long-document corpus, every label may be unique.
            cells = self.table[self.unclaimed[0]]
            if cells.nunique() < len(cells) or not cells.str.contains(r"\d").all():
                candidates = self.unclaimed[:]
        return self._claim_only_candidate("label", candidates)

    def find_id(self) -> str | None:
        if self.options.id is False:
            # Duplicate training ids do not invalidate unique test ids, which a submission needs.
            names = self._match_conventional_names("id", self._is_key)
            return self._claim_column(names[0]) if names and self.training_columns.headers else None
        training_headers = {*map(normalise_column_name, self.training_columns.headers)}
        for name in self.unclaimed:
            if normalise_column_name(name) in training_headers and not is_generated_name(name):
                continue
            has_id_suffix = name.lower().endswith(("_id", " id", "_idx")) or name.endswith(
                ("Id", "ID")
            )
            is_candidate = has_id_suffix or name == self.headers[0] or self._is_sequential(name)
            if is_candidate and self._is_key(name):
                return self._claim_column(name)
        return None

    def find_group(self, label: str) -> str | None:
        """Return the only column whose values are nested within `label`, such as a book title."""
        if self.options.group is False:
            return None
        labels = self.table[label].str.strip().str.lower()
        nested_columns = []
        for name in self.unclaimed:
            value_count = self.table[name].nunique()
            if 2 * labels.nunique() <= value_count <= len(labels) / 3:
                pairs = pd.DataFrame({"label": labels, "value": self.table[name]})
                if len(pairs.drop_duplicates()) == value_count:
                    nested_columns.append(name)
        return self._claim_column(nested_columns[0]) if len(nested_columns) == 1 else None

    def _match_conventional_names(
        self, role: str, predicate: Callable[[str], bool] = bool
    ) -> list[str]:
        candidates = select_headers(self.unclaimed, [get_conventional_names(role)])
        return select_headers([*filter(predicate, candidates)], CONVENTIONAL_NAMES[role])

    def _claim_column(self, name: str | None) -> str | None:
        if name in self.unclaimed:
            self.unclaimed.remove(name)
        return name

    def _match_header(self, name: str) -> str | None:
        matches = (
            header
            for header in self.headers
            if normalise_column_name(header) == normalise_column_name(name)
        )
        return name if name in self.headers else next(matches, None)

    def _match_training_header(self, name: str) -> str | None:
        # A generated name identifies the same column only if all headers are equal.
        if is_generated_name(name) and self.headers != self.training_columns.headers:
            return None
        return self._match_header(name)

    def _require_column(self, name: str, role: str) -> str:
        if header := self._match_header(name):
            return header
        if name.isdecimal() and 1 <= int(name) <= len(self.all_columns):
            return self.all_columns[int(name) - 1]
        raise UserError(
            f"{self.display_path} has no column {name!r}; set input.{role} to one of "
            f"{format_names(self.headers)}."
        )

    def _estimate_prose_length(self, name: str) -> float:
        cells = self.table[name].str.strip()
        if cells.str.fullmatch(_NUMBER_OR_DATE_PATTERN).all():
            return 0
        # Down-weight URLs and hashes, which are long but have no spaces or non-ASCII text.
        return cells.str.len().mean() * max(cells.str.contains(r"[^!-~]").mean(), 0.1)

    def _is_categorical(self, name: str) -> bool:
        cells = self.table[name].str.strip()
        cells = cells[cells != ""]
        return (
            2 <= cells.nunique() <= len(cells) / 2
            and 2 * len(cells) >= len(self.table)
            and cells.str.len().median() <= _MAX_LABEL_LENGTH
            and normalise_column_name(name) not in get_conventional_names("id")
            and not cells.str.match(_DATE_PATTERN).all()
        )

    def _is_key(self, name: str) -> bool:
        cells = self.table[name].str.strip()
        return cells.is_unique and bool(cells.str.fullmatch(r"[!-~]{1,200}").all())

    def _is_sequential(self, name: str) -> bool:
        """Return whether the column increments by one, as in 1, 2, 3 or a-007, a-008, a-009."""
        digits = self.table[name].head(20).str.extract(r"(\d{1,15})\s*$", expand=False)
        return len(digits) > 2 and bool((pd.to_numeric(digits).diff().iloc[1:] == 1).all())

    def _claim_only_candidate(self, role: str, names: list[str]) -> str:
        if not names:
            raise UserError(
                f"No {role} column was found in {self.display_path}, which has "
                f"{format_names(self.headers)}; add one, or name it with input.{role}."
            )
        if len(names) > 1:
            join_hint = f", or several as {'+'.join(names[:2])}" if role == "text" else ""
            raise UserError(
                f"In {self.display_path}, the {role} could be any of the columns "
                f"{format_names(names)}; name one with input.{role}{join_hint}."
            )
        self._claim_column(names[0])
        return names[0]
