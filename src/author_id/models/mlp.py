"""scikit-learn's multi-layer perceptron, with early stopping on a group-aware validation split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from sklearn.neural_network import MLPClassifier

from author_id.models.inner_validation import (
    EarlyStopping,
    compute_cross_entropy,
    make_inner_splits_or_use_all_rows,
)
from author_id.models.member import Member, convert_logits_to_scores
from author_id.utils.array_checks import check_floats, check_width
from author_id.utils.progress import track_progress

_FOLD_COUNT, _BATCH_SIZE = 10, 200

Layers = list[tuple[np.ndarray, np.ndarray]]


@dataclass(repr=False, eq=False)
class Mlp(Member):
    """A multi-layer perceptron with the weights of the epoch of minimum validation log loss.

    A tenth of the rows form the validation set. `MLPClassifier`'s built-in early stopping monitors
    accuracy, ignores groups and fails on few rows.

    Args:
        hidden: The width of each hidden layer.
        alpha: The strength of the L2 penalty.
        learning_rate: Adam's learning rate.
        patience: The number of epochs without improvement after which training stops.
        max_epochs: The maximum number of epochs.

    Attributes:
        layers_: The (weights, bias) of each layer.

    Example:
        >>> Mlp(hidden=[256]).fit(components, y, groups).scores(test_components)
    """

    hidden: Sequence[PositiveInt] = (512, 512)
    alpha: NonNegativeFloat = 1e-4
    learning_rate: PositiveFloat = 1e-3
    patience: PositiveInt = 3
    max_epochs: PositiveInt = 200

    gives_probabilities = True

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        train_rows, held_out = make_inner_splits_or_use_all_rows(y, groups, _FOLD_COUNT)[0]
        network = MLPClassifier(
            tuple(self.hidden),
            alpha=self.alpha,
            learning_rate_init=self.learning_rate,
            batch_size=min(_BATCH_SIZE, len(train_rows)),
            # An integer seed would give every epoch the same row order.
            random_state=np.random.RandomState(0),
        )
        early_stopping = EarlyStopping(self.patience)
        for _ in track_progress(range(self.max_epochs), "Training the perceptron"):
            network.partial_fit(X[train_rows], y[train_rows], classes=np.unique(y))
            layers = list(zip(network.coefs_, network.intercepts_, strict=True))
            logits = _compute_scores(layers, X[held_out])[:, :, 0]
            early_stopping.record_loss(compute_cross_entropy(logits, y[held_out]))
            if early_stopping.is_best_epoch:
                self.layers_ = [(weights.copy(), bias.copy()) for weights, bias in layers]
            elif early_stopping.should_stop:
                break
        return self

    def validate_state(self) -> None:
        input_width = None
        for (weights, bias), width in zip(self.layers_, [*self.hidden, None], strict=True):
            check_floats(weights, (input_width, width))
            check_floats(bias, weights.shape[1:])
            input_width = width

    def validate_input(self, X: np.ndarray) -> None:
        check_width(X, len(self.layers_[0][0]))

    def scores(self, X: np.ndarray) -> np.ndarray:
        return _compute_scores(self.layers_, X)


def _compute_scores(layers: Layers, X: np.ndarray) -> np.ndarray:
    for weights, bias in layers[:-1]:
        X = np.maximum(X @ weights + bias, 0)
    weights, bias = layers[-1]
    return convert_logits_to_scores(X @ weights + bias)
