"""Input size limits. Each is well above realistic use; larger input is rejected immediately."""

from contextvars import ContextVar, Token

from author_id.errors import UserError

MAX_FILE_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_ARCHIVE_DEPTH = 3
MAX_LINES = 50_000_000
MAX_TEXT_CHARACTERS = 20_000_000
MAX_WORKBOOK_CHARACTERS = 250_000_000
# A parsed tree takes up to about 250 bytes for each tag or attribute.
MAX_MARKUP_BYTES, MAX_MARKUP_NODES = 100_000_000, 5_000_000
MAX_COLUMNS = 20_000
MAX_LABELS = 5_000

_unpacked_bytes_override: ContextVar[int | None] = ContextVar("max_unpacked_bytes", default=None)


class InputTooLargeError(UserError):
    """Raised when an input exceeds a size limit."""


def limit_unpacked_bytes(max_bytes: int) -> Token[int | None]:
    """Return a context manager that replaces `MAX_UNPACKED_BYTES` in the current thread or task."""
    return _unpacked_bytes_override.set(max_bytes)


def validate_unpacked_size(byte_count: int, display_path: str) -> None:
    if byte_count > (max_bytes := _unpacked_bytes_override.get() or MAX_UNPACKED_BYTES):
        raise make_size_error(f"The content of {display_path}", max_bytes)


def validate_count(count: int, max_count: int, unit: str, display_path: str) -> None:
    if count > max_count:
        raise InputTooLargeError(
            f"{display_path} is larger than the limit of {max_count:,} {unit}; split it or use a "
            "part of it."
        )


def make_length_error(subject: str) -> UserError:
    """Return the error for a text over `MAX_TEXT_CHARACTERS`; `subject` starts the message."""
    return InputTooLargeError(
        f"{subject} is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters for one "
        "text; split it."
    )


def make_size_error(subject: str, max_bytes: int) -> UserError:
    """Return the error for an input over `max_bytes`; `subject` starts the message."""
    limit = f"{max_bytes / 1e9:g} GB" if max_bytes >= 1e9 else f"{max_bytes / 1e6:g} MB"
    return InputTooLargeError(
        f"{subject} is larger than the limit of {limit}; split it or use a part of it."
    )
