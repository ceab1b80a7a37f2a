"""A pretrained encoder, fine-tuned as a classifier."""

from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import PositiveInt
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel

from author_id.models.neural.layers import compute_masked_mean
from author_id.models.neural.runtime import enable_autocast
from author_id.models.pretrained.base import Pretrained


@dataclass(kw_only=True, repr=False, eq=False)
class Encoder(Pretrained):
    """A fine-tuned transformer encoder. See `Pretrained` for arguments and attributes.

    Example:
        >>> Encoder(english_model="distilbert/distilroberta-base").fit(passages, y)
    """

    english_model: str = "FacebookAI/roberta-base"
    multilingual_model: str | None = "FacebookAI/xlm-roberta-base"
    epochs: PositiveInt = 2
    batch_size: PositiveInt = 32
    learning_rate: float = 6e-5

    _auto_class: ClassVar[Any] = AutoModel
    _model_types = ("bert", "distilbert", "electra", "modernbert", "roberta", "xlm-roberta")
    _adds_special_tokens = True

    def _wrap_model(self, model: PreTrainedModel) -> nn.Module:
        return _MeanStateClassifier(model, self.n_labels_)


class _MeanStateClassifier(nn.Module):
    """Classifies the mean of the token states, because all tokens carry style."""

    def __init__(self, body: PreTrainedModel, n_labels: int) -> None:
        super().__init__()
        self.body = body
        # The word embeddings are up to two thirds of the weights, and a batch uses few of them.
        body.get_input_embeddings().requires_grad_(False)
        self.head = nn.Linear(body.config.hidden_size, n_labels)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        # Dropout is slow on a CPU, and unnecessary for a few epochs.
        self.body.eval()
        with enable_autocast():
            states = self.body(input_ids=ids, attention_mask=mask).last_hidden_state
        return self.head(compute_masked_mean(states.float(), mask.unsqueeze(2)))
