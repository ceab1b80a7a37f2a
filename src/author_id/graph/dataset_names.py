"""The catalog names of the datasets that a plan's components read and write."""

from author_id.graph.plan import Plan
from author_id.graph.specs import PASSAGES

TRAIN, TEST = "train", "test"

_FITTED_SUFFIXES = {
    "cleaners": "cleaner",
    "views": "tokenizer",
    "features": "featurizer",
    "models": "model",
}
_OUTPUT_PREFIXES = {"cleaners": "cleaned", "views": "tokens", "features": "features"}


def get_spec_dataset(plan: Plan, component: str) -> str:
    """Return the parameter that holds the spec of `component`."""
    return f"params:{plan.get_section(component)}.{component}"


def get_fitted_dataset(plan: Plan, component: str) -> str:
    """Return the dataset that holds the fitted `component`."""
    return f"{component}.{_FITTED_SUFFIXES[plan.get_section(component)]}"


def get_output_dataset(plan: Plan, component: str, split: str) -> str:
    """Return the dataset that `component` provides as input to others for `split`."""
    if component in (PASSAGES, list(plan.cleaners)[-1]):
        return f"{PASSAGES}_{split}"
    if component in plan.models:
        return f"{component}.scores_{'nested' if split == TRAIN else split}"
    return f"{component}.{_OUTPUT_PREFIXES[plan.get_section(component)]}_{split}"


def get_input_datasets(plan: Plan, component: str, split: str) -> dict[str, str]:
    """Return the dataset for each input of `component`; a cleaner reads the previous cleaner."""
    if component not in plan.cleaners:
        sources = plan.components[component].inputs
        return {source: get_output_dataset(plan, source, split) for source in sources}
    index = list(plan.cleaners).index(component)
    if index == 0:
        return {PASSAGES: f"documents_{split}"}
    return {PASSAGES: get_output_dataset(plan, list(plan.cleaners)[index - 1], split)}


def collect_specs(plan: Plan) -> dict[str, object]:
    """Return each component's spec under its dataset name, as inputs for an executor."""
    return {get_spec_dataset(plan, name): spec for name, spec in plan.components.items()}
