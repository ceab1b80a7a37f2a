"""The version of the code that a node or a model runs."""

import hashlib
import io
import pickle
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from author_id.runs.cache.observation import hash_path, hash_read_files, process_tokens
from author_id.runs.pipeline_specs import PIPELINE_SPECS
from author_id.utils.source_hashes import (
    PACKAGE,
    PACKAGE_DIRECTORY,
    collect_source_hashes,
    compute_digest,
    find_source_path,
    loaded_sources,
)

# A module, and the name of a function or class in it.
type Definition = tuple[str, str]

_DYNAMIC_IMPORT = re.compile(rb"importlib|__import__|resolve_name|load_obj")


@dataclass(frozen=True)
class CodeVersion:
    """The `hashes` of the modules that `definitions` can reach, when the run was planned."""

    definitions: frozenset[Definition]
    hashes: dict[str, str]

    @classmethod
    def from_definitions(cls, definitions: Iterable[Definition]) -> Self:
        hashes: dict[str, str] = {}
        for module, name in (definitions := frozenset(definitions)):
            hashes |= collect_source_hashes(module, name if _is_hand_written(module) else None)
        return cls(definitions, hashes)

    @property
    def has_source(self) -> bool:
        """False for a definition in a notebook, whose module has no file."""
        return all(find_source_path(each) for each, _ in self.definitions if each == "__main__")

    def compute_digest(self) -> str:
        # The paths count, because a copy of the project reads its own templates and lexicons.
        paths = sorted(_find_paths(self.hashes))
        tokens = [process_tokens[path] for path in paths if path in process_tokens]
        return compute_digest(sorted(self.hashes.items()), paths, tokens)

    def find_changed_module(self) -> str | None:
        """Return a module of which this process has other source than `hashes` describes."""
        current_hashes = self.from_definitions(self.definitions).hashes
        for name, digest in self.hashes.items():
            # A worker has a main module of its own.
            if current_hashes.get(name, digest) != digest and not name.startswith("__main__"):
                return name.partition(":")[0]
        return None

    def hash_observed_files(self) -> dict[str, str]:
        """Return the hashes of the files that the code has read, and of its late imports."""
        current_hashes = self.from_definitions(self.definitions).hashes
        # A module that is imported after a change to `sys.path` cannot be found in advance.
        late_paths = _find_paths(current_hashes.keys() - self.hashes.keys())
        user_paths = _find_paths(filter(_is_hand_written, current_hashes))
        if any(_DYNAMIC_IMPORT.search(loaded_sources.get(path, b"")) for path in user_paths):
            paths = filter(hash_path, loaded_sources.copy())
            late_paths |= {path for path in paths if not path.startswith(str(PACKAGE_DIRECTORY))}
        files = {
            path: hashlib.sha256(loaded_sources[path]).hexdigest()
            for path in late_paths & loaded_sources.keys()
        }
        for path in _find_paths(current_hashes) | late_paths:
            files |= hash_read_files(path)
        return files


def _is_hand_written(module: str) -> bool:
    """Return whether `module` is where users put code. An edit to one function counts alone."""
    match module.partition(":")[0].split("."):
        case [package, "pipelines", name, *_] if package == PACKAGE:
            return name not in PIPELINE_SPECS
    return not module.startswith(f"{PACKAGE}.")


def _find_paths(names: Iterable[str]) -> set[str]:
    return set(filter(None, (find_source_path(name.partition(":")[0]) for name in names)))


def get_definition(value: Any) -> Definition:
    return getattr(value, "__module__", None) or "builtins", value.__qualname__.partition(".")[0]


def find_definitions(value: Any) -> set[Definition]:
    """Return the functions and classes in `value`, such as a partial function or a model."""
    definitions = set()

    class Collector(pickle.Pickler):
        def reducer_override(self, item: Any) -> Any:
            if not (callable(item) and hasattr(item, "__qualname__")):
                return NotImplemented
            definitions.add(get_definition(item))
            # A placeholder avoids the error for a lambda; a method's instance is still visited.
            return NotImplemented if item is int or hasattr(item, "__self__") else (int, ())

    Collector(io.BytesIO(), protocol=5, buffer_callback=lambda _: None).dump(value)
    return definitions


@cache
def hash_package() -> str:
    """Hash all of this package's modules and templates, as they are on the first call."""
    paths = [*PACKAGE_DIRECTORY.rglob("*.py"), *PACKAGE_DIRECTORY.rglob("templates/*.*")]
    return compute_digest([hashlib.sha256(path.read_bytes()).digest() for path in sorted(paths)])


def list_library_versions() -> dict[str, str]:
    """Return the versions of Python and of each distribution, 20 times as fast as importlib."""
    versions = {"python": sys.version.split()[0]}
    for directory in sys.path:
        for path in sorted(Path(directory).glob("*.dist-info")):
            name, _, version = path.stem.partition("-")
            # `pip install .` can change the files and keep the version.
            if (path / "direct_url.json").exists():
                version += f"+{hash_path(str(path / 'RECORD'))[:8]}"
            versions.setdefault(re.sub(r"[-_.]+", "_", name).lower(), version)
    return versions
