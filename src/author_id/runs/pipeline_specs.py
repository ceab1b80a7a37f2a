"""The table of the built-in pipelines."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class PipelineSpec:
    """How a package under `pipelines` is registered and run.

    Attributes:
        is_standalone: Whether it is separate from `ensemble`.
        is_first_stage: Whether it reads only raw input.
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
        is_standalone=True,
        needs_plan=False,
        results={"predictions": "Predictions", "evaluation": "Evaluation"},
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


def get_pipeline_spec(name: str) -> PipelineSpec:
    """Return the spec of pipeline `name`, which may be `ensemble` or a user's stage."""
    if name in ENSEMBLE_NAMES:
        return PipelineSpec(is_first_stage=True)
    return PIPELINE_SPECS.get(name, PipelineSpec())
