"""Modules over token sequences. A row's output is independent of the padding in its batch.

Attribute names of submodules and parameters are the keys of stored weights.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import cast

import torch
from torch import Tensor, nn

from author_id.errors import UserError
from author_id.features.embedded import PADDING


class TokenClassifier(nn.Module):
    """Embeds tokens, pools each row to one vector with `encoder`, and applies `head`.

    A token's embedding is its scaled initial vector plus a learned offset. Only the offsets
    (`changes`) are stored, and a word absent from training retains its pretrained vector.
    """

    def __init__(
        self,
        vocabulary_size: int,
        embedding_size: int,
        start_scale: float,
        word_dropout: float,
        encoder: nn.Module,
        head: nn.Module,
    ) -> None:
        super().__init__()
        self.changes = nn.Embedding(
            vocabulary_size, embedding_size, padding_idx=PADDING, sparse=True
        )
        nn.init.zeros_(self.changes.weight)
        self.start_scale = start_scale
        self.word_dropout = word_dropout
        self.encoder = encoder
        self.head = head

    def forward(self, token_indices: Tensor, initial_vectors: Tensor) -> Tensor:
        mask = (token_indices != PADDING).unsqueeze(2)
        vectors = self.changes(token_indices)
        if self.start_scale:
            vectors = vectors.add(initial_vectors, alpha=self.start_scale)
        vectors = vectors * nn.functional.dropout(mask.float(), self.word_dropout, self.training)
        return self.head(self.encoder(vectors, mask))


class Mean(nn.Module):
    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return compute_masked_mean(vectors, mask)


class Recurrence(nn.Module):
    """Mean and max pooling over the states of a recurrent layer.

    Packed sequences are slow on a CPU, so each direction instead processes the padding last.
    """

    def __init__(self, directions: Sequence[nn.RNNBase], spatial_dropout: float) -> None:
        super().__init__()
        self.directions = nn.ModuleList(directions)
        self.spatial_dropout = spatial_dropout

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        channel_mask = torch.ones_like(vectors[:, :1])
        vectors = vectors * nn.functional.dropout(channel_mask, self.spatial_dropout, self.training)
        pooled = []
        for is_reverse, direction in enumerate(self.directions):
            # On a GPU, the weights of a deep-copied layer are no longer contiguous.
            cast(nn.RNNBase, direction).flatten_parameters()
            states, _ = direction(_reverse_sequences(vectors, mask) if is_reverse else vectors)
            pooled += [compute_masked_mean(states, mask), _compute_masked_max(states, mask)]
        return torch.cat(pooled, dim=1)


class Convolutions(nn.Module):
    """Convolutions with max pooling over time. Windows are causal, so they never cover padding."""

    def __init__(
        self, embedding_size: int, filters: int, kernels: Sequence[int], dropout: float
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.kernels = nn.ModuleList(
            nn.Sequential(nn.ZeroPad1d((width - 1, 0)), nn.Conv1d(embedding_size, filters, width))
            for width in kernels
        )

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        feature_maps = [kernel(vectors.mT).mT for kernel in self.kernels]
        pooled = torch.cat(
            [_compute_masked_max(feature_map, mask) for feature_map in feature_maps], dim=1
        )
        return self.dropout(pooled.relu())


def build_dense_layers(
    sizes: Sequence[int], dropout: float | Sequence[float], n_labels: int, batch_norm: bool = False
) -> nn.Sequential:
    """Return layers from `sizes[0]` inputs, through hidden layers of `sizes[1:]`, to logits."""
    rates = dropout if isinstance(dropout, Sequence) else [dropout] * (len(sizes) - 1)
    if len(rates) != len(sizes) - 1:
        raise UserError(
            f"A network has {len(sizes) - 1} `hidden` layers but {len(rates)} `dropout` rates; "
            "give one rate, or a list with one for each layer."
        )
    layers = nn.Sequential()
    for (input_width, output_width), rate in zip(pairwise(sizes), rates, strict=True):
        layers.extend([nn.Linear(input_width, output_width), nn.ReLU(), nn.Dropout(rate)])
        if batch_norm:
            layers.append(nn.BatchNorm1d(output_width))
    return layers.append(nn.Linear(sizes[-1], n_labels))


def compute_masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum(dim=1) / mask.sum(dim=1)


def _compute_masked_max(values: Tensor, mask: Tensor) -> Tensor:
    return values.masked_fill(~mask, -torch.inf).max(dim=1).values


def _reverse_sequences(vectors: Tensor, mask: Tensor) -> Tensor:
    """Reverse the tokens of each row, leaving the padding at the end."""
    positions = torch.arange(vectors.shape[1], device=vectors.device)
    order = (mask.sum(dim=1) - 1 - positions) % len(positions)
    return vectors.gather(1, order.unsqueeze(2).expand_as(vectors))
