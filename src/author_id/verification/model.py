"""The fitted verifier, which is the content of a saved verification model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from author_id.component import Component
from author_id.corpus.pairs import Pairs
from author_id.graph.dataset_names import (
    TEST,
    collect_specs,
    get_fitted_dataset,
    get_output_dataset,
)
from author_id.graph.executor import Executor
from author_id.graph.specs import select_inputs
from author_id.graph.transformers import build_apply_step
from author_id.utils.array_checks import check_indices, check_state
from author_id.verification.calibration import Calibrator, RatioModel
from author_id.verification.case import Case, build_cases
from author_id.verification.copies import ReferenceIndex
from author_id.verification.decisions import Reason, Result
from author_id.verification.domain import MIN_COVERAGE, DomainCheck
from author_id.verification.reference import MIN_AUTHORS
from author_id.verification.settings import Settings
from author_id.verification.trials import make_text_table

_BATCH_PAIRS, _BATCH_CHARACTERS = 250, 4_000_000


@dataclass(frozen=True)
class _Batch:
    """The distinct texts of some cases, and each case's (known, questioned) indices into them."""

    texts: list[str]
    pairs: np.ndarray

    @classmethod
    def from_cases(cls, cases: list[Case]) -> _Batch:
        indices: dict[str, int] = {}
        sides = (side for case in cases for side in (case.known, case.questioned))
        pairs = [indices.setdefault(side.text, len(indices)) for side in sides]
        return cls(list(indices), np.reshape(pairs, (-1, 2)))


class FittedVerifier(Component):
    """Every fitted component between a pair of texts and its likelihood ratio.

    `settings_` is a dumped `Settings`, `fitted_` holds the transformer or method for each name in
    its plan, and `cohort_authors_` the author index of each cohort passage.
    """

    def assemble(
        self,
        settings: Settings,
        fitted: dict[str, Any],
        cohort_authors: np.ndarray,
        index: ReferenceIndex,
        domain_check: DomainCheck,
        calibrator: Calibrator,
    ) -> Self:
        self.settings_, self.fitted_ = settings.model_dump(), fitted
        self.cohort_authors_, self.index_ = cohort_authors, index
        self.domain_check_, self.calibrator_ = domain_check, calibrator
        return self

    @property
    def settings(self) -> Settings:
        if not hasattr(self, "_settings"):
            self._settings = Settings.model_validate(self.settings_)
        return self._settings

    @property
    def method_names(self) -> list[str]:
        """The names of the methods, in the order of the calibrator's score columns."""
        return sorted(self.settings.plan.models)

    def validate_state(self) -> None:
        check_state(set(self.fitted_) == set(self.settings.plan.components), "every component")
        check_state(self.calibrator_.scores_.shape[1] == len(self.method_names), "every score")
        cohort_size = self.domain_check_.cohort_.shape[0]
        check_indices(self.cohort_authors_, np.int64, (cohort_size,), len(self.index_.labels_))

    def validate_components(self) -> None:
        """Run every component once, so that mismatched dimensions fail when an archive loads."""
        batch = _Batch(["A text.", "Another text."], np.array([[0, 1]]))
        background = np.arange(len(self.cohort_authors_))[-MIN_AUTHORS:]
        self._compute_scores(batch, background)

    def verify(self, pairs: Pairs) -> list[Result]:
        """Return the result of each pair, which does not depend on the other pairs."""
        if pairs.table.empty:
            return []
        cleaned = self._run_steps("documents_test", pairs.get_texts(), ["passages_test"])
        texts = pairs.replace_texts(cleaned["passages_test"])["text"].tolist()
        cases = build_cases(texts, pairs.table, self.index_, self.calibrator_.max_lengths)
        results: dict[int, Result] = {}
        groups: dict[frozenset[int], list[int]] = defaultdict(list)
        for row, case in enumerate(cases):
            if min(case.known.length, case.questioned.length) < self.settings.min_length:
                results[row] = Result(case, Reason.TOO_SHORT)
            else:
                groups[case.excluded_authors].append(row)
        for rows in groups.values():
            for batch in _split_batches(rows, cases):
                results.update(zip(batch, self._score([cases[row] for row in batch]), strict=True))
        return [results[row] for row in range(len(cases))]

    def get_ratio_model(self, case: Case) -> RatioModel:
        return self.calibrator_.get_model(case.lengths, case.excluded_authors)

    def explain(self, case: Case) -> dict[str, pd.DataFrame]:
        """Return each method's feature contributions, with the name of each feature's input."""
        batch, background = _Batch.from_cases([case]), self._get_background(case)
        tables = {}
        for name, X in self._compute_inputs(batch).items():
            table = self.fitted_[name].explain_pair(X, batch.pairs[0], background)
            input_names = self.settings.plan.models[name].inputs
            tables[name] = table.assign(input=[input_names[index] for index in table["input"]])
        return tables

    def _score(self, cases: list[Case]) -> list[Result]:
        """Score `cases`, which all exclude the same authors."""
        background = self._get_background(cases[0])
        if len(np.unique(self.cohort_authors_[background])) < MIN_AUTHORS:
            return [Result(case, Reason.WEAK_REFERENCE) for case in cases]
        measures = self._compute_scores(_Batch.from_cases(cases), background)
        return [*map(self._decide, cases, *measures, strict=True)]

    def _compute_scores(self, batch: _Batch, background: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return each pair's method scores, lower coverage, and shared deviation."""
        frequencies, coverages = self.domain_check_.transform(batch.texts)
        deviations = self.domain_check_.score_pairs(frequencies, batch.pairs, background)
        scores = np.column_stack(
            [
                self.fitted_[name].score_pairs(X, batch.pairs, background)
                for name, X in self._compute_inputs(batch).items()
            ]
        )
        return scores, coverages[batch.pairs].min(axis=1), deviations

    def _decide(self, case: Case, scores: np.ndarray, coverage: float, deviation: float) -> Result:
        if coverage < MIN_COVERAGE:
            return Result(case, Reason.OTHER_LANGUAGE)
        model, is_copy = self.get_ratio_model(case), case.is_copy
        if not model.is_informative:
            return Result(case, Reason.WEAK_REFERENCE)
        if deviation > model.max_deviation and not is_copy:
            return Result(case, Reason.UNLIKE_REFERENCE)
        # Rounding hides floating-point differences between batch sizes.
        log10_lr = round(float(model.compute_log10_lr(scores[None])[0]), 4)
        is_weak = log10_lr == 0 or abs(log10_lr) < np.log10(self.settings.min_ratio)
        reason = Reason.WEAK_EVIDENCE if is_weak else Reason.COPY if is_copy else None
        return Result(case, reason, log10_lr, scores)

    def _get_background(self, case: Case) -> np.ndarray:
        return np.flatnonzero(~np.isin(self.cohort_authors_, list(case.excluded_authors)))

    def _compute_inputs(self, batch: _Batch) -> dict[str, Any]:
        """Return each method's input for the texts of `batch`."""
        plan = self.settings.plan
        datasets = {
            source: get_output_dataset(plan, source, TEST)
            for spec in plan.models.values()
            for source in spec.inputs
        }
        outputs = self._run_steps(
            "passages_test", make_text_table(batch.texts), [*datasets.values()]
        )
        inputs = {source: outputs[dataset] for source, dataset in datasets.items()}
        return {name: select_inputs(plan.models[name].input, inputs) for name in self.method_names}

    def _run_steps(self, dataset: str, table: pd.DataFrame, outputs: list[str]) -> dict[str, Any]:
        plan = self.settings.plan
        fitted = {get_fitted_dataset(plan, name): each for name, each in self.fitted_.items()}
        inputs = {**fitted, **collect_specs(plan), dataset: table}
        steps = [build_apply_step(plan, name) for name in plan.transformers]
        return Executor(steps, inputs, outputs).run(inputs)


def _split_batches(rows: list[int], cases: list[Case]) -> Iterator[list[int]]:
    batch: list[int] = []
    character_count = 0
    for row in rows:
        batch.append(row)
        character_count += sum(cases[row].lengths)
        if len(batch) == _BATCH_PAIRS or character_count > _BATCH_CHARACTERS or row == rows[-1]:
            yield batch
            batch, character_count = [], 0
