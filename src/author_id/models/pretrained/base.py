"""The base class of pretrained members: checkpoint selection, tokenization and scheduling."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from pydantic import PositiveInt
from sklearn.base import clone
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import PreTrainedModel

from author_id.errors import UserError
from author_id.models.member import fit_on_rows, restore_row_order, take_rows
from author_id.models.neural.batches import (
    SubwordInputs,
    make_training_batches,
    make_unpadded_batches,
)
from author_id.models.neural.runtime import isolate_torch_state
from author_id.models.neural.training import Network
from author_id.models.pretrained.checkpoints import (
    build_empty_model,
    check_checkpoint,
    find_model_directory,
    parse_config,
    read_checkpoint,
)
from author_id.text.language import is_english
from author_id.text.views import get_texts
from author_id.utils.array_checks import check_state
from author_id.utils.progress import track_progress

_WARMUP_FRACTION = 0.06
_TOKENIZER_BATCH_SIZE = 4096
# The tokenizer truncates only after tokenizing, so long texts are first truncated by characters.
_MAX_CHARACTERS_PER_TOKEN = 32


@dataclass(kw_only=True, repr=False, eq=False)
class Pretrained(Network):
    """The base class of pretrained transformers. See `Network` for more training arguments.

    The input is the passages table. The fitted state includes the configuration, the tokenizer and
    all weights, so scoring needs neither the Hub nor the model directory.

    Args:
        english_model: The Hugging Face name or the directory of the model for English corpora.
        multilingual_model: The model for other languages. With None, the member is skipped for
            them.
        field: The table column that contains the texts.
        max_tokens: The number of tokens to which a text is truncated.
        training_tokens: The token budget, which ends training if it is reached before `epochs`.
            It covers `fit` and `continue_fit` together.

    Attributes:
        is_english_: Whether `english_model` was selected.
        model_: The name or directory of the selected model.
        revision_: The Hub commit that was loaded, or None for a directory.
        config_: The model's configuration, as JSON.
        tokenizer_: The tokenizer's definition, as JSON.
        max_tokens_: `max_tokens`, limited to the model's context length.
        passage_count_: The number of passages passed to `fit` and `continue_fit`.
        trained_fraction_: The fraction of those passages used within `training_tokens`.
        trained_token_count_: The part of `training_tokens` that has been used.
    """

    english_model: str
    multilingual_model: str | None
    field: str = "text"
    max_tokens: PositiveInt = 256
    training_tokens: PositiveInt = 2_000_000
    length_percentile: float = 99
    # The learning rate decays to zero over `epochs`, so the final weights are used.
    stopping_folds: int | None = None

    _averages_weights: ClassVar[bool] = False
    _supports_mps: ClassVar[bool] = True
    _auto_class: ClassVar[Any]
    _model_types: ClassVar[tuple[str, ...]]
    _adds_special_tokens: ClassVar[bool]
    is_slow_to_score = True
    # In bfloat16, padding would change rounding enough to affect a row's scores.
    _make_scoring_batches = staticmethod(make_unpadded_batches)

    @property
    def notes(self) -> list[str]:
        notes = []
        if not self.is_english_:
            notes.append(f"The texts are not English, so training started from {self.model_}.")
        if self.trained_fraction_ < 1:
            notes.append(
                f"{self.model_} was trained on {self.trained_fraction_:.0%} of the passages; "
                "raise `training_tokens` to use more."
            )
        return notes

    def check_resources(self) -> None:
        try:
            check_checkpoint(self.english_model, "english_model", self._model_types)
        except UserError as error:
            if self.multilingual_model is None:
                raise
            # The language is not known yet, and only `multilingual_model` may be available locally.
            if not find_model_directory(self.multilingual_model):
                raise UserError(
                    f"{error} Texts that are not English need {self.multilingual_model!r} "
                    "(`multilingual_model`) instead."
                ) from error

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        # `find_skip_reason` checked the whole corpus, and one fold must not override its result.
        self.is_english_ = not self.multilingual_model or is_english(get_texts(X, self.field))
        self.passage_count_, self.trained_fraction_, self.trained_token_count_ = 0, 0.0, 0
        return super().fit(X, y, groups)

    def continue_fit(self, X: Any, y: np.ndarray) -> Self:
        """Train for one epoch on `X`, within what remains of `training_tokens`."""
        # The cached module is for scoring, so training gets a new one and then discards it.
        self._clear_caches()
        with isolate_torch_state(self.seed):
            self._train_module(
                self._module, self._prepare_inputs(X), y, np.arange(len(y)), np.arange(0)
            )
        self._clear_caches()
        return self

    def validate_state(self) -> None:
        check_state(self.weights_, "the network's weights")
        super().validate_state()
        position_count = parse_config(self.config_, self._model_types).max_position_embeddings
        check_state(0 < self.max_tokens_ < position_count, f"0 < max_tokens_ < {position_count}")

    def fit_cross_scores(
        self, X: Any, y: np.ndarray, folds: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        """Divide `training_tokens` among all fits, with one model in memory at a time."""
        validation_masks = [folds == fold for fold in np.unique(folds)]
        tokens_per_fit = max(1, self.training_tokens // (len(validation_masks) + 1))
        budgeted_member = clone(self).set_params(training_tokens=tokens_per_fit)
        scores = [
            fit_on_rows(budgeted_member, X, y, groups, np.flatnonzero(~mask)).scores(
                take_rows(X, np.flatnonzero(mask))
            )
            for mask in track_progress(validation_masks, "Folds")
        ]
        self.__dict__ = budgeted_member.fit(X, y, groups).__getstate__() | self.get_params()
        return restore_row_order(scores, folds)

    def find_skip_reason(self, X: Any, y: np.ndarray) -> str | None:
        if self.multilingual_model or is_english(get_texts(X, self.field)):
            return None
        return "the texts are not English and multilingual_model is not set"

    def _wrap_model(self, model: PreTrainedModel) -> nn.Module:
        """Return the member's module, which contains `model`."""
        raise NotImplementedError

    def _initialise_module(self, X: pd.DataFrame) -> nn.Module:
        return self._wrap_model(self._load_checkpoint(X))

    def _load_checkpoint(self, X: pd.DataFrame) -> PreTrainedModel:
        parameter_name = "english_model" if self.is_english_ else "multilingual_model"
        self.model_ = str(getattr(self, parameter_name))
        model, self.config_, self.tokenizer_, self.revision_ = read_checkpoint(
            self.model_, parameter_name, self._auto_class, self._model_types
        )
        # RoBERTa's position ids start at 2.
        self.max_tokens_ = min(self.max_tokens, model.config.max_position_embeddings - 2)
        return model

    def _build_module(self) -> nn.Module:
        config = parse_config(self.config_, self._model_types)
        return self._wrap_model(build_empty_model(config, self._auto_class))

    def _prepare_inputs(self, X: pd.DataFrame) -> SubwordInputs:
        max_characters = self.max_tokens_ * _MAX_CHARACTERS_PER_TOKEN
        texts = [text[:max_characters] for text in get_texts(X, self.field)]
        return SubwordInputs(
            np.array(encoding.ids, np.int32)
            for start in range(0, len(texts), _TOKENIZER_BATCH_SIZE)
            for encoding in self._tokenizer.encode_batch_fast(
                texts[start : start + _TOKENIZER_BATCH_SIZE],
                add_special_tokens=self._adds_special_tokens,
            )
        )

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.tokenizer_)
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.max_tokens_)
        # A literal "<pad>" in a text is tokenized as ordinary text.
        tokenizer.encode_special_tokens = True
        return tokenizer

    def _create_optimizers(self, module: nn.Module) -> list[torch.optim.Optimizer]:
        trainable_parameters = [weights for weights in module.parameters() if weights.requires_grad]

        def clip_gradients(*_: Any) -> None:
            nn.utils.clip_grad_norm_(trainable_parameters, 1.0)

        optimizer = torch.optim.AdamW(
            trainable_parameters, self.learning_rate, betas=(0.9, 0.98), fused=True
        )
        optimizer.register_step_pre_hook(clip_gradients)
        return [optimizer]

    def _plan_batches(self, lengths: np.ndarray, batch_size: int) -> list[list[np.ndarray]]:
        """Merge all epochs into one, so that the progress bar estimates the total time.

        The batches are charged to `training_tokens`, and determine the peak learning rate.
        """
        if previous_token_count := self.trained_token_count_:
            # A second epoch would memorise these few rows, and inflate the scores to which the
            # blend weights are fitted.
            rng = np.random.default_rng(self.seed)
            batches = make_training_batches(lengths, self.batch_size, rng)
        else:
            batches = list(chain.from_iterable(super()._plan_batches(lengths, batch_size)))
        token_counts = np.cumsum([previous_token_count, *(lengths[each].sum() for each in batches)])
        batch_count = int(np.sum(token_counts[1:] <= self.training_tokens))
        # The first fit takes one step even if a batch exceeds the budget.
        batches = batches[: batch_count if previous_token_count else max(batch_count, 1)]
        self.trained_token_count_ = int(token_counts[len(batches)])
        # At the full rate, a few more passages would outweigh all the earlier ones.
        self._peak_factor = (1 - previous_token_count / self.trained_token_count_) ** 0.5

        trained_count = self.trained_fraction_ * self.passage_count_
        trained_count += min(sum(map(len, batches)), len(lengths))
        self.passage_count_ += len(lengths)
        self.trained_fraction_ = trained_count / self.passage_count_
        return [batches]

    def _get_learning_rate_factor(self, progress: float) -> float:
        factor = min(progress / _WARMUP_FRACTION, (1 - progress) / (1 - _WARMUP_FRACTION))
        return self._peak_factor * max(0.0, factor)

    def _convert_for_storage(self, weights: Tensor) -> np.ndarray:
        # float16 halves the size, and is more precise than the bfloat16 used in computation.
        return super()._convert_for_storage(
            weights.half() if weights.is_floating_point() else weights
        )

    @property
    def _display_name(self) -> str:
        return getattr(self, "model_", type(self).__name__)
