"""A pretrained causal language model with per-label adapters, scored by likelihood."""

from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, PreTrainedModel
from transformers.pytorch_utils import Conv1D

from author_id.models.likelihood import CHANNEL_COUNT, compute_likelihood_channels
from author_id.models.member import MIN_PROBABILITY
from author_id.models.neural.runtime import enable_autocast, get_compute_dtype
from author_id.models.pretrained.base import Pretrained
from author_id.models.pretrained.checkpoints import parse_config
from author_id.utils.array_checks import check_indices, check_state

# Larger arrays are mapped anew from the operating system, which costs more than the arithmetic.
_MAX_LOGITS_PER_CHUNK = 2_000_000


@dataclass(kw_only=True, repr=False, eq=False)
class CausalModel(Pretrained):
    """A frozen causal language model with low-rank adapters for each label.

    See `Pretrained` for more arguments and attributes.

    Args:
        rank: The rank of the adapters.
        most_labels: The label count above which the member is skipped, because scoring runs the
            model once per label.

    Attributes:
        seen_ids_: The sorted token ids that occur in training.
        seen_id_count_: The length of `seen_ids_`.

    Example:
        >>> CausalModel(rank=16).fit(passages, y).scores(test_passages)
    """

    english_model: str = "HuggingFaceTB/SmolLM2-135M"
    multilingual_model: str | None = None
    rank: PositiveInt = 32
    most_labels: PositiveInt = 10
    training_tokens: PositiveInt = 1_000_000
    epochs: PositiveInt = 1
    batch_size: PositiveInt = 16
    learning_rate: float = 0.003

    _auto_class: ClassVar[Any] = AutoModelForCausalLM
    _model_types = ("gpt2", "llama", "qwen2")
    _adds_special_tokens = False
    gives_probabilities = False
    _channel_count = CHANNEL_COUNT

    def continue_fit(self, X: Any, y: np.ndarray) -> Self:
        self._set_seen_ids(X, self.seen_ids_)
        return super().continue_fit(X, y)

    def validate_state(self) -> None:
        super().validate_state()
        ids = self.seen_ids_
        vocabulary_size = parse_config(self.config_, self._model_types).vocab_size
        check_indices(ids, np.int64, (self.seen_id_count_,), vocabulary_size)
        check_state(len(ids) and ids[0] == 0 and (np.diff(ids) > 0).all(), "ids ascending from 0")

    def find_skip_reason(self, X: Any, y: np.ndarray) -> str | None:
        if (label_count := y.max() + 1) > self.most_labels:
            return f"{label_count:,} labels exceed most_labels={self.most_labels}"
        return super().find_skip_reason(X, y)

    def _initialise_module(self, X: pd.DataFrame) -> nn.Module:
        model = self._load_checkpoint(X)
        self._set_seen_ids(X, np.zeros(1, np.int64))
        return self._wrap_model(model)

    def _set_seen_ids(self, X: pd.DataFrame, initial_ids: np.ndarray) -> None:
        self.seen_ids_ = np.union1d(self._prepare_inputs(X).ids, initial_ids)
        # No weight's shape depends on `seen_ids_`, so only this count reveals a truncated array.
        self.seen_id_count_ = len(self.seen_ids_)

    def _wrap_model(self, model: PreTrainedModel) -> nn.Module:
        return _LabelledModel(model, self.n_labels_, self.rank, self.seen_ids_)

    def _compute_loss(self, module: nn.Module, batch: list[Tensor], labels: Tensor) -> Tensor:
        return -module(*batch, labels).sum() / len(labels)

    def _score_batch(self, module: nn.Module, batch: list[Tensor]) -> np.ndarray:
        ids, mask = batch
        label_log_probabilities = [
            module(ids, mask, torch.full_like(ids[:, 0], label)) for label in range(self.n_labels_)
        ]
        probabilities = torch.stack(label_log_probabilities, dim=1).exp().clamp(min=MIN_PROBABILITY)
        offsets = np.cumsum([0, *mask.sum(dim=1).tolist()])
        return compute_likelihood_channels(probabilities.cpu().numpy(), offsets)


class _Adapter(nn.Module):
    """A normalisation layer, plus a label-dependent low-rank update to its output.

    `shared` learns what all labels have in common, such as the period, and `own` the per-label
    offsets. These attribute names are keys of stored weights.
    """

    labels: Tensor

    def __init__(self, norm: Any, n_labels: int, rank: int) -> None:
        super().__init__()
        hidden_size = len(norm.weight)
        self.norm = norm
        self.down = nn.Linear(hidden_size, rank, bias=False)
        self.shared = nn.Parameter(torch.zeros(rank, hidden_size))
        self.own = nn.Parameter(torch.zeros(n_labels, rank, hidden_size))

    def forward(self, states: Tensor) -> Tensor:
        # Layers differ tenfold in scale but share one learning rate.
        scale = self.norm.weight.abs().mean() / len(self.shared) ** 0.5
        normed = self.norm(states)
        rms = normed.detach().norm(dim=2, keepdim=True) / normed.shape[2] ** 0.5
        features = torch.tanh(self.down(normed) / (rms + 1e-6))
        up_projection = ((self.shared + self.own) * scale).index_select(0, self.labels)
        return torch.baddbmm(normed, features, up_projection)


class _LabelledModel(nn.Module):
    """Returns each token's log-probability under its row's label, with the rows concatenated.

    The output layer dominates a small model's cost, so the softmax covers only `seen_ids`.
    """

    def __init__(self, model: Any, n_labels: int, rank: int, seen_ids: np.ndarray) -> None:
        super().__init__()
        model.requires_grad_(False)
        self.body = model.base_model
        self.first_id = model.config.bos_token_id or model.config.eos_token_id or 0
        output = model.get_output_embeddings()
        is_tied = output.weight is self.body.get_input_embeddings().weight
        self.untied_output = None if is_tied else output
        self.seen_ids = nn.Buffer(torch.tensor(seen_ids, dtype=torch.long), persistent=False)
        self.adapters = []
        for name, layer in list(self.body.named_modules()):
            if type(layer).__name__.endswith("Norm"):
                self.adapters.append(_Adapter(layer, n_labels, rank))
                self.body.set_submodule(name, self.adapters[-1])
            elif isinstance(layer, nn.Linear | Conv1D):
                # Frozen weights are converted once, not at every step.
                layer.to(get_compute_dtype())

    def forward(self, ids: Tensor, mask: Tensor, labels: Tensor) -> Tensor:
        self.body.eval()
        for adapter in self.adapters:
            adapter.labels = labels
        shifted_ids = nn.functional.pad(ids[:, :-1], (1, 0), value=self.first_id)
        with enable_autocast():
            states = self.body(input_ids=shifted_ids, use_cache=False).last_hidden_state[mask]
        ids = ids[mask]
        seen_indices = torch.searchsorted(self.seen_ids, ids).clamp(max=len(self.seen_ids) - 1)
        chunk_size = max(1, _MAX_LOGITS_PER_CHUNK // len(self.seen_ids))
        chunks = zip(states.split(chunk_size), seen_indices.split(chunk_size), strict=True)
        log_probabilities = torch.cat([*starmap(self._compute_seen_log_probabilities, chunks)])

        # An unseen token's log-odds follow from its logit margin over any one seen token.
        reference_ids = self.seen_ids[seen_indices]
        margin = (states.float() * (self.vectors[ids] - self.vectors[reference_ids])).sum(dim=1)
        return torch.where(
            ids == reference_ids,
            log_probabilities,
            nn.functional.logsigmoid(log_probabilities + margin),
        )

    def _compute_seen_log_probabilities(self, states: Tensor, seen_indices: Tensor) -> Tensor:
        logits = nn.functional.linear(states.to(self.seen_vectors.dtype), self.seen_vectors)
        return -nn.functional.cross_entropy(logits.float(), seen_indices, reduction="none")

    @property
    def vectors(self) -> Tensor:
        return (self.untied_output or self.body.get_input_embeddings()).weight

    @cached_property
    def seen_vectors(self) -> Tensor:
        # GPT-2's logits are near -100, where bfloat16 has a resolution of 0.5, so they are centred.
        vectors = self.vectors[self.seen_ids]
        return (vectors - vectors.mean(dim=0)).to(get_compute_dtype())
