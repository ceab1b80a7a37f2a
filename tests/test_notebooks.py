import json

import pytest

from tests.support import PROJECT

NOTEBOOK_DIRECTORY = PROJECT / "notebooks"


def run_notebook(name, **params):
    """Run the notebook with these `params`, and return the output of each cell, as plain text."""
    pytest.importorskip("ipykernel")
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(NOTEBOOK_DIRECTORY / f"{name}.ipynb", as_version=4)
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    cell.source = f"params = { {name: str(value) for name, value in params.items()}!r}"
    nbclient.execute(notebook, cwd=str(NOTEBOOK_DIRECTORY), timeout=600)
    return [
        "".join(output.get("text") or output["data"]["text/plain"] for output in cell.outputs)
        for cell in notebook.cells
        if cell.get("outputs")
    ]


def test_notebooks_are_stored_without_outputs():
    notebooks = [
        json.loads(path.read_text(encoding="utf-8")) for path in NOTEBOOK_DIRECTORY.glob("*.ipynb")
    ]
    cells = [cell for notebook in notebooks for cell in notebook["cells"]]
    assert len(notebooks) == 2
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def test_explore_notebook_runs(trained):
    *_, ranking, terms, explanation = run_notebook("explore_a_run", data_dir=trained)
    assert "ensemble" in ranking
    assert "coast" in terms
    assert "by kind of evidence" in explanation


def test_add_model_notebook_runs(corpus):
    *_, comparison, search = run_notebook("add_a_model", train=corpus / "train.csv")
    assert "complement_bayes" in comparison
    assert "rise" in comparison
    assert search.count("True") == 1
