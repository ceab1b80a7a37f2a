"""The fitted verifier, which is the content of a saved verification model."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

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
from author_id.graph.specs import PASSAGES, select_inputs
from author_id.graph.transformers import build_apply_step
from author_id.utils.array_checks import check_indices, check_state
from author_id.verification.calibration import Calibrator, RatioModel
from author_id.verification.case import Case, build_cases
from author_id.verification.copies import ReferenceIndex
from author_id.verification.decisions import Reason, Result, Verification
from author_id.verification.domain import MIN_COVERAGE, DomainCheck
from author_id.verification.reference import MIN_AUTHORS
from author_id.verification.settings import Settings
from author_id.verification.trials import make_text_table

_BATCH_PAIRS, _BATCH_TEXTS, _BATCH_CHARACTERS = 10_000, 2_500, 4_000_000
_MIN_GROUPED_AUTHORS = 12


class FittedVerifier(Component):
    """Every fitted component between a pair of texts and its likelihood ratio.

    `settings_` is a dumped `Settings`, `fitted_` holds the transformer or method for each name in
    its plan, and `cohort_authors_` the author index of each cohort passage.
    """

    settings_: dict[str, Any]
    fitted_: dict[str, Any]
    cohort_authors_: np.ndarray
    index_: ReferenceIndex
    domain_check_: DomainCheck
    calibrator_: Calibrator

    @property
    def settings(self) -> Settings:
        if not hasattr(self, "_settings"):
            self._settings = Settings.model_validate(self.settings_)
        return self._settings

    def validate_state(self) -> None:
        check_state(set(self.fitted_) == set(self.settings.plan.components), "every component")
        check_state(
            self.calibrator_.scores_.shape[1] == len(self.settings.plan.models), "every score"
        )
        cohort_size = self.domain_check_.cohort_.shape[0]
        check_indices(self.cohort_authors_, np.int64, (cohort_size,), len(self.index_.labels_))

    def validate_components(self) -> None:
        """Run every component once, so that mismatched dimensions fail when an archive loads."""
        background = np.arange(len(self.cohort_authors_))[-MIN_AUTHORS:]
        self._measure_pairs(["A text.", "Another text."], np.array([[0, 1]]), background)

    def verify(self, pairs: Pairs) -> Verification:
        """Return the result of each pair or series, which does not depend on the others."""
        pairs, cases = pairs.merge_series(), []
        if len(pairs.table):
            cleaned = self._run_steps("documents_test", pairs.get_texts(), {PASSAGES})
            texts = pairs.replace_texts(cleaned[PASSAGES])["text"].tolist()
            cases = build_cases(texts, pairs.table, self.index_, self.calibrator_.max_lengths)
        results = self._score_cases(dict(enumerate(cases)))
        return Verification(pairs, [results[row] for row in sorted(results)], self.index_.labels_)

    def get_ratio_model(self, case: Case) -> RatioModel:
        # An author who only resembles the known one distorts the background, but not the trials.
        excluded = () if case.is_recognised else case.excluded_authors
        return self.calibrator_.get_model(case.lengths, excluded)

    def explain(self, case: Case) -> pd.DataFrame:
        """Return the feature contributions of the first method that has any."""
        background = self._get_background(case.excluded_authors)
        for name, X in self._compute_inputs([case.known.text, case.questioned.text]).items():
            if len(table := self.fitted_[name].explain_pair(X, np.arange(2), background)):
                break
        input_names = self.settings.plan.models[name].inputs
        return table.assign(input=[input_names[index] for index in table["input"]])

    def _score_cases(self, cases: dict[int, Case]) -> dict[int, Result]:
        """Score `cases`, and again those whose known author is recognised in the reference."""
        results, recognised, groups = {}, {}, defaultdict(list)
        get_key = cache(lambda excluded: self._get_background(excluded).tobytes())
        for row, case in cases.items():
            if case.is_copy:
                results[row] = Result(case, "copy")
            elif min(case.known.length, case.questioned.length) < self.settings.min_length:
                results[row] = Result(case, "too_short")
            else:
                groups[get_key(case.excluded_authors)].append(row)
        for key, group in groups.items():
            background = np.frombuffer(key, np.intp)
            if len(np.unique(self.cohort_authors_[background])) < MIN_AUTHORS:
                results |= {row: Result(cases[row], "weak_reference") for row in group}
                continue
            for rows, texts, pairs in _split_batches(group, cases):
                columns = self._measure_pairs(texts, pairs, background)
                for row, author, *measures in zip(rows, *columns, strict=True):
                    if author < 0 or cases[row].excluded_authors:
                        results[row] = self._decide(cases[row], *measures)
                    else:
                        recognised[row] = cases[row].exclude_recognised(author)
        return results | self._score_cases(recognised) if recognised else results

    def _measure_pairs(
        self, texts: list[str], pairs: np.ndarray, background: np.ndarray
    ) -> list[np.ndarray]:
        """Return each pair's recognised known author or -1, then the arguments of `_decide`."""
        inputs, check = self._compute_inputs(texts), self.domain_check_
        scores = [self.fitted_[n].score_pairs(X, pairs, background) for n, X in inputs.items()]
        authors = np.full(len(texts), -1)
        if len(background) == len(self.cohort_authors_):
            name, rows = next(iter(self.settings.plan.models)), np.unique(pairs[:, 0])
            authors[rows] = self.fitted_[name].find_authors(inputs[name], rows, background)
        tokens = check.tokenize(texts)
        deviations = check.score_pairs(check.transform_halves(tokens), pairs, background)
        coverages, subjects = check.compare_words(tokens, pairs)
        return [authors[pairs[:, 0]], np.column_stack(scores), coverages, subjects, deviations]

    def _decide(
        self, case: Case, scores: np.ndarray, coverage: float, subject: float, deviation: float
    ) -> Result:
        if coverage < MIN_COVERAGE:
            return Result(case, "other_language")
        model = self.get_ratio_model(case)
        if not model.is_informative:
            return Result(case, "weak_reference")
        if deviation > self.calibrator_.get_model([case.lengths[0]] * 2).max_deviation:
            return Result(case, "unlike_reference")
        score, (lowest, highest) = float(model.fuse(scores, subject)), model.bounds
        # Rounding hides floating-point differences between batch sizes.
        log10_lr = round(min(max(score, lowest), highest), 4)
        reason: Reason | None = None if self.is_conclusive(log10_lr) else "weak_evidence"
        bound = "at least" if score >= highest else "at most" if score <= lowest else ""
        return Result(case, reason, log10_lr, score, bound)

    def is_conclusive(self, log10_lr: Any) -> Any:
        return (log10_lr != 0) & (abs(log10_lr) >= np.log10(self.settings.min_ratio))

    def _get_background(self, excluded_authors: frozenset[int]) -> np.ndarray:
        """Return the cohort rows without `excluded_authors`.

        As in a trial, a third of the authors go together, so many suspects need few backgrounds.
        """
        groups, authors = {author % 3 for author in excluded_authors}, self.cohort_authors_
        if len(groups) == 1 and len(self.index_.labels_) >= _MIN_GROUPED_AUTHORS:
            return np.flatnonzero(authors % 3 != min(groups))
        return np.flatnonzero(~np.isin(authors, [*excluded_authors]))

    def _compute_inputs(self, texts: list[str]) -> dict[str, Any]:
        """Return each method's input for `texts`, in the order of the calibrator's scores."""
        plan = self.settings.plan
        sources = {source for spec in plan.models.values() for source in spec.inputs}
        inputs = self._run_steps("passages_test", make_text_table(texts), sources)
        return {
            name: select_inputs(plan.models[name].input, inputs) for name in sorted(plan.models)
        }

    def _run_steps(self, dataset: str, table: pd.DataFrame, sources: set[str]) -> dict[str, Any]:
        """Return the output of each component in `sources`, given `table` as `dataset`."""
        plan = self.settings.plan
        outputs = {source: get_output_dataset(plan, source, TEST) for source in sorted(sources)}
        fitted = {get_fitted_dataset(plan, name): each for name, each in self.fitted_.items()}
        inputs = {**fitted, **collect_specs(plan), dataset: table}
        steps = [build_apply_step(plan, name) for name in plan.transformers]
        values = Executor(steps, inputs, [*outputs.values()]).run(inputs)
        return {source: values[name] for source, name in outputs.items()}


def _split_batches(
    rows: list[int], cases: dict[int, Case]
) -> Iterator[tuple[list[int], list[str], np.ndarray]]:
    """Yield some of `rows`, their distinct texts, and each row's two indices into those."""
    batch, pairs, indices, character_count = [], [], dict[str, int](), 0
    for row in rows:
        texts = cases[row].known.text, cases[row].questioned.text
        character_count += sum(len(text) for text in texts if text not in indices)
        batch.append(row)
        pairs.append([indices.setdefault(text, len(indices)) for text in texts])
        is_full = len(indices) >= _BATCH_TEXTS or character_count >= _BATCH_CHARACTERS
        if is_full or len(batch) == _BATCH_PAIRS or row == rows[-1]:
            yield batch, [*indices], np.array(pairs)
            batch, pairs, indices, character_count = [], [], {}, 0
