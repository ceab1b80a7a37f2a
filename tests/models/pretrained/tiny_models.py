"""Tiny pretrained models with random weights, written to a directory."""

import numpy as np
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM

from author_id.models.pretrained.causal import CausalModel

LABEL_WORDS = [["sea", "ship"], ["moor", "hound"], ["ball", "dance"]]
VOCABULARY = ["<s>", "<pad>", "<unk>", "the", "and", "unmet", *np.ravel(LABEL_WORDS).tolist()]


def write_model(directory, model_type, words=(), **save_options):
    vocabulary = [*dict.fromkeys([*VOCABULARY, *words])]
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = AutoConfig.for_model(
        model_type,
        **sizes,
        **{"num_key_value_heads": 2, "intermediate_size": 16, "hidden_dim": 16},
        **{"bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 1},
        vocab_size=len(vocabulary),
        max_position_embeddings=34,
        initializer_range=0.3,
    )
    torch.manual_seed(0)
    auto_class = AutoModelForCausalLM if model_type in CausalModel._model_types else AutoModel
    auto_class.from_config(config).save_pretrained(directory, **save_options)
    tokenizer = Tokenizer(
        models.WordLevel({word: index for index, word in enumerate(vocabulary)}, "<unk>")
    )
    tokenizer.add_special_tokens(["<s>", "<pad>"])
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    tokenizer.save(str(directory / "tokenizer.json"))
    return str(directory)
