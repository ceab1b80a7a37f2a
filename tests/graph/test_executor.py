import weakref

import numpy as np
import pytest

from author_id.graph.executor import Executor
from author_id.graph.steps import Step


def make_step(function, inputs, *outputs):
    return Step(outputs[0], function, inputs, outputs, stage="test")


def test_run_executes_only_required_steps_in_dependency_order():
    steps = [
        make_step(lambda a, b: a + b, {"a": "quotient", "b": "remainder"}, "sum"),
        make_step(lambda x: divmod(x, 4), {"x": "number"}, "quotient", "remainder"),
        make_step(lambda x: 1 / 0, {"x": "number"}, "unused"),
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
        make_step(allocate_matrix, {}, "matrix"),
        make_step(lambda matrix: float(matrix.sum()), {"matrix": "matrix"}, "total"),
        make_step(lambda total: references[0]() is None, {"total": "total"}, "is_released"),
    ]
    assert Executor(steps, [], ["is_released"]).run({}) == {"is_released": True}


def test_missing_input_is_named():
    with pytest.raises(ValueError, match="'number' is neither an input"):
        Executor([make_step(abs, {"x": "number"}, "result")], [], ["result"])
