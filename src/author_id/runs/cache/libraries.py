"""The installed distributions, read from their metadata directories without importing them."""

import hashlib
import os
import re
import site
import sys
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

_REQUIREMENT = re.compile(rb"^Requires-Dist: ([\w.-]+)(?!.*extra ==)", re.MULTILINE)
_TOP_LEVEL_NAME = re.compile(rb"\n(\w+)[/.]")
# These are declared as optional, but are used whenever they are installed.
_IMPLICIT_REQUIREMENTS = {"pandas": ["pyarrow"], "kedro_datasets": ["pandas"]}


class InstalledLibraries:
    """A listing of the distributions. `importlib.metadata` takes about 20 times as long."""

    def __init__(self) -> None:
        search_path = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        # A `.pth` file can add another environment, whose source would take minutes to hash.
        linked_path = [directory for directory in sys.path if directory.endswith("-packages")]
        directories = *search_path, *site.getsitepackages(), site.getusersitepackages()
        self._metadata: dict[str, Path] = {}
        for directory in dict.fromkeys([*directories, *linked_path]):
            for path in sorted(Path(directory).glob("*-info")):
                self._metadata.setdefault(_normalise_name(path.stem.partition("-")[0]), path)
        self.describe_library = cache(self._describe_library)

    @cached_property
    def versions(self) -> dict[str, str]:
        """The version of Python and of each distribution, by name."""
        versions = {name: path.stem.partition("-")[2] for name, path in self._metadata.items()}
        return {"python": sys.version.split()[0], **versions}

    def _describe_library(self, location: Path) -> dict[str, str] | None:
        """Return the versions of the library at `location` and of its requirements, or None."""
        import_name = location.name.partition(".")[0]
        installed_here = [
            name for name, path in self._metadata.items() if path.parent == location.parent
        ]
        names = [name for name in installed_here if name == import_name.lower()] or [
            name
            for name in installed_here
            if import_name.encode() in self._top_level_names.get(name, ())
        ]
        # A project's own metadata can lie beside its source, which is edited in place.
        if not names or not location.parent.name.endswith("-packages"):
            return None
        for name in names:
            requirements = _read_requirements(self._metadata[name])
            for requirement in (*requirements, *_IMPLICIT_REQUIREMENTS.get(name, ())):
                if requirement in self._metadata and requirement not in names:
                    names.append(requirement)
        return {name: self._describe_version(name) for name in names}

    def _describe_version(self, name: str) -> str:
        path = self._metadata[name]
        if not (path / "direct_url.json").exists():
            return self.versions[name]
        # `pip install .` can change the files and keep the version.
        return hashlib.sha256(_read_file(path / "RECORD")).hexdigest()

    @cached_property
    def _top_level_names(self) -> dict[str, set[bytes]]:
        return {
            name: set(_TOP_LEVEL_NAME.findall(b"\n" + _read_file(path / "RECORD")))
            for name, path in self._metadata.items()
        }


@cache
def _read_requirements(metadata_directory: Path) -> list[str]:
    headers = _read_file(metadata_directory / "METADATA").partition(b"\n\n")[0]
    return [_normalise_name(name.decode()) for name in _REQUIREMENT.findall(headers)]


def _read_file(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes()
    return b""


def _normalise_name(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
