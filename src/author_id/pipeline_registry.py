"""The project's pipelines, generated from the configuration of the current session."""

import importlib
import pkgutil
from dataclasses import dataclass, field
from inspect import signature

from kedro.pipeline import Node, Pipeline

from author_id import pipelines as package
from author_id.attribution import training
from author_id.configuration import Configuration
from author_id.corpus.targets import make_targets
from author_id.corpus.validation import validate_training_documents
from author_id.errors import UserError
from author_id.graph import transformers
from author_id.pipelines.ingest.nodes import drop_test_labels
from author_id.pipelines.nesting import nest_pipeline
from author_id.runs.project_configuration import ProjectConfiguration


@dataclass(frozen=True)
class PipelineSpec:
    """How a package under `pipelines` is registered and run.

    Attributes:
        is_standalone: Whether it is separate from `ensemble`. If so, its `create_pipeline` takes
            no arguments.
        is_first_stage: Whether it reads only raw input. If so, its `create_pipeline` takes
            `with_test`; that of a later stage takes the plan and `with_test`.
        needs_plan: Whether the component specs of the training plan are validated before it runs.
        group: The namespace in which `kedro viz` shows a stage, above the stage's own.
        results: The title of each result dataset. A run prints its path and, if the dataset was
            reused, copies it to the run's version.
    """

    is_standalone: bool = False
    is_first_stage: bool = False
    needs_plan: bool = True
    group: str | None = None
    results: dict[str, str] = field(default_factory=dict)

    @property
    def is_partial(self) -> bool:
        """Whether running it alone continues a previous run, whose settings it may inherit."""
        return not (self.is_standalone or self.is_first_stage)


# Results are printed in the order of this table.
# Any other package under `pipelines` becomes a stage of `ensemble`.
PIPELINE_SPECS = {
    "ingest": PipelineSpec(is_first_stage=True),
    "clean": PipelineSpec(group="model"),
    "tokenize": PipelineSpec(group="model"),
    "featurize": PipelineSpec(group="model"),
    "train": PipelineSpec(group="model"),
    "submit": PipelineSpec(results={"submission": "Submission", "out_of_fold": "Out-of-fold"}),
    "stack": PipelineSpec(group="model", results={"saved_model": "Model"}),
    "report": PipelineSpec(group="model", results={"metrics": "Metrics", "report_page": "Report"}),
    "predict": PipelineSpec(
        is_standalone=True, needs_plan=False, results={"predictions": "Predictions"}
    ),
    "explore": PipelineSpec(
        is_standalone=True, needs_plan=False, results={"explore.files": "Exploration"}
    ),
    "verify": PipelineSpec(
        is_standalone=True,
        needs_plan=False,
        results={
            "verification_results": "Decisions",
            "saved_verifier": "Verifier",
            "verification_report": "Report",
        },
    ),
    "phrases": PipelineSpec(
        is_standalone=True, needs_plan=False, results={"foreign_phrases": "Phrases"}
    ),
}
ENSEMBLE_NAMES = ("__default__", "ensemble")
RESULT_TITLES = {
    name: title for spec in PIPELINE_SPECS.values() for name, title in spec.results.items()
}

# The node functions that the saved model also applies between the raw text and a member.
_SAVED_MODEL_FUNCTIONS = (
    *(validate_training_documents, drop_test_labels, make_targets),
    *(transformers.fit_cleaner, transformers.apply_cleaner),
    *(transformers.fit_transformer, transformers.apply_transformer),
    training.compute_nested_scores,
)


def get_pipeline_spec(name: str) -> PipelineSpec:
    """Return the spec of pipeline `name`, which may be `ensemble` or a user's stage."""
    if name in ENSEMBLE_NAMES:
        return PipelineSpec(is_first_stage=True)
    return PIPELINE_SPECS.get(name, PipelineSpec())


def register_pipelines() -> dict[str, Pipeline]:
    configuration = ProjectConfiguration.get_latest()
    stages, standalone = {}, {}
    for name, spec in PIPELINE_SPECS.items():
        if spec.is_standalone:
            standalone[name] = _create_pipeline(name, configuration)
            continue
        namespace = f"{spec.group}.{name}" if spec.group else name
        stages[name] = nest_pipeline(_create_pipeline(name, configuration), namespace)
    stages |= _create_custom_pipelines()

    nodes = [node for stage in stages.values() for node in stage.nodes]
    _validate_upstream_nodes(nodes)
    return {**dict.fromkeys(ENSEMBLE_NAMES, Pipeline(nodes)), **stages, **standalone}


def _create_pipeline(name: str, configuration: Configuration) -> Pipeline:
    """Call the package's `create_pipeline` with those of the arguments below that it declares."""
    create_pipeline = importlib.import_module(f"{package.__name__}.{name}").create_pipeline
    declared = signature(create_pipeline).parameters
    arguments = {"plan": configuration.plan, "with_test": configuration.has_test_input}
    if "parameters" in declared:
        arguments["parameters"] = configuration["parameters"]
    return create_pipeline(**{key: arguments[key] for key in arguments.keys() & declared.keys()})


def _create_custom_pipelines() -> dict[str, Pipeline]:
    """Create the pipelines that have no spec, such as those from `kedro pipeline create`."""
    return {
        module.name: _create_pipeline(module.name, ProjectConfiguration.get_latest())
        for module in pkgutil.iter_modules(package.__path__)
        if module.ispkg and module.name not in PIPELINE_SPECS
    }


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
