"""Which edits change the hash of a function's code."""

import json
import os
import py_compile

import pytest

from author_id.utils.source_hashes import clear_source_cache, collect_source_hashes, hash_user_code

SOURCES = {
    "__init__.py": "",
    "nodes.py": """
import numpy, edited_package.patches
from . import rates
from .helpers import (
    scale as multiply,
)
from .wildcard import *

LIMIT = 1

def evaluate(x):
    if x: from .late import shift
    return multiply(shift(x)) + _clip(x) + rates.RATE + OFFSET

def _clip(x):
    return min(x, LIMIT) * 2  # A comment.

def unrelated():
    from .other import OTHER
    return OTHER + 3
""",
    "helpers.py": "def scale(x):\n    return 4 * x\n",
    "late.py": "def shift(x):\n    return x + 6\n",
    "patches.py": "import math\nmath.tau = 7\n",
    "rates.py": "RATE = 8\n",
    "other.py": "OTHER = 9\n",
    "wildcard.py": "OFFSET = 10\n",
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "edited_package").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / "edited_package" / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path / "edited_package"


def compute_hashes():
    clear_source_cache()
    return collect_source_hashes("edited_package.nodes", "evaluate")


@pytest.mark.parametrize(
    ("name", "old", "new", "is_reachable"),
    [
        ("nodes.py", "LIMIT = 1", "LIMIT = 0", True),
        ("nodes.py", "* 2", "* 0", True),
        ("helpers.py", "4", "0", True),
        ("late.py", "6", "0", True),
        ("patches.py", "7", "0", True),
        ("rates.py", "8", "0", True),
        ("wildcard.py", "10", "0", True),
        ("__init__.py", "", "import math\nmath.e = 0", True),
        ("nodes.py", "A comment.", "Another\n# comment.", False),
        ("nodes.py", "\n", "\r\n", False),
        ("nodes.py", "+ 3", "+ 0\ndef added():\n    return 1", False),
        ("other.py", "9", "0", False),
    ],
)
def test_only_reachable_edit_changes_hashes(package, name, old, new, is_reachable):
    before = compute_hashes()
    (package / name).write_text(SOURCES[name].replace(old, new))
    assert (compute_hashes() != before) == is_reachable


@pytest.mark.parametrize(
    "source",
    [
        "def evaluate(name):\n    return globals()[name]()\ndef other():\n    return 1\n",
        "def evaluate():\n    return TABLE\n@TABLE.append\ndef other():\n    return 1\n",
    ],
)
def test_hashes_cover_function_that_is_reached_without_its_name(package, source):
    (package / "nodes.py").write_text(source)
    before = compute_hashes()
    (package / "nodes.py").write_text(source.replace("1", "2"))
    assert compute_hashes() != before


def test_hashes_cover_module_without_source(package):
    digests = set()
    (package / "late.py").unlink()
    for value in "12":
        (source := package.parent / "late.py").write_text(f"shift = {value}")
        py_compile.compile(source, os.fspath(package / "late.pyc"))
        digests.add(compute_hashes()["edited_package.late"])
    assert len(digests) == 2


def test_user_code_excludes_libraries_and_imports_from_package():
    assert hash_user_code(json.dumps) == hash_user_code(pytest.approx) == {}
    assert [*hash_user_code(compute_hashes)] == [f"{__name__}:compute_hashes"]
