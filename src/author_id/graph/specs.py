"""Component specs: the entries of the parameters that describe a transformer or a model."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from inspect import signature
from typing import Any, get_type_hints

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from author_id.component import Component
from author_id.errors import UserError, format_error, format_names

PASSAGES = "passages"

FUNCTION_STEP = "author_id.graph.functions.FunctionStep"


class ComponentSpec(BaseModel):
    """The class, arguments and inputs of a cleaning step, a view or a feature set."""

    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True)

    class_path: str = Field(alias="class")
    args: dict[str, Any] = {}
    input: str | list[str] = PASSAGES
    resources: list[str] = []
    optional_resources: list[str] = []
    extra: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _wrap_function(cls, spec: Any) -> Any:
        """Convert `function: path` to the class that calls it."""
        if not (isinstance(spec, dict) and "function" in spec):
            return spec
        if "class" in spec:
            raise ValueError("set either `class` or `function`")
        options = {key: value for key, value in spec.items() if key not in ("function", "args")}
        args = {"function": spec["function"], "arguments": spec.get("args", {})}
        return {**options, "class": FUNCTION_STEP, "args": args}

    @property
    def inputs(self) -> list[str]:
        return [self.input] if isinstance(self.input, str) else self.input

    def build(self) -> Any:
        """Instantiate the class with `args`."""
        return _build_value({"class": self.class_path, "args": self.args})


class ModelSpec(ComponentSpec):
    """A component spec with the options for training a model and its size limits."""

    grid: dict[str, list[Any]] = {}
    cross_fit: bool = True
    fold_average: bool = False
    most_labels: int | None = None
    most_passages: int | None = None
    least_passages: int | None = None

    def build_grid(self, estimator_class: type) -> dict[str, list[Any]]:
        """Build and validate the values of `grid` in the same way as those of `args`."""
        defaults: dict[str, Any] = getattr(self.build(), "get_params", dict)()
        try:
            return {
                name: [
                    _convert_arguments(estimator_class, {name: _build_value(value)}, defaults)[name]
                    for value in values
                ]
                for name, values in self.grid.items()
            }
        except TypeError as error:
            raise UserError(
                f"The `grid` of {self.class_path} is invalid ({error}); correct it."
            ) from error


def select_inputs(source: str | list[str], inputs: dict[str, Any]) -> Any:
    """Return the input named `source`, or a tuple for a list of names, without any labels."""
    if not isinstance(source, str):
        return tuple(select_inputs(name, inputs) for name in source)
    value = inputs[source]
    has_labels = isinstance(value, pd.DataFrame) and "label" in value
    return value.drop(columns="label") if has_labels else value


@contextmanager
def translate_estimator_errors(spec: ComponentSpec) -> Iterator[None]:
    """Report a library estimator's rejection of its arguments or input as a configuration error."""
    try:
        yield
    except (ValueError, TypeError, AttributeError) as error:
        is_library_class = spec.class_path.startswith(("sklearn.", "xgboost."))
        if isinstance(error, UserError) or not is_library_class:
            raise
        raise UserError(
            f"{spec.class_path} cannot be fitted on {format_names(spec.inputs)} "
            f"({format_error(error)[:300]}); change its `args` or its `input`."
        ) from error


def _build_value(value: Any) -> Any:
    """Replace each nested mapping that has a `class` key with an instance of that class."""
    if isinstance(value, list):
        return [_build_value(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "class" not in value:
        return {name: _build_value(item) for name, item in value.items()}
    class_path, arguments = value["class"], _build_value(value.get("args", {}))
    component_class = _import_object(class_path)
    if class_path == FUNCTION_STEP:
        class_path = arguments["function"]
        arguments["function"] = _import_object(class_path)
    try:
        parameters = signature(component_class).parameters
        defaults = {name: parameter.default for name, parameter in parameters.items()}
        return component_class(**_convert_arguments(component_class, arguments, defaults))
    except TypeError as error:
        raise UserError(
            f"The `args` of {class_path} are invalid ({error}); correct them."
        ) from error


def _import_object(path: str) -> Any:
    module_name, _, name = path.rpartition(".")
    try:
        return getattr(importlib.import_module(module_name), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"{path!r} cannot be imported ({error}); give the full path of the class or function, "
            "as in sklearn.naive_bayes.MultinomialNB."
        ) from error


def _convert_arguments(
    component_class: Any, arguments: dict[str, Any], defaults: dict[str, Any]
) -> dict[str, Any]:
    """Validate a `Component`'s arguments against its annotations; libraries check their own."""
    if not (isinstance(component_class, type) and issubclass(component_class, Component)):
        # YAML has no tuples, and scikit-learn rejects a list for `ngram_range`.
        return arguments | {
            name: tuple(value)
            for name, value in arguments.items()
            if isinstance(value, list) and isinstance(defaults.get(name), tuple)
        }
    annotations = get_type_hints(component_class.__init__, include_extras=True)
    validated = {}
    for name, value in arguments.items():
        try:
            validated[name] = _get_type_adapter(annotations.get(name, Any)).validate_python(value)
        except ValidationError as error:
            raise TypeError(f"{name} is {value!r}: {error.errors()[0]['msg']}") from None
    return validated


@cache
def _get_type_adapter(annotation: Any) -> TypeAdapter:
    return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))
