"""Which edits change the fingerprint of a function's code."""

import os
import py_compile

import pytest

from author_id.runs.cache.code_hashes import CodeHasher
from author_id.runs.cache.module_index import Reference

SOURCES = {
    "__init__.py": "",
    "nodes.py": '''"""A docstring."""
from pathlib import Path
import numpy
import edited_package.patches
from . import rates
from .helpers import scale as multiply
from .other import OTHER
from .wildcard import *

LIMIT = 1

def evaluate(x):
    from .late import shift
    table = (Path(__file__).parent / "tables" / "weights.txt").read_text()
    return multiply(shift(x)) + _clip(x) + rates.RATE + OFFSET

def _clip(x):
    return min(x, LIMIT) * 2

# A comment.
def unrelated():
    return OTHER + 3
''',
    "helpers.py": "def scale(x):\n    return 4 * x\n\ndef unused():\n    return 5\n",
    "late.py": "def shift(x):\n    return x + 6\n",
    "patches.py": "import math\nmath.tau = 7\n",
    "rates.py": "RATE = 8\n",
    "other.py": "OTHER = 9\n",
    "wildcard.py": "OFFSET = 10\n",
    "tables/weights.txt": "11",
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    for name, source in SOURCES.items():
        (path := tmp_path / "edited_package" / name).parent.mkdir(exist_ok=True)
        path.write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path / "edited_package"


def compute_fingerprint(module="edited_package.nodes"):
    return CodeHasher().get_fingerprint(frozenset([Reference(module, "evaluate")]))


@pytest.mark.parametrize(
    ("name", "old", "new", "is_reachable"),
    [
        ("nodes.py", "LIMIT = 1", "LIMIT = 0", True),
        ("nodes.py", "* 2", "* 0", True),
        ("nodes.py", "scale as", "unused as", True),
        ("nodes.py", "import numpy", "import scipy", True),
        ("helpers.py", "4", "0", True),
        ("late.py", "6", "0", True),
        ("patches.py", "7", "0", True),
        ("rates.py", "8", "0", True),
        ("wildcard.py", "10", "0", True),
        ("tables/weights.txt", "11", "0", True),
        ("__init__.py", "", "import math\nmath.e = 0", True),
        ("nodes.py", "A comment.", "Another\n# comment.", False),
        ("nodes.py", "A docstring", "Another", False),
        ("nodes.py", "+ 3", "+ 0\nimport scipy\ndef added():\n    return scipy", False),
        ("helpers.py", "5", "0", False),
        ("other.py", "9", "0", False),
    ],
)
def test_only_reachable_edit_changes_digest(package, name, old, new, is_reachable):
    before = compute_fingerprint()
    (package / name).write_text(SOURCES[name].replace(old, new))
    after = compute_fingerprint()
    assert after.is_complete
    assert (after.digest != before.digest) == is_reachable


@pytest.mark.parametrize(
    "source",
    [
        "def evaluate(name):\n    return globals()[name]()\ndef other():\n    return 1\n",
        "def evaluate():\n    return TABLE\n@TABLE.append\ndef other():\n    return 1\n",
    ],
)
def test_digest_covers_function_that_is_reached_without_its_name(package, source):
    digests = set()
    for value in "12":
        (package / "nodes.py").write_text(source.replace("1", value))
        digests.add(compute_fingerprint().digest)
    assert len(digests) == 2


def test_dynamic_import_is_incomplete(package):
    (package / "late.py").write_text("def shift(x):\n    return importlib.import_module(x)\n")
    assert not compute_fingerprint().is_complete


def test_digest_covers_module_without_source(package):
    digests = set()
    (package / "late.py").unlink()
    for value in "12":
        (source := package.parent / "late.py").write_text(f"shift = {value}")
        py_compile.compile(source, os.fspath(package / "late.pyc"))
        digests.add(compute_fingerprint().digest)
    assert len(digests) == 2
