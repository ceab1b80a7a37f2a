"""Make Kedro's `%load_node` generate code that runs, by replacing four of its private functions.

Kedro's own pass every input by position, which fails for `**inputs`, and miss module-level names
that a decorator or a tuple assignment introduces.
"""

import re
import sys
from collections.abc import Callable
from inspect import getsource, signature
from types import SimpleNamespace
from typing import Any

from kedro.pipeline import Node


def repair_load_node() -> None:
    """Install the replacements if Kedro's IPython extension is loaded."""
    if extension := sys.modules.get("kedro.ipython"):
        vars(extension).update(
            _get_node_bound_arguments=_bind_inputs,
            _prepare_imports=_format_import,
            _prepare_function_body=getsource,
            _prepare_function_call=_format_call,
        )


def _bind_inputs(node: Node) -> SimpleNamespace:
    """Return the dataset for each variable, and the arguments of the call."""
    if isinstance(node._inputs, dict):
        variables = {key: re.sub(r"\W", "_", key) for key in node._inputs}
        return SimpleNamespace(
            input_params_dict={variables[key]: dataset for key, dataset in node._inputs.items()},
            arguments=[
                f"{key}={variable}" if key == variable else f"**{{{key!r}: {variable}}}"
                for key, variable in variables.items()
            ],
        )
    # The inputs beyond the last parameter belong to `*arguments`.
    names = [*signature(node.func).parameters]
    names += [f"input_{index}" for index in range(len(names), len(node.inputs))]
    datasets = dict(zip(names, node.inputs, strict=False))
    return SimpleNamespace(input_params_dict=datasets, arguments=list(datasets))


def _format_import(function: Callable[..., Any]) -> str:
    """Return the import of each name in the source of `function` that its module defines."""
    words = set(re.findall(r"\w+", getsource(function))) - {*signature(function).parameters}
    names = sorted(words & vars(sys.modules[function.__module__]).keys())
    return f"from {function.__module__} import {', '.join(names)}" if names else ""


def _format_call(function: Callable[..., Any], inputs: SimpleNamespace) -> str:
    # A `functools.partial` has `keywords`.
    constants = [f"{key}={value!r}" for key, value in getattr(function, "keywords", {}).items()]
    return f"{function.__name__}({', '.join(inputs.arguments + constants)})"
