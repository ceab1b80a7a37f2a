"""Hash a module's source together with the sources of the package modules that it imports."""

import hashlib
import re
from functools import cache
from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^\s*(?:from|import) author_id([\w.]*)(?: import (\([^)]*|.*))?", re.M)


def hash_with_imports(path: Path) -> str:
    """Return a digest that changes when `path` or any package module that it can reach does."""
    reachable = [path]
    for source_path in reachable:
        reachable += [each for each in _scan_source(source_path)[1] if each not in reachable]
    return hashlib.sha256(b"".join(_scan_source(each)[0] for each in reachable)).hexdigest()[:16]


@cache
def _scan_source(path: Path) -> tuple[bytes, list[Path]]:
    """Return the SHA-256 of the file at `path`, and the package files that it imports."""
    source = path.read_bytes()
    candidates = []
    for module_name, imported_names in _IMPORT.findall(source):
        module = _PACKAGE_DIRECTORY.joinpath(*module_name.decode().split("."))
        # In `from package import name`, each name may itself be a module.
        submodules = [module / name for name in re.findall(r"\w+", imported_names.decode())]
        candidates += [each.with_suffix(".py") for each in (module, *submodules)]
    return hashlib.sha256(source).digest(), [*filter(Path.is_file, dict.fromkeys(candidates))]
