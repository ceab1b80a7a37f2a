"""The networks of the `neural` preset. Their sizes are in `parameters_neural.yml`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import nn

from author_id.errors import UserError
from author_id.features.embedded import FIRST_WORD, OUT_OF_VOCABULARY, EmbeddedTokens
from author_id.models.neural import layers
from author_id.models.neural.batches import Inputs, MatrixInputs, TokenInputs
from author_id.models.neural.training import Network
from author_id.utils.array_checks import check_array, check_width

_CELLS = {"lstm": nn.LSTM, "gru": nn.GRU}
# Initial vectors are scaled to this root mean square, so one learning rate suits any vector file.
_INITIAL_VECTOR_RMS = 0.3

DropoutRate = Annotated[float, Field(ge=0, lt=1)]


@dataclass(kw_only=True, repr=False, eq=False)
class DenseNetwork(Network):
    """A feed-forward network on a dense or sparse matrix. See `Network` for training arguments.

    Args:
        hidden: The width of each hidden layer.
        dropout: One dropout rate, or one for each hidden layer.
        batch_norm: Whether batch normalisation follows each hidden layer.

    Attributes:
        n_features_: The number of input columns.

    Example:
        >>> DenseNetwork(hidden=[300], dropout=0.2).fit(components, y)
    """

    hidden: Sequence[PositiveInt] = (100, 100)
    dropout: DropoutRate | Sequence[DropoutRate] = 0.0
    batch_norm: bool = False

    def validate_input(self, X: Any) -> None:
        check_width(X, self.n_features_)

    def _initialise_module(self, X: Any) -> nn.Module:
        if len(getattr(X, "shape", ())) != 2 or hasattr(X, "columns"):
            raise UserError(
                f"DenseNetwork requires a matrix, but got {type(X).__name__}; set `input` to a "
                "matrix feature set, such as `svd`."
            )
        self.n_features_ = int(X.shape[1])
        return self._build_module()

    def _prepare_inputs(self, X: Any) -> Inputs:
        return MatrixInputs(X)

    def _build_module(self) -> nn.Module:
        sizes = [self.n_features_, *self.hidden]
        return layers.build_dense_layers(sizes, self.dropout, self.n_labels_, self.batch_norm)


@dataclass(kw_only=True, repr=False, eq=False)
class TokenNetwork(Network):
    """The base class of networks on `EmbeddedTokens`. See `Network` for training arguments.

    Args:
        hidden: The width of each hidden layer after the encoder.
        dropout: One dropout rate, or one for each hidden layer.
        word_dropout: The probability of zeroing a token's embedding in training.
        embedding_rate: The learning rate of the embeddings.
        min_count: The minimum training count of a word whose embedding is fine-tuned.

    Attributes:
        learned_ids_: The ids of the fine-tuned words.
        size_: The embedding dimension.
        start_scale_: The factor applied to the initial vectors.
    """

    hidden: Sequence[PositiveInt] = ()
    dropout: DropoutRate | Sequence[DropoutRate] = 0.0
    word_dropout: DropoutRate = 0.2
    embedding_rate: PositiveFloat = 0.05
    min_count: int = 2

    def validate_input(self, X: EmbeddedTokens) -> None:
        check_width(X.vectors, self.size_)
        check_array(self.learned_ids_, np.int32, (None,), FIRST_WORD, len(X.vectors) - 1)

    def _build_encoder(self, embedding_size: int) -> tuple[nn.Module, int]:
        """Return a module that pools a sequence of embeddings, and its output width."""
        raise NotImplementedError

    def _initialise_module(self, X: EmbeddedTokens) -> nn.Module:
        if not isinstance(X, EmbeddedTokens):
            raise UserError(
                f"{self._display_name} requires word vectors, but got {type(X).__name__}; set "
                "`input` to a feature set such as `sequence_vectors`."
            )
        counts = np.bincount(X.ids, minlength=len(X.vectors))
        counts[OUT_OF_VOCABULARY] = 0
        self.learned_ids_ = np.flatnonzero(counts >= max(1, self.min_count)).astype(np.int32)
        seen_vectors = X.vectors[counts > 0]
        self.size_ = int(X.vectors.shape[1])
        self.start_scale_ = (
            _INITIAL_VECTOR_RMS / float(np.sqrt(np.mean(seen_vectors**2)))
            if seen_vectors.any()
            else 0.0
        )
        return self._build_module()

    def _prepare_inputs(self, X: EmbeddedTokens) -> Inputs:
        return TokenInputs(X, self.learned_ids_)

    def _build_module(self) -> nn.Module:
        encoder, width = self._build_encoder(self.size_)
        head = layers.build_dense_layers([width, *self.hidden], self.dropout, self.n_labels_)
        vocabulary_size = FIRST_WORD + len(self.learned_ids_)
        return layers.TokenClassifier(
            vocabulary_size, self.size_, self.start_scale_, self.word_dropout, encoder, head
        )

    def _create_optimizers(self, module: nn.Module) -> list[torch.optim.Optimizer]:
        # With sparse updates, a step's cost depends on the batch size, not the vocabulary size.
        embedding_offsets, *dense_parameters = module.parameters()
        return [
            torch.optim.Adagrad([embedding_offsets], self.embedding_rate),
            torch.optim.Adam(dense_parameters, self.learning_rate, fused=True),
        ]


@dataclass(kw_only=True, repr=False, eq=False)
class EmbeddingBag(TokenNetwork):
    """Classifies the mean embedding of a row. See `TokenNetwork` for arguments and attributes.

    Example:
        >>> EmbeddingBag(word_dropout=0.1).fit(embedded_tokens, y)
    """

    def _build_encoder(self, embedding_size: int) -> tuple[nn.Module, int]:
        return layers.Mean(), embedding_size


@dataclass(kw_only=True, repr=False, eq=False)
class Recurrent(TokenNetwork):
    """An LSTM or GRU with pooled states. See `TokenNetwork` for more arguments and attributes.

    Args:
        cell: "lstm" or "gru".
        units: The size of the hidden state.
        depth: The number of stacked recurrent layers.
        bidirectional: Whether a second network processes the tokens in reverse.
        spatial_dropout: The probability of zeroing an embedding dimension for a whole row.

    Example:
        >>> Recurrent(cell="gru", bidirectional=True).fit(embedded_tokens, y)
    """

    cell: Literal["lstm", "gru"] = "lstm"
    units: PositiveInt = 100
    depth: PositiveInt = 1
    bidirectional: bool = False
    spatial_dropout: DropoutRate = 0.3
    learning_rate: PositiveFloat = 0.001

    def _build_encoder(self, embedding_size: int) -> tuple[nn.Module, int]:
        directions = [
            _CELLS[self.cell](embedding_size, self.units, self.depth, batch_first=True)
            for _ in range(2 if self.bidirectional else 1)
        ]
        return layers.Recurrence(directions, self.spatial_dropout), 2 * self.units * len(directions)


@dataclass(kw_only=True, repr=False, eq=False)
class TextCNN(TokenNetwork):
    """A convolutional network. See `TokenNetwork` for more arguments and attributes.

    Args:
        kernels: The window widths, in tokens.
        filters: The number of filters for each width.
        pooled_dropout: The dropout rate after pooling.

    Example:
        >>> TextCNN(kernels=[2, 3], filters=64).fit(embedded_tokens, y)
    """

    kernels: Sequence[PositiveInt] = (3, 4, 5)
    filters: PositiveInt = 32
    pooled_dropout: DropoutRate = 0.4

    def _build_encoder(self, embedding_size: int) -> tuple[nn.Module, int]:
        encoder = layers.Convolutions(
            embedding_size, self.filters, self.kernels, self.pooled_dropout
        )
        return encoder, self.filters * len(self.kernels)
