"""The project's pipelines, generated from the configuration of the current session."""

import pkgutil
from inspect import signature
from typing import Any

from kedro.pipeline import Node, Pipeline

from author_id import pipelines as package
from author_id.attribution import training
from author_id.corpus.targets import make_targets
from author_id.corpus.validation import validate_training_documents
from author_id.errors import UserError
from author_id.graph import transformers
from author_id.graph.step import Step
from author_id.pipelines.ingest.nodes import drop_test_labels
from author_id.pipelines.load_node import repair_load_node
from author_id.runs.kedro_internals import is_pipeline_requested
from author_id.runs.pipeline_specs import ENSEMBLE_NAMES, PIPELINE_SPECS
from author_id.runs.project_configuration import ProjectConfiguration

# The node functions that the saved model also applies between the raw text and a member.
_SAVED_MODEL_FUNCTIONS = (
    *(validate_training_documents, drop_test_labels, make_targets),
    *(transformers.fit_cleaner, transformers.apply_cleaner),
    *(transformers.fit_transformer, transformers.apply_transformer),
    training.compute_nested_scores,
)


def register_pipelines() -> dict[str, Pipeline]:
    repair_load_node()
    stages, standalone = {}, {}
    for name, spec in PIPELINE_SPECS.items():
        if spec.is_standalone and not is_pipeline_requested(name):
            continue
        pipeline = convert_steps(_call_factory(f"{name}.pipeline:build_steps"))
        if spec.is_standalone:
            standalone[name] = pipeline
            continue
        # `kedro viz` opens namespaces one level at a time.
        namespace = f"{spec.group}.{name}" if spec.group else name
        stages[name] = Pipeline(pipeline, namespace=namespace, prefix_datasets_with_namespace=False)
    stages |= _create_custom_pipelines()

    nodes = [node for stage in stages.values() for node in stage.nodes]
    _validate_upstream_nodes(nodes)
    return {**dict.fromkeys(ENSEMBLE_NAMES, Pipeline(nodes)), **stages, **standalone}


def convert_steps(steps: list[Step]) -> Pipeline:
    """Return a pipeline with one node for each of `steps`."""
    return Pipeline(
        Node(
            func=step.function,
            inputs=step.inputs,
            outputs=step.outputs if len(step.outputs) > 1 else step.outputs[0],
            name=step.name,
            namespace=step.namespace,
        )
        for step in steps
    )


def _create_custom_pipelines() -> dict[str, Pipeline]:
    """Create the pipelines that have no spec, such as those from `kedro pipeline create`."""
    return {
        module.name: _call_factory(f"{module.name}:create_pipeline")
        for module in pkgutil.iter_modules(package.__path__)
        if module.ispkg and module.name not in PIPELINE_SPECS
    }


def _call_factory(path: str) -> Any:
    """Call the function at `path` in `pipelines` with those arguments below that it declares."""
    function = pkgutil.resolve_name(f"{package.__name__}.{path}")
    configuration, declared = ProjectConfiguration.get_latest(), signature(function).parameters
    arguments = {"plan": configuration.plan, "with_test": configuration.has_test_input}
    if "parameters" in declared:
        arguments["parameters"] = configuration["parameters"]
    return function(**{key: arguments[key] for key in arguments.keys() & declared.keys()})


def _validate_upstream_nodes(nodes: list[Node]) -> None:
    """Raise UserError for a node upstream of a member that the saved model would not apply."""
    queue = [node for node in nodes if node.func in (training.fit_member, training.score_member)]
    visited = set(queue)
    for consumer in queue:
        for node in nodes:
            if node in visited or set(node.outputs).isdisjoint(consumer.inputs):
                continue
            if node.func not in _SAVED_MODEL_FUNCTIONS:
                raise UserError(
                    f"The node {node.name!r} stands between the raw text and a model, where the "
                    "saved model would omit it; make it a transformer, with a spec under "
                    "`cleaners`, `views` or `features` in the parameters."
                )
            visited.add(node)
            queue.append(node)
