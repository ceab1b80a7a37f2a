"""Tests of the pretrained members, on tiny models with random weights."""

import json
import pickle
import shutil
from copy import copy

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("torch")
pytest.importorskip("transformers")

import torch
from huggingface_hub import constants
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM

from author_id.errors import UserError
from author_id.models.neural import runtime
from author_id.models.pretrained import causal
from author_id.models.pretrained.causal import CausalModel
from author_id.models.pretrained.encoder import Encoder
from tests.models.pretrained.tiny_models import LABEL_WORDS, VOCABULARY, write_model

MODEL_TYPES = [
    (member, model_type) for member in (Encoder, CausalModel) for model_type in member._model_types
]


def generate_passages(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 3
    texts = [
        "the " + " and ".join(rng.choice(LABEL_WORDS[label], rng.integers(5, 9))) for label in y
    ]
    return pd.DataFrame({"text": texts}), y


def make_table(*texts):
    return pd.DataFrame({"text": list(texts)}, dtype=str)


def fit_member(member, directory, row_count=120, **settings):
    settings = {"epochs": 1, "learning_rate": 0.02} | settings
    return member(english_model=str(directory), **settings).fit(*generate_passages(row_count))


@pytest.mark.parametrize(("member", "model_type"), MODEL_TYPES)
def test_fitted_member_scores_without_model_directory(member, model_type, tmp_path):
    model = fit_member(member, write_model(tmp_path / "model", model_type))
    model.validate_state()
    assert model.revision_ is None
    X, y = generate_passages(12, seed=1)
    scores = model.scores(X)
    assert np.array_equal(scores[:, :, 0].argmax(axis=1), y)

    shutil.rmtree(tmp_path / "model")
    restored = pickle.loads(pickle.dumps(model))
    single_row_scores = np.concatenate([restored.scores(X.iloc[[row]]) for row in range(len(X))])
    np.testing.assert_allclose(single_row_scores, scores, atol=0.05)


@pytest.mark.parametrize(("member", "model_type"), [(Encoder, "roberta"), (CausalModel, "gpt2")])
def test_edge_case_texts_get_finite_reproducible_scores(member, model_type, tmp_path):
    directory = write_model(tmp_path, model_type)
    edge_case_texts = make_table(
        "", "sea " * 100_000, "unmet 말", "<pad> <s>", "? ? ? ? ? ?", "sea " * 40
    )
    model, refitted = (fit_member(member, directory, training_tokens=300) for _ in range(2))
    scores = model.scores(edge_case_texts)
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(scores[1], scores[5], atol=1e-5)
    # Literal special tokens become six ordinary unknown tokens.
    np.testing.assert_allclose(scores[3], scores[4], atol=1e-5)
    assert np.array_equal(scores, refitted.scores(edge_case_texts))
    assert len(model.scores(make_table())) == 0


def test_untrained_adapters_preserve_pretrained_likelihoods(tmp_path, monkeypatch):
    for module in (runtime, causal):
        monkeypatch.setattr(module, "get_compute_dtype", lambda: torch.float32)
    directory = write_model(tmp_path, "llama")
    member = fit_member(CausalModel, directory, learning_rate=0.0, training_tokens=300)
    ids = torch.tensor([[VOCABULARY.index(word) for word in ("<s>", "the", "unmet", "sea")]])
    with torch.no_grad():
        logits = AutoModelForCausalLM.from_pretrained(directory)(ids).logits[0]
        log_probabilities = member._module.cpu()(ids[:, 1:], ids[:, 1:] > 0, torch.tensor([2]))
    for position, token in enumerate(ids[0, 1:].tolist()):
        candidate_ids = sorted({token, *member.seen_ids_.tolist()})
        expected = logits[position, token] - logits[position, candidate_ids].logsumexp(dim=0)
        assert log_probabilities[position].item() == pytest.approx(expected.item(), abs=0.02)


def test_non_english_corpus_uses_multilingual_model(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    directory = write_model(tmp_path, "xlm-roberta")
    member = Encoder(english_model="unused", multilingual_model=directory, epochs=1)
    member.check_resources()
    assert (
        member.fit(make_table("la mer est belle", "le chien dort"), np.arange(2)).model_
        == directory
    )
    assert member.notes == [f"The texts are not English, so training started from {directory}."]


@pytest.mark.parametrize(("max_shard_size", "is_sharded"), [("1GB", False), ("4KB", True)])
def test_cached_model_loads_by_name_offline(max_shard_size, is_sharded, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    entry, commit = tmp_path / "models--someone--tiny", "a" * 40
    write_model(entry / "snapshots" / commit, "bert", max_shard_size=max_shard_size)
    weight_paths = sorted(entry.rglob("*.safetensors"))
    assert (len(weight_paths) > 1) == is_sharded
    (entry / "refs").mkdir()
    (entry / "refs" / "main").write_text(commit)
    member = fit_member(Encoder, "someone/tiny", row_count=6)
    member.check_resources()
    assert member.notes == []
    assert member.revision_ == commit

    weight_paths[-1].unlink()
    with pytest.raises(UserError, match="not in the Hugging Face cache"):
        Encoder(english_model="someone/tiny").check_resources()


@pytest.mark.parametrize("index", [None, "{", "[]", "{}", '{"weight_map": []}'])
def test_check_resources_rejects_shards_without_valid_index(index, tmp_path):
    member = Encoder(english_model=write_model(tmp_path, "bert", max_shard_size="4KB"))
    member.check_resources()
    index_path = tmp_path / "model.safetensors.index.json"
    index_path.write_text(index) if index else index_path.unlink()
    with pytest.raises(UserError, match="contains no readable model"):
        member.set_params(multilingual_model=None).check_resources()


@pytest.fixture
def token_counts(monkeypatch):
    """The number of tokens in each batch on which an `Encoder` has been trained."""
    token_counts, compute_loss = [], Encoder._compute_loss

    def record_token_count(self, module, batch, labels):
        token_counts.append(int(batch[1].sum()))
        return compute_loss(self, module, batch, labels)

    monkeypatch.setattr(Encoder, "_compute_loss", record_token_count)
    return token_counts


def test_all_fits_share_training_token_budget(tmp_path, token_counts):
    directory = write_model(tmp_path, "bert")
    member = Encoder(
        english_model=directory, training_tokens=8000, batch_size=4, learning_rate=0.01
    )
    X, y = generate_passages(180)
    scores = member.fit_cross_scores(X, y, np.arange(180) // 7 % 3)
    assert 7500 < sum(token_counts) <= 8000
    assert np.mean(scores[:, :, 0].argmax(axis=1) == y) > 0.9
    assert np.mean(member.scores(X)[:, :, 0].argmax(axis=1) == y) > 0.9
    assert member.training_tokens == 8000
    assert "raise `training_tokens`" in member.notes[0]


@pytest.mark.parametrize(("member", "model_type"), [(Encoder, "roberta"), (CausalModel, "llama")])
def test_continue_fit_learns_new_words_and_retains_old_ones(member, model_type, tmp_path):
    new_words = ["gull", "fog", "waltz"]
    model = fit_member(member, write_model(tmp_path, model_type, new_words), batch_size=4)
    X, y = generate_passages(120, seed=1)
    new_X = make_table(*(f"the {new_words[label]} and {new_words[label]}" for label in y))
    assert np.mean(model.scores(new_X)[:, :, 0].argmax(axis=1) == y) < 1

    shutil.rmtree(tmp_path)
    model.continue_fit(new_X, y).validate_state()
    for table in (X, new_X):
        assert np.array_equal(model.scores(table)[:, :, 0].argmax(axis=1), y)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).scores(X), model.scores(X))
    assert model.notes == []


@pytest.mark.parametrize("training_tokens", [1000, 2000])
def test_continue_fit_shares_training_token_budget(training_tokens, tmp_path, token_counts):
    directory = write_model(tmp_path, "bert")
    member = fit_member(Encoder, directory, training_tokens=training_tokens, batch_size=4)
    member.continue_fit(*generate_passages(60, seed=1))
    assert training_tokens - 100 < sum(token_counts) <= training_tokens
    assert member.trained_fraction_ == pytest.approx(4 * len(token_counts) / 180)


def test_continue_fit_runs_one_epoch_at_full_batch_size(tmp_path, token_counts):
    member = fit_member(Encoder, write_model(tmp_path, "bert"), 6, epochs=2, batch_size=32)
    token_counts.clear()
    member.continue_fit(*generate_passages(64, seed=1))
    assert len(token_counts) == 2


def test_continue_fit_without_remaining_tokens_preserves_scores(tmp_path):
    member = fit_member(Encoder, write_model(tmp_path, "bert"), training_tokens=1)
    X, y = generate_passages(60, seed=1)
    expected = member.scores(X)
    assert np.array_equal(member.continue_fit(X, y).scores(X), expected)


def test_causal_model_is_skipped_above_label_limit():
    texts, y = make_table("the sea", "the moor", "the ball"), np.arange(3)
    assert CausalModel(most_labels=3).find_skip_reason(texts, y) is None
    assert CausalModel(most_labels=2).find_skip_reason(texts, y) == "3 labels exceed most_labels=2"


def test_member_is_skipped_without_model_for_language():
    french = make_table("la mer est belle", "le chien dort")
    assert "multilingual_model" in CausalModel().find_skip_reason(french, np.arange(2))


def test_offline_error_names_model_and_parameter(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match=r"'nobody/nothing'.*set `english_model` to that directory"):
        fit_member(Encoder, "nobody/nothing")


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
@pytest.mark.parametrize(
    "corrupt_file", [lambda path: path.unlink(), lambda path: path.write_text("{")]
)
def test_fit_rejects_corrupt_model_directory(file, corrupt_file, tmp_path):
    write_model(tmp_path, "bert")
    corrupt_file(tmp_path / file)
    with pytest.raises(UserError, match="contains no readable model"):
        fit_member(Encoder, tmp_path)


@pytest.fixture(scope="module")
def causal_model(tmp_path_factory):
    return fit_member(CausalModel, write_model(tmp_path_factory.mktemp("gpt2"), "gpt2"), 6)


@pytest.mark.parametrize(
    ("attribute", "mutate"),
    [
        ("seen_ids_", lambda ids: ids[:-1]),
        ("seen_ids_", lambda ids: ids[::-1]),
        ("seen_ids_", lambda ids: ids[None]),
        ("seen_ids_", lambda ids: ids.astype(float)),
        ("seen_ids_", lambda ids: np.append(ids[:-1], len(VOCABULARY))),
        ("max_tokens_", lambda _: 0),
        ("max_tokens_", lambda _: 1000),
        ("weights_", lambda _: {}),
    ],
)
def test_validate_state_rejects_inconsistent_attribute(attribute, mutate, causal_model):
    member = copy(causal_model)
    member.validate_state()
    setattr(member, attribute, mutate(getattr(member, attribute)))
    with pytest.raises(ValueError, match="Invalid model state"):
        member.validate_state()


def test_fit_rejects_checkpoint_with_missing_weights(tmp_path):
    write_model(tmp_path, "bert")
    weights = load_file(tmp_path / "model.safetensors")
    remaining_weights = {
        name: value.clone() for name, value in weights.items() if "query" not in name
    }
    save_file(remaining_weights, tmp_path / "model.safetensors")
    with pytest.raises(UserError, match=r"lacks the weights.*query"):
        fit_member(Encoder, tmp_path)


def test_fit_rejects_unsupported_model_type(tmp_path):
    with pytest.raises(UserError, match=r"type 'bert'.*'gpt2'"):
        fit_member(CausalModel, write_model(tmp_path, "bert"))


def test_checkpoint_code_is_never_executed(tmp_path):
    write_model(tmp_path, "bert")
    (tmp_path / "custom.py").write_text("raise AssertionError('the model was allowed to run code')")
    config = json.loads((tmp_path / "config.json").read_text())
    config["auto_map"] = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    X, y = generate_passages(6)
    assert np.array_equal(fit_member(Encoder, tmp_path).scores(X)[:, :, 0].argmax(axis=1), y)
