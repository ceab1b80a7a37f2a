"""The fitted pipeline, which is the content of a saved model."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from author_id.attribution.member_inputs import assemble_input
from author_id.attribution.memory import check_training_memory
from author_id.attribution.open_set import OpenSet
from author_id.attribution.pooling import Predictions
from author_id.attribution.stacking import Ensemble
from author_id.attribution.steps import (
    build_prediction_steps,
    build_training_steps,
    get_score_datasets,
)
from author_id.attribution.threshold_open_set import ThresholdOpenSet
from author_id.attribution.training import format_skip_note
from author_id.component import Component
from author_id.errors import UserError
from author_id.graph.dataset_names import TEST, collect_specs, get_fitted_dataset
from author_id.graph.executor import Executor
from author_id.graph.plan import Plan
from author_id.graph.specs import select_inputs
from author_id.graph.steps import Step
from author_id.models.member import Member
from author_id.utils.array_checks import InvalidStateError, check_estimator_input
from author_id.utils.diagnostics import get_notes
from author_id.utils.optional_dependencies import is_thread_safe
from author_id.utils.parallel import stream_in_threads

# Scoring in batches of this size keeps memory use independent of the size of the input.
_BATCH_CHARACTERS = 2_500_000
# Even an empty text needs a row of scores, which counts as one character per label, at least these.
_MIN_ROW_CHARACTERS = 50


class Decisions(NamedTuple):
    """The answer for each document.

    Attributes:
        probabilities: The shares among the known labels, of shape (documents, labels).
        label_indices: The index of the predicted label, or -1 for an unknown author.
        confidences: The probability that the prediction is correct.
        unknown_probabilities: The probability of an unknown author; NaN unless it was requested.
    """

    probabilities: np.ndarray
    label_indices: np.ndarray
    confidences: np.ndarray
    unknown_probabilities: np.ndarray


@dataclass
class FittedPipeline:
    """Every fitted component between raw documents and probabilities.

    Attributes:
        plan: The specs of the components.
        fitted: The fitted transformer or member for each name in `plan`.
        ensemble: The stacker over the members' scores.
        open_set: The detector of unknown authors.
        input_options: The options for reading new files in the same way as the training file.
        damage_message: For a model loaded from an archive, the error to raise if the dimensions
            of its components do not match.
    """

    plan: Plan
    fitted: dict[str, Any]
    ensemble: Ensemble
    open_set: OpenSet | ThresholdOpenSet
    input_options: dict[str, Any]
    damage_message: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        self._executors: dict[tuple[str, ...], Executor] = {}
        self._is_validated = self.damage_message is None

    @property
    def labels(self) -> list[str]:
        return self.ensemble.labels

    @property
    def cv_metrics(self) -> dict[str, float] | None:
        """The out-of-fold `log_loss`, `accuracy` and `n_rows`; None for a format-1 model."""
        return self.ensemble.cv_metrics_

    @property
    def is_thread_safe(self) -> bool:
        """Whether several threads may predict with this pipeline at once."""
        return all(is_thread_safe(spec.extra) for spec in self.plan.components.values())

    def predict_proba(self, documents: pd.DataFrame) -> np.ndarray:
        """Return the probabilities of shape (documents, labels)."""
        results = self.map_batches(
            lambda batch: self._predict_batch(batch)[0].probabilities,
            split_batches(documents, len(self.labels)),
        )
        return np.concatenate([np.empty((0, len(self.labels))), *results])

    def predict(self, documents: pd.DataFrame, open_set: bool) -> Decisions:
        """Return the answers; with `open_set`, an unknown author is a possible one."""
        if open_set:
            self.open_set.check_available()

        def decide_batch(batch: pd.DataFrame) -> Decisions:
            predictions, scores, passages = self._predict_batch(batch)
            probabilities = predictions.probabilities
            label_indices = probabilities.argmax(axis=1)
            if open_set:
                unknown = self.open_set.predict_unknown(predictions, scores, passages)
                known = (1 - unknown) * probabilities.max(axis=1)
                label_indices[unknown > known] = -1
                confidences = np.maximum(unknown, known)
            else:
                unknown = np.full(len(probabilities), np.nan)
                confidences = self.open_set.predict_confidence(predictions, scores, passages)
            return Decisions(probabilities, label_indices, confidences, unknown)

        empty = Decisions(np.empty((0, len(self.labels))), np.empty(0, int), *np.empty((2, 0)))
        results = self.map_batches(decide_batch, split_batches(documents, len(self.labels)))
        return Decisions(*map(np.concatenate, zip(empty, *results, strict=True)))

    def _predict_batch(
        self, batch: pd.DataFrame
    ) -> tuple[Predictions, dict[str, np.ndarray], pd.DataFrame]:
        if len(batch) > 1:
            # Pooling groups passages by id, and the user's ids may repeat.
            batch = batch.assign(document=np.arange(len(batch)).astype(str))
        passages = self.clean_documents(batch)
        scores = self.score_members(passages)
        return self.ensemble.predict(scores, passages), scores, passages

    def clean_documents(self, documents: pd.DataFrame, until: str = "passages_test") -> Any:
        """Run the cleaning steps on `documents` and return the dataset named `until`."""
        return self._run_steps("documents_test", documents, [until])[until]

    def score_members(
        self, table: pd.DataFrame, dataset: str = "passages_test"
    ) -> dict[str, np.ndarray]:
        """Return each model's scores, with `table` as `dataset`: documents at any cleaning step."""
        score_datasets = get_score_datasets(self.plan, TEST)
        try:
            outputs = self._run_steps(dataset, table, list(score_datasets.values()))
            scores = dict(zip(score_datasets, outputs.values(), strict=True))
            if not self._is_validated:
                self.ensemble.validate_input(scores)
                self.open_set.validate_input(scores)
        except InvalidStateError as error:
            if self.damage_message is None:
                raise
            raise UserError(self.damage_message) from error
        # Dimensions do not depend on the texts, so one successful call validates them.
        self._is_validated = True
        return scores

    def map_batches[Result](
        self, function: Callable[[pd.DataFrame], Result], batches: Iterable[pd.DataFrame]
    ) -> Iterator[Result]:
        """Apply `function` to `batches` in order, in threads if every component is thread-safe."""
        return (stream_in_threads if self.is_thread_safe else map)(function, batches)

    def _run_steps(self, dataset: str, value: Any, outputs: Sequence[str]) -> dict[str, Any]:
        inputs, key = {**self._fitted_datasets, dataset: value}, (dataset, *outputs)
        if key not in self._executors:
            self._executors[key] = Executor(build_prediction_steps(self.plan), inputs, outputs)
        return self._executors[key].run(inputs, None if self._is_validated else _validate_input)

    @cached_property
    def _fitted_datasets(self) -> dict[str, Any]:
        fitted = {get_fitted_dataset(self.plan, name): each for name, each in self.fitted.items()}
        return fitted | collect_specs(self.plan)


def build_steps(plan: Plan, with_test: bool) -> list[Step]:
    """Return every step up to `saved_model` and, if `with_test`, up to the test predictions."""
    memory_step = Step(
        name="check_memory",
        function=check_training_memory,
        inputs={"plan": "params:plan", "train": "documents_train"}
        | ({"test": "documents_test"} if with_test else {}),
        outputs=("memory_estimate",),
        stage="stack",
    )
    assemble_step = Step(
        name="assemble_model",
        function=assemble_pipeline,
        inputs={
            "plan": "params:plan",
            "ensemble": "ensemble.model",
            "open_set": "ensemble.open_set",
            "layout": "layout",
            **{name: get_fitted_dataset(plan, name) for name in plan.components},
        },
        outputs=("saved_model",),
        stage="stack",
    )
    prediction_steps = build_prediction_steps(plan) if with_test else []
    return [memory_step, *build_training_steps(plan), assemble_step, *prediction_steps]


def assemble_pipeline(
    plan: dict[str, Any],
    ensemble: Ensemble,
    open_set: OpenSet,
    layout: dict[str, Any],
    **fitted: Any,
) -> FittedPipeline:
    """Combine the `fitted` components into one model."""
    return FittedPipeline(Plan.model_validate(plan), fitted, ensemble, open_set, layout["input"])


def fit_pipeline(
    plan: Plan, documents: pd.DataFrame, resources: Mapping[str, Any]
) -> tuple[FittedPipeline, list[str]]:
    """Run the training steps in memory, and return the model and the steps' diagnostics."""
    inputs = {
        **resources,
        **collect_specs(plan),
        "params:plan": plan.model_dump(),
        "params:stacker": plan.stacker,
        "params:training": plan.training,
        "documents_train": documents,
        "layout": {"input": {}},
    }
    score_datasets = get_score_datasets(plan, "cv")
    # Steps run in the order of the outputs that need them, so the memory check is the first.
    outputs = ["memory_estimate", "saved_model", "passages_train", "targets"]
    outputs += score_datasets.values()
    executor = Executor(build_steps(plan, with_test=False), inputs, outputs)
    results = executor.run(inputs, progress_description="Training")

    notes = get_notes(results["passages_train"]) + get_notes(results["targets"])
    notes += [format_skip_note(*item) for item in plan.unavailable_models.items()]
    for name, dataset in score_datasets.items():
        scores = results[dataset]
        notes += (
            [format_skip_note(name, scores.skip_reason)] if scores.skip_reason else scores.notes
        )
    return results["saved_model"], notes


def split_batches(documents: pd.DataFrame, label_count: int = 0) -> Iterator[pd.DataFrame]:
    """Yield consecutive batches of about equal size, each within `_BATCH_CHARACTERS`."""
    if len(documents) == 1:
        yield documents
        return
    row_size = max(label_count, _MIN_ROW_CHARACTERS)
    end_offsets = np.cumsum(documents["text"].str.len().to_numpy() + row_size)
    total_size = end_offsets.max(initial=1)
    batch_count = -(-total_size // _BATCH_CHARACTERS)
    for _, batch in documents.groupby((end_offsets - 1) * batch_count // total_size):
        yield batch


def _validate_input(step: Step, arguments: dict[str, Any]) -> None:
    component, spec = arguments["fitted"], arguments["spec"]
    is_member = isinstance(component, Member)
    X = (
        assemble_input(spec, component, arguments)
        if is_member
        else select_inputs(spec.input, arguments)
    )
    if isinstance(component, Component):
        component.validate_input(X)
    else:
        check_estimator_input(component, X)
