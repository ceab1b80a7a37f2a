"""Hash source code together with the modules that it imports. Libraries are left out."""

import ast
import hashlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from itertools import accumulate
from pathlib import Path
from typing import Any

PACKAGE = "author_id"
PACKAGE_DIRECTORY = Path(__file__).parents[1]

# The source of each path at the time of its import, where that was observed. A process keeps
# running that code after an edit. It is kept in `sys`, since `%reload_kedro` imports this again.
loaded_sources: dict[str, bytes] = vars(sys).setdefault("author_id_loaded_sources", {})

_LIBRARY_PATH = re.compile(
    rf"(?!{re.escape(f'{PACKAGE_DIRECTORY}{os.sep}')})"
    rf"(<|{re.escape(f'{Path(os.__file__).parent}{os.sep}')}|.*-packages[/\\])"
)
_IMPORT = re.compile(r"\n *(?:from ([\w.]+) )?import (\([^)]*|.*)")
# A table of lazily imported functions names them in this form.
_LAZY_IMPORT = re.compile(rf"\"({PACKAGE}\.[\w.]+):\w+\"")


def compute_digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


def hash_user_code(definition: Any) -> dict[str, str]:
    """Return digests, by module, of a function or class and its imports from outside the package.

    Comments, formatting and unrelated functions in its own module do not count. The result is
    empty for code from a library or a notebook.
    """
    clear_source_cache()
    name = definition.__qualname__.partition(".")[0]
    return collect_source_hashes(definition.__module__, name, with_package=False)


@cache
def collect_source_hashes(
    module: str, name: str | None = None, with_package: bool = True
) -> dict[str, str]:
    """Return the digest of `module` and of each module that it imports, transitively.

    With `name`, the entry `module:name` covers only what that definition can reach in `module`.
    """
    digest, pending = _hash_module(module, name)
    hashes, visited = {f"{module}:{name}" if name else module: digest}, set[str]()
    while pending := pending - visited:
        visited |= pending
        modules = {
            each: _hash_module(each)
            for each in pending
            if with_package or each.partition(".")[0] != PACKAGE
        }
        hashes |= {each: digest for each, (digest, _) in modules.items()}
        pending = frozenset().union(*(imports for _, imports in modules.values()))
    return {each: digest for each, digest in sorted(hashes.items()) if digest}


def clear_source_cache() -> None:
    """Make the next hashes reflect the current files and `sys.path`."""
    for function in (collect_source_hashes, _hash_module, _locate_module):
        function.cache_clear()


def is_library_path(path: str) -> bool:
    return _LIBRARY_PATH.match(path) is not None


def find_source_path(module: str) -> str | None:
    """Return the file of `module` without importing it; None for a library or a missing module."""
    return _locate_module(module)[0]


@cache
def _locate_module(module: str) -> tuple[str | None, list[str]]:
    """Return the file of `module`, and its search path if it is a package."""
    path, directories = None, None
    parent, _, name = module.rpartition(".")
    if imported := sys.modules.get(module):
        path, directories = vars(imported).get("__file__"), vars(imported).get("__path__")
    elif name and (
        spec := PathFinder.find_spec(name, _locate_module(parent)[1]) if parent else find_spec(name)
    ):
        path = spec.origin if spec.has_location else None
        directories = spec.submodule_search_locations
    if path and (is_library_path(path) or not Path(path).is_file()):
        return None, []
    return path, list(directories or ())


@cache
def _hash_module(module: str, name: str | None = None) -> tuple[str, frozenset[str]]:
    """Return the digest of `module` (empty if it has no source), and the modules it imports."""
    path, directories = _locate_module(module)
    if path is None:
        return "", frozenset()
    parent = module.rpartition(".")[0]
    source = loaded_sources[path] if path in loaded_sources else Path(path).read_bytes()
    digest, imports = _scan_source(source, module if directories else parent, name)
    if parent.partition(".")[0] != PACKAGE:
        imports = imports | {parent}
    return digest, frozenset(filter(find_source_path, imports))


@cache
def _scan_source(source: bytes, package: str, name: str | None) -> tuple[str, set[str]]:
    text = source.decode("latin-1")
    # Parsing all of the package's modules would take longer than many nodes.
    if name or package.partition(".")[0] != PACKAGE:
        with suppress(SyntaxError, ValueError):
            text = _normalise_source(source, name)
    imports = {*_iter_imports(f"\n{text}", package), *_LAZY_IMPORT.findall(text)}
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32], imports


def _normalise_source(source: bytes, name: str | None) -> str:
    """Return `source` without comments, and without plain functions that `name` cannot reach."""
    texts = {statement: ast.unparse(statement) for statement in ast.parse(source).body}
    unreached = {
        statement: statement.name
        for statement in texts
        if isinstance(statement, ast.FunctionDef) and not statement.decorator_list
    }
    while True:
        text = "\n".join(texts[statement] for statement in texts if statement not in unreached)
        words = {name, *re.findall(r"\w+", text)}
        # These reach a function without naming it.
        if name is None or words & {"globals", "eval", "modules", "__getattr__"}:
            words.update(unreached.values())
        if words.isdisjoint(unreached.values()):
            return text
        unreached = {statement: each for statement, each in unreached.items() if each not in words}


def _iter_imports(text: str, package: str) -> Iterator[str]:
    """Yield every name that the import statements in `text` may load as a module."""
    for parent, names in _IMPORT.findall(text):
        for name in re.findall(r"[\w.]+|\*", names):
            with suppress(ImportError):
                module = resolve_name(parent, package) + f".{name}" if parent else name
                prefixes = [*accumulate(module.split("."), "{}.{}".format)]
                # The package's own `__init__` files would connect unrelated modules.
                yield from prefixes[-2:] if prefixes[0] == PACKAGE else prefixes
