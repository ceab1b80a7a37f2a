import weakref

import numpy as np
import pytest

from author_id.graph.executor import Executor
from author_id.graph.step import Step


def test_run_executes_only_required_steps_in_dependency_order():
    steps = [
        Step(lambda a, b: a + b, ["quotient", "remainder"], "sum"),
        Step(lambda x: divmod(x, 4), {"x": "number"}, ["quotient", "remainder"]),
        Step(lambda x: 1 / 0, {"x": "number"}, "unused"),
    ]
    executor = Executor(steps, ["number"], ["sum", "remainder"])
    assert executor.run({"number": 11}) == {"sum": 5, "remainder": 3}
    assert executor.run({"number": 4}) == {"sum": 1, "remainder": 0}


def test_run_releases_a_value_after_its_last_reader():
    references = []

    def allocate_matrix():
        matrix = np.ones(3)
        references.append(weakref.ref(matrix))
        return matrix

    steps = [
        Step(allocate_matrix, {}, "matrix"),
        Step(lambda matrix: float(matrix.sum()), {"matrix": "matrix"}, "total"),
        Step(lambda total: references[0]() is None, {"total": "total"}, "is_released"),
    ]
    assert Executor(steps, [], ["is_released"]).run({}) == {"is_released": True}


def test_missing_input_is_named():
    with pytest.raises(ValueError, match="'number' is neither an input"):
        Executor([Step(abs, {"x": "number"}, "result")], [], ["result"])
