"""The service's limits. This module has no slow imports."""

from dataclasses import dataclass

MAX_EXPLAINED_TEXTS = 10
BODY_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Limits:
    """The limits that the options of `author-id serve` set."""

    max_request_mb: int = 20
    max_texts: int = 10_000
    max_queue: int = 64
    shutdown_seconds: int = 10

    @property
    def max_request_bytes(self) -> int:
        """The limit on one body, and on the characters that its files unpack to."""
        return self.max_request_mb * 1_000_000

    @property
    def max_unpacked_bytes(self) -> int:
        """The limit on one unpacked file, which includes its markup."""
        return 5 * self.max_request_bytes

    @property
    def max_buffered_bytes(self) -> int:
        """The limit on the bodies of all requests in flight."""
        return 10 * self.max_request_bytes
