import importlib
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import PROJECT

LOOP = """
from author_id.offset import OFFSET
from author_id.utils.jit import jit_compile

@jit_compile
def add_offset(value):
    return value + OFFSET
"""
SCRIPT = "from author_id.loop import add_offset as f; print(f(1), sum(f.stats.cache_hits.values()))"


@pytest.fixture(scope="module")
def compiled_package(tmp_path_factory):
    """A copy of the compilation modules, with a cached loop that imports a constant."""
    directory = tmp_path_factory.mktemp("compiled") / "author_id"
    (directory / "utils").mkdir(parents=True)
    for name in ("__init__.py", "utils/jit.py", "utils/source_hashes.py"):
        shutil.copy(PROJECT / "src/author_id" / name, directory / name)
    (directory / "loop.py").write_text(LOOP)
    (directory / "offset.py").write_text("OFFSET = 1")
    assert run_loop(directory) == ["2", "0"]
    return directory


@pytest.fixture
def package(compiled_package, tmp_path):
    return shutil.copytree(compiled_package, tmp_path / "author_id")


def run_loop(package, **variables):
    """Return the loop's result and its count of cache hits, from a new process."""
    environment = os.environ | {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-B", "-c", SCRIPT]
    return subprocess.check_output(command, env=environment | variables, text=True).split()


def test_editing_an_imported_module_recompiles_the_loop(package):
    (package / "offset.py").write_text("OFFSET = 2")
    assert run_loop(package) == ["3", "0"]


def test_other_copy_of_the_package_uses_the_cache_directory(package, tmp_path):
    cache_directory = (package / "__pycache__").rename(tmp_path / "cache")
    assert run_loop(package, NUMBA_CACHE_DIR=str(cache_directory)) == ["2", "1"]


def test_loop_runs_without_a_writable_cache_directory(package):
    # A file in place of a directory blocks root too, which permissions do not.
    shutil.rmtree(blocker := package / "__pycache__")
    blocker.touch()
    assert run_loop(package, HOME=str(blocker), XDG_CACHE_HOME=str(blocker)) == ["2", "0"]


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
def test_damaged_cache_is_replaced(package, suffix):
    (path,) = package.rglob(f"*{suffix}")
    path.write_bytes(path.read_bytes()[:-40])
    assert run_loop(package) == ["2", "0"]
    assert run_loop(package) == ["2", "1"]


def test_loop_outside_package_uses_edited_constant(tmp_path, monkeypatch):
    (tmp_path / "user_loop.py").write_text(LOOP.replace("author_id.offset", "user_offset"))
    monkeypatch.syspath_prepend(tmp_path)
    for offset in (1, 20):
        (tmp_path / "user_offset.py").write_text(f"OFFSET = {offset}")
        importlib.invalidate_caches()
        assert importlib.import_module("user_loop").add_offset(1) == 1 + offset
        del sys.modules["user_loop"], sys.modules["user_offset"]
