"""Hash the code that a node can reach: definitions, their data files and library versions."""

import hashlib
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from author_id.runs.cache.libraries import InstalledLibraries
from author_id.runs.cache.module_index import (
    ALL_NAMES,
    Reference,
    parse_definitions,
    select_definitions,
)

PACKAGE = __name__.partition(".")[0]

# Starting with a literal, followed by lookbehinds, lets `re` use its fast literal search.
_DYNAMIC_IMPORT = re.compile(
    r"\((?:(?<=\bimport_module\()|(?<=\b__import__\()|(?<=\bresolve_name\()"
    r"|(?<=\b(?:load_obj|run_path)\()|(?<=(?<![\w.])(?:eval|exec)\())"
)
_PACKAGE_PATH = re.compile(rf"[\"']({PACKAGE}(?:\.\w+)+)[.:](\w+)[\"']")
_DATA_FILE_ACCESS = re.compile(r"__file__|PackageLoader|importlib\.resources|resources\.files")
_QUOTED_DIRECTORY = re.compile(r"[\"'](\w[\w-]*)[/\"']")
# These modules name or import the classes of specs and saved models, which a key covers itself.
_CLASS_LOADERS = tuple(
    f"{PACKAGE}.{name}"
    for name in ("graph.specs", "graph.plan", "persistence.allowlist", "persistence.registry")
)
# These import only paths that they spell out, which `_PACKAGE_PATH` finds.
_TABLE_LOADERS = (f"{PACKAGE}.io.extraction",)
_MAX_HASHED_BYTES = 10_000_000


def compute_digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


def hash_package() -> str:
    """Hash all of this package's modules and templates."""
    root = Path(__file__).parents[2]
    paths = sorted(path for pattern in ("*.py", "templates/*.*") for path in root.rglob(pattern))
    return compute_digest([_hash_file(path) for path in paths if path.is_file()])


@dataclass(frozen=True)
class CodeFingerprint:
    digest: str
    is_complete: bool
    """False if the code has no source, imports dynamically, or was edited after its import."""
    files: frozenset[Path]


@dataclass(frozen=True)
class _Location:
    file: Path | None
    directories: list[str]
    """The search path of a package; empty for a plain module."""


@dataclass(frozen=True)
class _ModuleUse:
    """The part of one module that a set of names reaches."""

    fingerprint: CodeFingerprint
    references: list[Reference]


class CodeHasher:
    """Follows imports in source files without executing them. Create one for each run."""

    def __init__(self) -> None:
        self.libraries = InstalledLibraries()
        self.start_time = time.time_ns()
        self.get_fingerprint = cache(self._compute_fingerprint)
        self._locate = cache(self._locate_module)
        self._get_library = cache(self._describe_library)
        self._get_use = cache(self._analyse_use)
        self._read_source = cache(Path.read_bytes)

    def _compute_fingerprint(self, roots: frozenset[Reference]) -> CodeFingerprint:
        names: dict[str, set[str]] = defaultdict(set)
        uses: dict[str, _ModuleUse] = {}
        versions = {"python": self.libraries.versions["python"]}
        pending, visited = set(roots), set[Reference]()
        while pending:
            visited |= pending
            changed_modules = set()
            for reference in pending:
                if (library := self._get_library(reference.module.partition(".")[0])) is not None:
                    versions |= library
                    continue
                for module, name in self._expand_reference(reference):
                    names[module].update([name] if name else [])
                    changed_modules.add(module)
            uses |= {
                module: self._get_use(module, frozenset(names[module]))
                for module in changed_modules
            }
            pending = {each for module in changed_modules for each in uses[module].references}
            pending -= visited
        parts = {module: use.fingerprint for module, use in sorted(uses.items())}
        return CodeFingerprint(
            compute_digest(
                [(module, part.digest) for module, part in parts.items() if part.digest],
                sorted(versions.items()),
            ),
            all(part.is_complete for part in parts.values()),
            frozenset().union(*(part.files for part in parts.values())),
        )

    def _expand_reference(self, reference: Reference) -> Iterator[tuple[str, str | None]]:
        """Yield (module, name) for the reference, and for the packages that its import runs."""
        parts = reference.module.split(".")
        for length in range(1, len(parts)):
            yield ".".join(parts[:length]), None
        yield reference.module, reference.name
        if self._locate(submodule := f"{reference.module}.{reference.name}"):
            yield submodule, ALL_NAMES

    def _describe_library(self, package: str) -> dict[str, str] | None:
        """Return the versions that identify `package`, or None if its source must be read."""
        if package in sys.stdlib_module_names:
            return {}
        location = self._locate(package)
        if package == PACKAGE or location is None:
            return None
        path = Path(location.directories[0]) if location.directories else location.file
        return self.libraries.describe_library(path) if path else None

    def _locate_module(self, module: str) -> _Location | None:
        if (imported := sys.modules.get(module)) is not None:
            file, directories = vars(imported).get("__file__"), vars(imported).get("__path__")
            return _Location(Path(file) if file else None, list(directories or ()))
        parent, _, name = module.rpartition(".")
        spec = None
        with suppress(ImportError, ValueError):
            if not parent:
                spec = find_spec(module)
            elif (location := self._locate(parent)) and location.directories:
                spec = PathFinder.find_spec(name, location.directories)
        if spec is None:
            return None
        file = Path(spec.origin) if spec.origin and spec.has_location else None
        return _Location(file, list(spec.submodule_search_locations or ()))

    def _analyse_use(self, module: str, names: frozenset[str]) -> _ModuleUse:
        location = self._locate(module)
        if location is None or location.file is None or not location.file.is_file():
            # A missing module fails its import. A class from a notebook has a module but no file.
            is_complete = location is None or bool(location.directories) or not names
            return _ModuleUse(CodeFingerprint("", is_complete, frozenset()), [])
        file = location.file
        package = module if location.directories else module.rpartition(".")[0]
        try:
            all_definitions = parse_definitions(self._read_source(file), package)
        except SyntaxError, ValueError, ImportError:
            # A compiled extension, or a file whose import will fail.
            return _ModuleUse(CodeFingerprint(_hash_file(file), True, frozenset([file])), [])
        if names and any(each.bound_name == "__getattr__" for each in all_definitions):
            is_submodule = [self._locate(f"{module}.{name}") for name in names]
            names = names if all(is_submodule) else names | {"__getattr__"}
        definitions = select_definitions(all_definitions, set(names))
        source = "\n".join(filter(None, (definition.source for definition in definitions)))
        references = [each for definition in definitions for each in definition.references]
        is_loader = module in _CLASS_LOADERS
        if not is_loader:
            references += [Reference(*match) for match in _PACKAGE_PATH.findall(source)]
        is_static = is_loader or module in _TABLE_LOADERS or not _DYNAMIC_IMPORT.search(source)
        data_files = _list_data_files(file, source) if _DATA_FILE_ACCESS.search(source) else []
        import_time = _IMPORT_CLOCK.get_import_time(module)
        is_current = not any(was_modified_since(path, import_time) for path in (file, *data_files))
        data_hashes = [(path.name, _hash_file(path)) for path in data_files]
        fingerprint = CodeFingerprint(
            compute_digest(source, data_hashes) if source else "",
            is_current and is_static,
            frozenset([file, *data_files]),
        )
        return _ModuleUse(fingerprint, references)


def was_modified_since(path: Path, time_ns: int) -> bool:
    with suppress(FileNotFoundError):
        status = path.stat()
        # An unpacked archive can have times in the future.
        return any(
            time_ns < each <= time.time_ns() for each in (status.st_mtime_ns, status.st_ctime_ns)
        )
    return True


def _list_data_files(module_file: Path, source: str) -> list[Path]:
    """Return the other files beside a module, in `templates`, and in directories that it names."""
    directory = module_file.parent
    paths: list[Path] = [*directory.iterdir()]
    for name in {"templates", *_QUOTED_DIRECTORY.findall(source)} & {path.name for path in paths}:
        paths += (directory / name).rglob("*")
    return sorted(filter(_is_data_file, paths))


def _is_data_file(path: Path) -> bool:
    is_generated = path.name.startswith(".") or "__pycache__" in path.parts
    return path.suffix != ".py" and not is_generated and path.is_file()


def _hash_file(path: Path) -> str:
    status = path.stat()
    if status.st_size > _MAX_HASHED_BYTES:
        return f"{status.st_size} {status.st_mtime_ns}"
    return hashlib.sha256(path.read_bytes()).hexdigest()


class _ImportClock:
    """An import finder that finds nothing, and records when each module is imported.

    A process keeps running the old code of a file that is edited after its import.
    """

    def __init__(self) -> None:
        self._times = dict.fromkeys([*sys.modules], time.time_ns())

    def find_spec(self, name: str, path: Iterable[str] | None, target: Any = None) -> None:
        # After a reload, other modules may still hold the old definitions.
        if name not in sys.modules:
            self._times[name] = time.time_ns()

    def get_import_time(self, module: str) -> int:
        """Return the time of the import in nanoseconds, or now if it is still to come."""
        now = time.time_ns()
        return self._times.setdefault(module, now) if module in sys.modules else now


def _install_import_clock() -> Any:
    # `%reload_kedro` imports this module again, but not the user's modules outside the package.
    for finder in sys.meta_path:
        if type(finder).__module__ == __name__:
            return finder
    sys.meta_path.insert(0, clock := _ImportClock())
    return clock


_IMPORT_CLOCK = _install_import_clock()
