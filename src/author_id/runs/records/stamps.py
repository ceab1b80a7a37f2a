"""Stamps: short strings that change with a file's contents, and need no read."""

from typing import Any

from author_id.utils.source_hashes import compute_digest

_VERSION_FIELDS = ("ETag", "etag", "md5Hash", "mtime", "LastModified", "last_modified", "created")


def list_files(filesystem: Any, path: str) -> dict[str, dict[str, Any]]:
    """Return fsspec's info for the file `path` under "", or by name for a directory's files."""
    filesystem.invalidate_cache()
    if (info := filesystem.info(path))["type"] != "directory":
        return {"": info}
    prefix = f"{filesystem._strip_protocol(path)}/"
    listing = filesystem.find(path, detail=True)
    return {name.removeprefix(prefix): info for name, info in listing.items()}


def format_file_stamp(info: dict[str, Any]) -> str:
    """Return the size and the ETag or modification time from fsspec's file `info`."""
    version = next((info[name] for name in _VERSION_FIELDS if info.get(name)), "")
    return f"{info.get('size')} {version}"


def compute_stamp(listing: dict[str, dict[str, Any]]) -> str:
    """Return the stamp of the file or directory whose `listing` is from `list_files`."""
    if "" in listing:
        return format_file_stamp(listing[""])
    return compute_digest(sorted(map(format_file_stamp, listing.values())))
