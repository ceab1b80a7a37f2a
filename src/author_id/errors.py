"""`UserError`, which is reported without a traceback, and helpers for its messages."""

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

from author_id.utils.redaction import redact_parameters, redact_text


class UserError(ValueError):
    """Invalid input or configuration. The message states the problem, the value and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(redact_text(message))


def format_names(names: Iterable[object], max_count: int = 12) -> str:
    """Quote and join the first `max_count` of `names`, and append the count of the others."""
    quoted = [repr(str(name)) for name in names]
    suffix = f" and {len(quoted) - max_count:,} more" if len(quoted) > max_count else ""
    return ", ".join(quoted[:max_count]) + suffix


def make_parameter_error(problem: Mapping[str, Any], *section: str) -> UserError:
    """Return one of pydantic's `errors()` as an error about a parameter, or a key of `section`."""
    name = ".".join(map(str, [*section, *problem["loc"][: 1 if section else None]]))
    reason = problem["msg"].removeprefix("Value error, ")
    # A shortened URL would no longer be recognised, so it is redacted first.
    value = reprlib.repr(redact_parameters(problem["input"]))
    return UserError(f"The parameter `{name}` is invalid: {reason} (got {value}).")


def find_user_error(error: BaseException | None) -> UserError | None:
    """Return the first `UserError` in the causes of `error`; Kedro wraps dataset exceptions.

    A `MemoryError` is converted to one.
    """
    while error is not None and not isinstance(error, UserError):
        if isinstance(error, MemoryError):
            return UserError("Ran out of memory; use fewer texts or labels, or allow more memory.")
        error = error.__cause__
    return error


def format_error(error: BaseException) -> str:
    """Return the message of `error` as one redacted line without a final full stop."""
    return " ".join(redact_text(str(error)).split()).rstrip(".")
