"""Stamps: short strings that change with a file's contents, and need no read."""

from typing import Any

from author_id.utils.source_hashes import compute_digest

_VERSION_FIELDS = ("ETag", "etag", "md5Hash", "mtime", "LastModified", "last_modified", "created")


def format_file_stamp(info: dict[str, Any]) -> str:
    """Return the size and the ETag or modification time from fsspec's file `info`."""
    version = next((info[name] for name in _VERSION_FIELDS if info.get(name)), "")
    return f"{info.get('size')} {version}"


def compute_directory_stamp(listing: dict[str, dict[str, Any]]) -> str:
    """Return a digest of the stamps in `listing`, the result of `find(detail=True)`."""
    return compute_digest(sorted(map(format_file_stamp, listing.values())))
