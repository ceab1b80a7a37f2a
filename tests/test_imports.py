import ast

import pytest

from tests.support import PROJECT

SOURCE = PROJECT / "src" / "author_id"
# As in docs/architecture.md, from the bottom up. Other modules are in the lowest layer.
LAYERS = [
    "corpus text",
    "models features io",
    "graph",
    "attribution verification exploration",
    "report persistence",
    "configuration evidence",
    "pipelines pipeline_registry runs datasets settings",
    "attributor estimator verifier __init__",
    "cli server __main__",
]
LAYER_INDICES = {name: layer for layer, names in enumerate(LAYERS) for name in names.split()}


def iter_imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.fixture(scope="module")
def imports():
    """The importing file's layer, the file, and the parts of the imported name."""
    package_imports = [
        (
            LAYER_INDICES.get(path.relative_to(SOURCE).parts[0].removesuffix(".py"), -1),
            path.name,
            name,
        )
        for path in SOURCE.rglob("*.py")
        for name in iter_imports(path)
    ]
    assert {layer for layer, *_ in package_imports} == set(range(-1, len(LAYERS)))
    return package_imports


def test_imports_point_down(imports):
    upward = [
        (file, name)
        for layer, file, name in imports
        if name[0] == "author_id" and LAYER_INDICES.get(name[1], -1) > layer
    ]
    assert upward == []


def test_layers_up_to_persistence_do_not_import_kedro(imports):
    lower_imports = [
        (file, name) for layer, file, name in imports if layer <= LAYER_INDICES["persistence"]
    ]
    assert [(file, name) for file, name in lower_imports if name[0].startswith("kedro")] == []
