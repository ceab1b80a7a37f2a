import re

import pytest

from tests.support import PROJECT


@pytest.mark.parametrize(
    ("pattern", "forbidden"),
    [
        ("records/*.py", r"kedro|author_id\.runs\.(?!records)"),
        ("cache/*.py", r"author_id\.runs\.(execution|session|context|console|dask)"),
        ("execution/*.py", r"author_id\.runs\.(session|context|dask)"),
        ("**/*.py", r"author_id\.pipeline"),
    ],
)
def test_imports_point_down(pattern, forbidden):
    paths = list((PROJECT / "src/author_id/runs").glob(pattern))
    statement = re.compile(rf"^ *(from|import) ({forbidden})", re.MULTILINE)
    assert paths
    assert [path.name for path in paths if statement.search(path.read_text("utf-8"))] == []
