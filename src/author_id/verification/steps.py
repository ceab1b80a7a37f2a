"""The functions of the steps in `pipelines/verify`, from a reference to a fitted verifier."""

from typing import Any

import numpy as np
import pandas as pd

from author_id.corpus.pairs import Pairs
from author_id.errors import UserError
from author_id.graph.dataset_names import TEST, TRAIN
from author_id.graph.specs import ModelSpec, select_inputs
from author_id.verification.calibration import Calibrator
from author_id.verification.copies import ReferenceIndex
from author_id.verification.domain import DomainCheck
from author_id.verification.method import Method
from author_id.verification.model import FittedVerifier
from author_id.verification.settings import make_settings
from author_id.verification.trials import score_trials


def index_reference(raw: Pairs, reference: Pairs) -> ReferenceIndex:
    return ReferenceIndex().fit(raw, reference)


def fit_method(
    spec: ModelSpec, cohort: pd.DataFrame, trials: pd.DataFrame, **inputs: Any
) -> tuple[Method, np.ndarray]:
    """Return the fitted method and its out-of-fold scores; `inputs` are named `NAME_SPLIT`."""
    cohort_input, sample_input = (
        select_inputs(spec.input, {name: inputs[f"{name}_{split}"] for name in spec.inputs})
        for split in (TRAIN, TEST)
    )
    authors = cohort["author"].to_numpy()
    method = spec.build().fit(cohort_input, authors)
    scores = score_trials(method, sample_input, trials, authors)
    if not np.isfinite(scores).all():
        raise UserError(f"{spec.class_path} returned NaN or infinite scores; check its `args`.")
    return method, scores


def fit_calibration(
    cohort: pd.DataFrame, samples: pd.DataFrame, trials: pd.DataFrame, **scores: np.ndarray
) -> tuple[DomainCheck, Calibrator]:
    """The calibrator stores the methods' `scores` in the order of their names."""
    authors = cohort["author"].to_numpy()
    check = DomainCheck().fit(cohort["text"].tolist(), authors)
    tokens = check.tokenize(samples["text"].tolist())
    deviations = score_trials(check, check.transform_halves(tokens), trials, authors)
    _, subjects = check.compare_words(tokens, trials[["known", "questioned"]].to_numpy())
    columns = np.column_stack([scores[name] for name in sorted(scores)])
    return check, Calibrator().fit(trials, columns, deviations, subjects)


def assemble_verifier(
    section: dict[str, Any],
    cohort: pd.DataFrame,
    index: ReferenceIndex,
    domain_check: DomainCheck,
    calibrator: Calibrator,
    **fitted: Any,
) -> FittedVerifier:
    verifier = FittedVerifier()
    verifier.settings_, verifier.fitted_ = make_settings(section).model_dump(), fitted
    verifier.cohort_authors_, verifier.index_ = cohort["author"].to_numpy(), index
    verifier.domain_check_, verifier.calibrator_ = domain_check, calibrator
    return verifier
