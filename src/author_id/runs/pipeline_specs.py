"""The table of the built-in pipelines."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class PipelineSpec:
    """How a package under `pipelines` is registered and run.

    Attributes:
        is_standalone: Whether it is separate from `ensemble`.
        group: The namespace in which `kedro viz` shows a stage, above the stage's own.
        results: The title of each result dataset. A run prints its path and, if the dataset was
            reused, copies it to the run's version.
    """

    is_standalone: bool = False
    group: str | None = None
    results: dict[str, str] = field(default_factory=dict)


# Results are printed in the order of this table.
# Any other package under `pipelines` becomes a stage of `ensemble`.
PIPELINE_SPECS = {
    "ingest": PipelineSpec(),
    "clean": PipelineSpec(group="model"),
    "tokenize": PipelineSpec(group="model"),
    "featurize": PipelineSpec(group="model"),
    "train": PipelineSpec(group="model"),
    "submit": PipelineSpec(results={"submission": "Submission", "out_of_fold": "Out-of-fold"}),
    "stack": PipelineSpec(group="model", results={"saved_model": "Model"}),
    "report": PipelineSpec(group="model", results={"metrics": "Metrics", "report_page": "Report"}),
    "predict": PipelineSpec(
        is_standalone=True, results={"predictions": "Predictions", "evaluation": "Evaluation"}
    ),
    "explore": PipelineSpec(is_standalone=True, results={"explore.files": "Exploration"}),
    "verify": PipelineSpec(
        is_standalone=True,
        results={
            "verification_results": "Decisions",
            "saved_verifier": "Verifier",
            "verification_report": "Report",
        },
    ),
    "phrases": PipelineSpec(is_standalone=True, results={"foreign_phrases": "Phrases"}),
}
ENSEMBLE_NAMES = ("__default__", "ensemble")
STANDALONE_NAMES = {name for name, spec in PIPELINE_SPECS.items() if spec.is_standalone}
RESULT_TITLES = {
    name: title for spec in PIPELINE_SPECS.values() for name, title in spec.results.items()
}
