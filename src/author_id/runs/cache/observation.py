"""Observe which source this process imports, and which files each module reads.

Importing this module installs an audit hook. Reads are recorded for the whole process, not for one
node, because code may keep a file's contents from its import or from an earlier call.
"""

import hashlib
import importlib
import os
import sys
import traceback
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from author_id.utils.source_hashes import (
    PACKAGE,
    clear_source_cache,
    compute_digest,
    is_library_path,
    loaded_sources,
)

# Hashing a larger file, such as word vectors, would cost more than recomputing its nodes.
MAX_HASHED_BYTES = 500_000_000

# By module path: the stamp of each file at the time when the module last read it.
_read_stamps: dict[str, dict[str, str]] = vars(sys).setdefault("author_id_read_stamps", {})
# By module path: a random token if the module was reloaded, or imported before the hook existed.
# Its state is then unknown, so only this process may reuse its results.
process_tokens: dict[str, str] = vars(sys).setdefault("author_id_process_tokens", {})

# These modules read files on behalf of their callers.
_READER_MODULES = tuple(f"{PACKAGE}.{name}." for name in ("io", "persistence", "utils"))
# What these read is code, compiled code, a font or a catalog dataset.
_IGNORED_MODULES = (
    *(f"{PACKAGE}.runs.", f"{PACKAGE}.cli.", f"{PACKAGE}.utils.jit."),
    *("importlib._bootstrap", "importlib.metadata.", "linecache.", "matplotlib.", "numba."),
)


def hash_read_files(module_path: str) -> dict[str, str]:
    """Return the hash of each file that a module has read, or `outdated` if it has changed."""
    return {
        path: hash_path(path) if get_stamp(path) in (stamp, "") else "outdated"
        for path, stamp in _read_stamps.get(module_path, {}).copy().items()
    }


def hash_path(path: str) -> str:
    """Return a hash of a file's contents or of a directory's names; empty for a missing path."""
    return _hash_path(Path(path).absolute(), get_stamp(path))


def get_stamp(path: str | Path) -> str:
    with suppress(OSError, ValueError):
        status = Path(path).stat()
        # Tools can reset mtime, but not ctime.
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return ""


@cache
def _hash_path(path: Path, stamp: str) -> str:
    with suppress(OSError):
        if path.is_dir():
            return compute_digest(sorted(each.name for each in path.iterdir()))
        if path.is_file() and path.stat().st_size <= MAX_HASHED_BYTES:
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    return stamp


def _observe_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "exec":
        code = arguments[0]
        if getattr(code, "co_name", None) == "<module>" and _is_source_path(code.co_filename):
            callers = [frame.f_code for frame, _ in traceback.walk_stack(sys._getframe())]
            _record_import(code.co_filename, importlib.reload.__code__ not in callers)
    elif event in {"open", "os.listdir", "os.scandir", "sqlite3.connect"}:
        is_write = event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_CREAT))
        if isinstance(arguments[0], str | bytes | os.PathLike):
            _record_access(os.fsdecode(arguments[0]), is_write, sys._getframe().f_back)


def _record_access(path: str, is_write: bool, frame: FrameType | None) -> None:
    if is_library_path(path) or path.startswith(("/dev/", "/proc/", "/sys/")):
        return
    if module_path := _find_reading_module(frame):
        stamps = _read_stamps.setdefault(module_path, {})
        if is_write:
            stamps.pop(path, None)
        else:
            stamps[path] = get_stamp(path)


def _is_source_path(path: str) -> bool:
    return path.endswith(".py") and not is_library_path(path)


def _record_import(path: str, is_state_known: bool) -> None:
    with suppress(OSError, ValueError):
        loaded_sources[path] = Path(path).read_bytes()
        clear_source_cache()
        if is_state_known:
            _read_stamps.pop(path, None)
            process_tokens.pop(path, None)
        else:
            process_tokens[path] = uuid.uuid4().hex


def _find_reading_module(frame: FrameType | None) -> str | None:
    """Return the path of the innermost module on the stack that is neither library nor reader."""
    module_path = None
    while frame:
        module, path = f"{frame.f_globals.get('__name__')}.", frame.f_code.co_filename
        if module.startswith(_IGNORED_MODULES):
            break
        if module.startswith(f"{PACKAGE}.datasets."):
            module_path = None
        elif path in loaded_sources and not module.startswith(_READER_MODULES):
            module_path = module_path or path
        frame = frame.f_back
    return module_path


def _start_observing() -> None:
    for name, module in sys.modules.copy().items():
        path = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(path, str) and _is_source_path(path) and path not in loaded_sources:
            _record_import(path, is_state_known=name.partition(".")[0] == PACKAGE)
    sys.addaudithook(_observe_event)


_start_observing()
