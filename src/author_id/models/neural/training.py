"""The base class of all networks, with their training loop."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

from author_id.errors import UserError
from author_id.models.inner_validation import EarlyStopping, make_inner_splits
from author_id.models.member import Member
from author_id.models.neural.batches import Inputs, make_scoring_batches, make_training_batches
from author_id.models.neural.runtime import get_device, isolate_torch_state
from author_id.utils.array_checks import check_array, check_state
from author_id.utils.progress import track_progress

# A small corpus gets smaller batches, so that an epoch has enough optimiser steps.
_MIN_STEPS_PER_EPOCH, _MIN_BATCH_SIZE = 32, 4
# These give an exponential moving average over about the last half epoch.
_AVERAGE_UPDATES_PER_EPOCH, _AVERAGE_UPDATE_WEIGHT = 16, 0.15


@dataclass(kw_only=True, repr=False, eq=False)
class Network(Member):
    """The base class of PyTorch members.

    A subclass implements `_initialise_module`, `_build_module` and `_prepare_inputs`. The other
    hooks have defaults for a classifier.

    Args:
        epochs: The maximum number of epochs.
        patience: The number of epochs without improvement after which training stops.
        stopping_folds: One row in this many is used for validation, to select the best epoch. With
            None, all epochs run on all rows.
        batch_size: The number of rows in a batch; a small corpus uses fewer.
        learning_rate: The optimiser's learning rate.
        length_percentile: The percentile of row lengths to which training rows are truncated.
        seed: The seed for initialisation, dropout and batch order.

    Attributes:
        n_labels_: The number of labels.
        weights_: The module's state dict, as NumPy arrays.
        losses_: The validation loss of each epoch.
    """

    epochs: PositiveInt = 30
    patience: int = 3
    stopping_folds: int | None = 10
    batch_size: PositiveInt = 64
    learning_rate: float = 0.003
    length_percentile: float = 95
    seed: int = 0

    # At a constant learning rate, averaged weights have lower variance than the final weights.
    _averages_weights: ClassVar[bool] = True
    # Token networks use sparse gradients, which MPS supports only in part.
    _supports_mps: ClassVar[bool] = False
    gives_probabilities = True
    _channel_count = 1
    _make_scoring_batches = staticmethod(make_scoring_batches)

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self._clear_caches()
        self.n_labels_ = int(y.max()) + 1
        splits = make_inner_splits(y, groups, self.stopping_folds) if self.stopping_folds else []
        train_indices, validation_indices = (
            splits[0] if splits else (np.arange(len(y)), np.arange(0))
        )
        with isolate_torch_state(self.seed):
            module = self._initialise_module(X).to(self._device)
            inputs = self._prepare_inputs(X)
            self._train_module(module, inputs, y, train_indices, validation_indices)
        return self

    def validate_state(self) -> None:
        """Check the values in `weights_`; `_module` checks their shapes and dtypes."""
        for array in getattr(self, "weights_", {}).values():
            check_array(array, array.dtype.type, array.shape)

    def scores(self, X: Any) -> np.ndarray:
        inputs = self._prepare_inputs(X)
        scores = np.empty((len(inputs.lengths), self.n_labels_, self._channel_count), np.float32)
        with isolate_torch_state(self.seed), torch.no_grad():
            for rows in track_progress(
                self._make_scoring_batches(inputs.lengths), f"{self._display_name}, scoring"
            ):
                arrays = inputs.get_batch(rows, None)
                batch = [torch.as_tensor(array, device=self._device) for array in arrays]
                scores[rows] = self._score_batch(self._module, batch)
        return scores - scores.mean(axis=1, keepdims=True)

    def _initialise_module(self, X: Any) -> nn.Module:
        """Store the attributes that depend on `X`, and return the module to train."""
        raise NotImplementedError

    def _build_module(self) -> nn.Module:
        """Return a module whose parameter shapes match `weights_`."""
        raise NotImplementedError

    def _prepare_inputs(self, X: Any) -> Inputs:
        raise NotImplementedError

    def _create_optimizers(self, module: nn.Module) -> list[Optimizer]:
        return [torch.optim.Adam(module.parameters(), self.learning_rate, fused=True)]

    def _plan_batches(self, lengths: np.ndarray, batch_size: int) -> list[list[np.ndarray]]:
        """Return the batches of each epoch."""
        rng = np.random.default_rng(self.seed)
        return [make_training_batches(lengths, batch_size, rng) for _ in range(self.epochs)]

    def _get_learning_rate_factor(self, progress: float) -> float:
        """Return the learning rate multiplier at `progress`, the completed fraction of steps."""
        return 1.0

    def _compute_loss(self, module: nn.Module, batch: list[Tensor], labels: Tensor) -> Tensor:
        """Return the mean loss over the rows of `batch`."""
        return nn.functional.cross_entropy(module(*batch), labels)

    def _score_batch(self, module: nn.Module, batch: list[Tensor]) -> np.ndarray:
        """Return scores of shape (rows, labels, `_channel_count`)."""
        return module(*batch).unsqueeze(2).cpu().numpy()

    def _convert_for_storage(self, weights: Tensor) -> np.ndarray:
        return weights.cpu().numpy().copy()

    @property
    def _display_name(self) -> str:
        return type(self).__name__

    @property
    def _device(self) -> torch.device:
        return get_device(allow_mps=self._supports_mps)

    @cached_property
    def _module(self) -> nn.Module:
        module = self._build_module()
        expected = {
            name: (
                tuple(tensor.shape),
                self._convert_for_storage(torch.empty(0, dtype=tensor.dtype)).dtype,
            )
            for name, tensor in module.state_dict().items()
        }
        actual = {name: (array.shape, array.dtype) for name, array in self.weights_.items()}
        check_state(actual == expected, "the shapes and dtypes of the network's parameters")
        module.load_state_dict({name: torch.tensor(array) for name, array in self.weights_.items()})
        return module.to(self._device).eval()

    def _train_module(
        self,
        module: nn.Module,
        inputs: Inputs,
        y: np.ndarray,
        train_indices: np.ndarray,
        validation_indices: np.ndarray,
    ) -> None:
        """Train `module`, and store in `weights_` the epoch with the minimum validation loss."""
        lengths = inputs.lengths[train_indices]
        max_length = int(np.ceil(np.percentile(lengths, self.length_percentile)))
        batch_size = min(
            self.batch_size, max(_MIN_BATCH_SIZE, len(train_indices) // _MIN_STEPS_PER_EPOCH)
        )
        epoch_batches = self._plan_batches(lengths, batch_size)
        epoch_count, step_count = len(epoch_batches), max(1, sum(map(len, epoch_batches)))
        schedulers = [
            LambdaLR(
                optimizer, lambda step: self._get_learning_rate_factor((step + 0.5) / step_count)
            )
            for optimizer in self._create_optimizers(module)
        ]
        averaged_module = deepcopy(module) if self._averages_weights else module

        early_stopping = EarlyStopping(self.patience)
        for epoch, batches in enumerate(epoch_batches):
            module.train()
            averaging_interval = max(1, len(batches) // _AVERAGE_UPDATES_PER_EPOCH)
            stage = f"epoch {epoch + 1} of at most {epoch_count}" if epoch_count > 1 else "training"
            description = f"{self._display_name}, {stage}"
            for step, batch in enumerate(track_progress(batches, description), 1):
                rows = train_indices[batch]
                self._compute_finite_loss(module, inputs, y, rows, max_length).backward()
                for scheduler in schedulers:
                    scheduler.optimizer.step()
                    scheduler.optimizer.zero_grad()
                    scheduler.step()
                if averaged_module is not module and step % averaging_interval == 0:
                    _update_moving_average(averaged_module, module)

            if len(validation_indices):
                loss = self._compute_mean_loss(averaged_module, inputs, y, validation_indices)
                early_stopping.record_loss(loss)
            if early_stopping.is_best_epoch:
                self.weights_ = {
                    name: self._convert_for_storage(weights)
                    for name, weights in averaged_module.state_dict().items()
                }
            elif early_stopping.should_stop:
                break
        self.losses_ = early_stopping.losses

    @torch.no_grad()
    def _compute_mean_loss(
        self, module: nn.Module, inputs: Inputs, y: np.ndarray, rows: np.ndarray
    ) -> float:
        module.eval()
        return sum(
            len(batch) * self._compute_finite_loss(module, inputs, y, rows[batch], None).item()
            for batch in self._make_scoring_batches(inputs.lengths[rows])
        ) / len(rows)

    def _compute_finite_loss(
        self,
        module: nn.Module,
        inputs: Inputs,
        y: np.ndarray,
        rows: np.ndarray,
        max_length: int | None,
    ) -> Tensor:
        arrays = [*inputs.get_batch(rows, max_length), y[rows].astype(np.int64)]
        *batch, labels = (torch.as_tensor(array, device=self._device) for array in arrays)
        loss = self._compute_loss(module, batch, labels)
        if not loss.isfinite():
            raise UserError(
                f"The loss of {self._display_name} is not finite ({loss.item()}); lower "
                "`learning_rate`, and check that the input has no missing or infinite values."
            )
        return loss


def _update_moving_average(average: nn.Module, current: nn.Module) -> None:
    current_tensors = current.state_dict()
    for name, tensor in average.state_dict().items():
        if tensor.is_floating_point():
            tensor.lerp_(current_tensors[name], _AVERAGE_UPDATE_WEIGHT)
