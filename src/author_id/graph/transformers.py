"""The steps that fit and apply a plan's cleaners, views and feature sets.

Each step function receives its inputs and resources as keyword arguments, under their names in
the component's spec.
"""

from typing import Any

import pandas as pd

from author_id.component import adapt_input
from author_id.errors import UserError
from author_id.graph.dataset_names import (
    TEST,
    TRAIN,
    get_fitted_dataset,
    get_input_datasets,
    get_output_dataset,
    get_spec_dataset,
)
from author_id.graph.plan import Plan
from author_id.graph.specs import (
    PASSAGES,
    ComponentSpec,
    select_inputs,
    translate_estimator_errors,
)
from author_id.graph.step import Step


def build_fit_step(plan: Plan, name: str) -> Step:
    """Return the step that fits transformer `name` on its inputs and resources."""
    inputs = {
        "spec": get_spec_dataset(plan, name),
        **get_input_datasets(plan, name, TRAIN),
        **{resource: resource for resource in plan.transformers[name].resources},
    }
    function = fit_cleaner if name in plan.cleaners else fit_transformer
    outputs = [get_fitted_dataset(plan, name), get_output_dataset(plan, name, TRAIN)]
    return Step(function, inputs, outputs, "fit", namespace=name)


def get_apply_inputs(plan: Plan, name: str) -> dict[str, str]:
    """Return the datasets that applying the fitted component `name` to test rows reads."""
    return {
        "spec": get_spec_dataset(plan, name),
        "fitted": get_fitted_dataset(plan, name),
        **get_input_datasets(plan, name, TEST),
    }


def build_apply_step(plan: Plan, name: str) -> Step:
    """Return the step that applies fitted transformer `name`, in a run and in a saved model."""
    function = apply_cleaner if name in plan.cleaners else apply_transformer
    output = get_output_dataset(plan, name, TEST)
    return Step(function, get_apply_inputs(plan, name), output, "apply", namespace=name)


def validate_transformer_specs(plan: Plan) -> None:
    """Build each transformer, so that a wrong class or argument fails before any work starts."""
    for name, spec in plan.transformers.items():
        if not hasattr(spec.build(), "fit_transform"):
            raise UserError(
                f"Component {name!r}: class {spec.class_path} does not implement fit_transform(); "
                "use a scikit-learn-compatible transformer."
            )


def fit_transformer(spec: ComponentSpec, **inputs: Any) -> tuple[Any, Any]:
    """Return the fitted transformer and its output for the training rows."""
    resource_names = [*spec.resources, *spec.optional_resources]
    resources = {name: inputs[name] for name in resource_names if name in inputs}
    transformer = spec.build()
    X = adapt_input(transformer, select_inputs(spec.input, inputs))
    with translate_estimator_errors(spec):
        return transformer, transformer.fit_transform(X, **resources)


def apply_transformer(spec: ComponentSpec, fitted: Any, **inputs: Any) -> Any:
    """Return the output of the `fitted` transformer for new rows."""
    return fitted.transform(adapt_input(fitted, select_inputs(spec.input, inputs)))


def fit_cleaner(spec: ComponentSpec, **inputs: Any) -> tuple[Any, pd.DataFrame]:
    """Return the fitted cleaner and the cleaned training documents."""
    cleaner, cleaned = fit_transformer(spec, **inputs)
    return cleaner, _complete_cleaner_output(spec, inputs[PASSAGES], cleaned)


def apply_cleaner(spec: ComponentSpec, fitted: Any, **inputs: Any) -> pd.DataFrame:
    """Return new documents as cleaned by the `fitted` cleaner."""
    cleaned = apply_transformer(spec, fitted, **inputs)
    return _complete_cleaner_output(spec, inputs[PASSAGES], cleaned)


def _complete_cleaner_output(spec: ComponentSpec, before: pd.DataFrame, after: Any) -> pd.DataFrame:
    """Validate `after`, and restore the `attrs` of `before` if the cleaner built a new table."""
    if not _has_same_documents(before, after):
        raise UserError(
            f"The cleaning step {spec.class_path} lost, added or reordered documents; make it "
            "return a table with the `document` and `text` of every row, in the input order."
        )
    if before.attrs and not after.attrs:
        after.attrs = before.attrs
    return after


def _has_same_documents(before: pd.DataFrame, after: Any) -> bool:
    if not (isinstance(after, pd.DataFrame) and "document" in after and "text" in after):
        return False
    ids_before, ids_after = before["document"].array, after["document"].array
    return ids_before.equals(ids_after) or ids_before.unique().equals(ids_after.unique())
