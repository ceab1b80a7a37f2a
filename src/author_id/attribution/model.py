"""The fitted pipeline, which is the content of a saved model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from author_id.attribution.decisions import Decisions
from author_id.attribution.member_inputs import assemble_input
from author_id.attribution.open_set import OpenSet
from author_id.attribution.stacking import Ensemble
from author_id.attribution.steps import (
    build_prediction_steps,
    get_score_datasets,
)
from author_id.attribution.threshold_open_set import ThresholdOpenSet
from author_id.component import Component
from author_id.corpus.series import get_answer_indices
from author_id.errors import UserError
from author_id.graph.dataset_names import TEST, collect_specs, get_fitted_dataset
from author_id.graph.executor import Executor
from author_id.graph.plan import Plan
from author_id.graph.specs import select_inputs
from author_id.graph.step import Step
from author_id.models.member import Member
from author_id.utils.array_checks import InvalidStateError, check_estimator_input
from author_id.utils.optional_dependencies import is_thread_safe
from author_id.utils.parallel import stream_in_threads

# Scoring in batches of this size keeps memory use independent of the size of the input.
_BATCH_CHARACTERS = 2_500_000
# The minimum number of characters that each row adds to a batch's size, for its scores.
_MIN_ROW_CHARACTERS = 50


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
        """Return the probabilities of each label, with a row for each document or series."""
        results = self._predict_batches(documents, "ensemble.verdicts_test", open_set=False)
        empty = np.empty((0, len(self.labels)))
        return np.concatenate([empty, *(each.probabilities for each in results)])

    def predict(self, documents: pd.DataFrame, open_set: bool) -> Decisions:
        """Return the answer for each document or series; `open_set` allows an unknown author."""
        if open_set:
            self.open_set.check_available()
        results = self._predict_batches(documents, "ensemble.decisions_test", open_set)
        empty = np.empty((0, len(self.labels))), np.empty(0, int), np.empty(0), np.empty(0, object)
        return Decisions(*map(np.concatenate, zip(empty, *results, strict=True)))

    def _predict_batches(self, documents: pd.DataFrame, output: str, open_set: bool) -> Iterator:
        def predict_batch(batch: pd.DataFrame) -> Any:
            if len(batch) > 1:
                # Pooling groups passages by id, and the user's ids may repeat.
                batch = batch.assign(document=np.arange(len(batch)).astype(str))
            inputs = {"documents_test": batch, "params:open_set": open_set}
            result = self._run_steps(inputs, [output])[output]
            # Dimensions do not depend on the texts, so one complete prediction validates them.
            self._is_validated = True
            return result

        return self.map_batches(predict_batch, split_batches(documents, len(self.labels)))

    def clean_documents(self, documents: pd.DataFrame, until: str = "passages_test") -> Any:
        """Run the cleaning steps on `documents` and return the dataset named `until`."""
        return self._run_steps({"documents_test": documents}, [until])[until]

    def score_members(
        self, table: pd.DataFrame, dataset: str = "passages_test"
    ) -> dict[str, np.ndarray]:
        """Return each model's scores, with `table` as `dataset`: documents at any cleaning step."""
        score_datasets = get_score_datasets(self.plan, TEST)
        outputs = self._run_steps({dataset: table}, list(score_datasets.values()))
        return dict(zip(score_datasets, outputs.values(), strict=True))

    def map_batches[Result](
        self, function: Callable[[pd.DataFrame], Result], batches: Iterable[pd.DataFrame]
    ) -> Iterator[Result]:
        """Apply `function` to `batches` in order, in threads if every component is thread-safe."""
        return (stream_in_threads if self.is_thread_safe else map)(function, batches)

    def _run_steps(self, inputs: dict[str, Any], outputs: Sequence[str]) -> dict[str, Any]:
        key, inputs = (*inputs, *outputs), self._fitted_datasets | inputs
        if key not in self._executors:
            self._executors[key] = Executor(build_prediction_steps(self.plan), inputs, outputs)
        if self._is_validated:
            return self._executors[key].run(inputs)
        try:
            return self._executors[key].run(inputs, self._validate_input)
        except InvalidStateError as error:
            raise UserError(str(self.damage_message)) from error

    def _validate_input(self, step: Step, arguments: dict[str, Any]) -> None:
        if "ensemble" in arguments:
            scores = {name: arguments[name] for name in self.plan.models}
            self.ensemble.validate_input(scores)
            self.open_set.validate_input(scores)
            return
        component, spec = arguments["fitted"], arguments["spec"]
        is_member = isinstance(component, Member)
        X = assemble_input(spec, arguments) if is_member else select_inputs(spec.input, arguments)
        if isinstance(component, Component):
            component.validate_input(X)
        else:
            check_estimator_input(component, X)

    @cached_property
    def _fitted_datasets(self) -> dict[str, Any]:
        fitted = {get_fitted_dataset(self.plan, name): each for name, each in self.fitted.items()}
        fitted |= {"ensemble.model": self.ensemble, "ensemble.open_set": self.open_set}
        return fitted | collect_specs(self.plan)


def assemble_pipeline(
    plan: dict[str, Any],
    ensemble: Ensemble,
    open_set: OpenSet,
    layout: dict[str, Any],
    **fitted: Any,
) -> FittedPipeline:
    """Combine the `fitted` components into one model."""
    return FittedPipeline(Plan.model_validate(plan), fitted, ensemble, open_set, layout["input"])


def split_batches(documents: pd.DataFrame, label_count: int = 0) -> Iterator[pd.DataFrame]:
    """Yield batches of about equal size within `_BATCH_CHARACTERS`, but never split a series."""
    if len(documents) == 1:
        yield documents
        return
    sizes = documents["text"].str.len().to_numpy() + max(label_count, _MIN_ROW_CHARACTERS)
    units = get_answer_indices(documents)
    end_offsets = np.cumsum(np.bincount(units, sizes))[units].astype(np.int64)
    total_size = end_offsets.max(initial=1)
    batch_count = -(-total_size // _BATCH_CHARACTERS)
    for _, batch in documents.groupby((end_offsets - 1) * batch_count // total_size):
        yield batch
