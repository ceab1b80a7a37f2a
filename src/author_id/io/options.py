"""The `input` parameters, which override the automatic detection of file format and columns."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from author_id.errors import UserError, format_names, make_parameter_error
from author_id.io.tables.column_names import get_conventional_names, normalise_column_name

type LabelMode = Literal["required", "optional", "ignored"]

_INTERNAL_OPTIONS = ("trained_on", "with_sources")


class Columns(BaseModel):
    """The header of the column that has each role in a table."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    id: str | None = None
    text: list[str] = []
    file: str | None = None  # In a manifest, this replaces `text`.
    label: str | None = None
    group: str | None = None
    fold: str | None = None
    headers: list[str] = []


class InputOptions(BaseModel):
    """Reading options. A column is a header or a one-based position; False disables detection."""

    # `--params` turns "input.label=2" into a number.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    id: str | Literal[False] | None = None
    text: list[str] = []
    file: str | Literal[False] | None = None
    label: str | None = None
    group: str | Literal[False] | None = None
    fold: str | Literal[False] | None = None
    group_by: str | None = None
    threshold: float | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    lines: bool | None = None
    label_pattern: str | None = None
    learn_unknown: bool | None = None
    sheet: str | None = None
    test_sheet: str | None = None
    where_to_get: str | None = None
    # The training table's columns. Unlike the columns above, these may be missing from a file.
    trained_on: Columns | None = None
    # Whether documents get the `source` and `sha256` of their file, for a verification report.
    with_sources: bool = Field(default=False, exclude=True)

    @classmethod
    def from_parameters(cls, parameters: InputOptions | Mapping[str, Any] | None) -> InputOptions:
        """Validate `parameters`; raise `UserError` for the first invalid option."""
        try:
            return cls.model_validate(parameters or {})
        except ValidationError as error:
            if (problem := error.errors()[0])["type"] != "extra_forbidden":
                raise make_parameter_error(problem, "input") from None
        keys = format_names((key for key in cls.model_fields if key not in _INTERNAL_OPTIONS), 20)
        raise UserError(f"There is no option input.{problem['loc'][0]}; the options are {keys}.")

    def derive_test_options(self, trained_on: Columns | None) -> Self:
        """Return the options for the test input, for a training table with columns `trained_on`."""
        changes: dict[str, Any] = {"sheet": self.test_sheet, "where_to_get": None}
        if trained_on:
            changes |= {"text": [], "label": None, "group": None, "fold": None}
            changes |= {"id": False if self.id is False else None, "trained_on": trained_on}
        return self.model_copy(update=changes)

    def get_expected_names(self, *roles: str) -> set[str]:
        """Return the normalised headers that are configured, trained on, or usual for `roles`."""
        names = [self.id, *self.text, self.file, self.label, self.group, self.fold, self.group_by]
        headers = [name for name in names if name and not name.isdigit()]
        headers += self.trained_on.headers if self.trained_on else []
        return {*map(normalise_column_name, headers)} | get_conventional_names(*roles)

    @field_validator("text", mode="before")
    @classmethod
    def _convert_to_list(cls, value: Any) -> Any:
        return [] if value is None else value if isinstance(value, list | tuple) else [value]

    @field_validator("encoding")
    @classmethod
    def _validate_encoding(cls, value: str | None) -> str | None:
        try:
            "".encode("utf-8" if value is None else value)
        except LookupError:
            raise ValueError("use a name such as utf-8, cp1252 or shift_jis") from None
        return value

    @field_validator("label_pattern")
    @classmethod
    def _validate_label_pattern(cls, value: str | None) -> str | None:
        with suppress(re.error):
            if value is None or re.compile(value).groups == 1:
                return value
        raise ValueError("use a regular expression with one group, such as ^([^_]+)")

    @field_validator("separator")
    @classmethod
    def _validate_separator(cls, value: str | None) -> str | None:
        aliases = {"comma": ",", "tab": "\t", "\\t": "\t", "semicolon": ";", "pipe": "|"}
        value = value and aliases.get(value.lower(), value)
        if value is not None and (len(value) != 1 or value in '"\r\n'):
            raise ValueError("use one character, or comma, tab, semicolon or pipe")
        return value
