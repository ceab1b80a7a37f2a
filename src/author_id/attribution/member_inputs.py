"""Assemble a member's input from several feature sets and from other models' scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from author_id.graph.specs import ModelSpec, select_inputs


@dataclass(frozen=True)
class NestedScores:
    """A model's scores for the training passages, as input for another model.

    Plain out-of-fold scores would leak: the scores of the training rows would come from fits
    that included the rows being validated.

    Attributes:
        values: The out-of-fold scores, on which the other model's final fit is trained.
        values_by_fold: For each fold, scores of all rows that do not depend on that fold's labels.
    """

    values: np.ndarray
    values_by_fold: dict[int, np.ndarray]


def assemble_input(
    spec: ModelSpec, inputs: dict[str, Any], held_out_fold: int | None = None
) -> Any:
    """Return the input of the model `spec`, with a list of matrices concatenated by column."""
    X = select_inputs(spec.input, inputs)
    parts = tuple(_select_scores(part, held_out_fold) for part in (X if type(X) is tuple else [X]))
    if not all(isinstance(part, np.ndarray) or sparse.issparse(part) for part in parts):
        return parts if type(X) is tuple else parts[0]
    matrices = [part if part.ndim == 2 else part.reshape(len(part), -1) for part in parts]
    if len(matrices) == 1:
        return matrices[0]
    if any(map(sparse.issparse, matrices)):
        return sparse.hstack([*map(sparse.csr_array, matrices)], format="csr")
    return np.hstack(matrices)


def _select_scores(part: Any, held_out_fold: int | None) -> Any:
    if isinstance(part, NestedScores):
        part = part.values if held_out_fold is None else part.values_by_fold[held_out_fold]
    if isinstance(part, np.ndarray) and part.shape[2:] == (0,):
        # A skipped model has no channels, but an estimator needs at least one feature.
        return np.zeros((*part.shape[:2], 1), np.float32)
    return part
