import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.special import log_softmax
from sklearn.base import clone

pytest.importorskip("torch")

import torch

from author_id.errors import UserError
from author_id.features.blank_vectors import BlankVectors
from author_id.features.embedded import EmbeddedTokens
from author_id.graph.specs import ComponentSpec
from author_id.models.neural.networks import DenseNetwork, EmbeddingBag, Recurrent, TextCNN
from author_id.text.tokens import Tokens

FAST_TRAINING_ARGS = {"epochs": 2, "learning_rate": 0.02}
SEQUENCE_NETWORKS = [
    Recurrent(units=8, **FAST_TRAINING_ARGS),
    Recurrent(units=8, bidirectional=True, **FAST_TRAINING_ARGS),
    Recurrent(cell="gru", units=8, depth=2, **FAST_TRAINING_ARGS),
    TextCNN(filters=4, **FAST_TRAINING_ARGS),
]


def embed_rows(rows):
    tokens = Tokens.from_lists(rows)
    vectors = np.random.default_rng(0).normal(size=(2 + len(tokens.types), 8)).astype(np.float32)
    vectors[0] = 0
    return EmbeddedTokens(tokens.ids + 2, tokens.offsets, vectors)


def generate_ragged_rows(n_rows):
    rng = np.random.default_rng(0)
    return [rng.choice(list("abcdef"), index % 9).tolist() for index in range(n_rows)]


@pytest.mark.parametrize("network", SEQUENCE_NETWORKS, ids=str)
def test_sequence_network_learns_word_order(network):
    y = np.arange(120) % 2
    X = embed_rows(
        ["so"] * (row % 3) + (["dog", "man"] if label else ["man", "dog"])
        for row, label in enumerate(y)
    )
    network = clone(network).set_params(word_dropout=0.0).fit(X, y)
    assert np.array_equal(network.scores(X)[:, :, 0].argmax(axis=1), y)


@pytest.mark.parametrize(
    "network", [EmbeddingBag(**FAST_TRAINING_ARGS), *SEQUENCE_NETWORKS], ids=str
)
def test_row_scores_are_independent_of_batch(network):
    X = embed_rows(generate_ragged_rows(18))
    network = clone(network).fit(X, np.arange(18) % 3)
    single_row_scores = np.concatenate([network.scores(X[row : row + 1]) for row in range(18)])
    assert single_row_scores.std(axis=0).min() > 1e-3
    np.testing.assert_allclose(network.scores(X), single_row_scores, atol=1e-4)
    assert network.scores(X[:0]).shape == (0, 3, 1)


def test_fit_is_seeded_and_preserves_global_rng_state():
    X, y = embed_rows(generate_ragged_rows(18)), np.arange(18) % 2
    first = TextCNN(**FAST_TRAINING_ARGS).fit(X, y)
    state = torch.manual_seed(5).get_state()
    second, reseeded = (
        TextCNN(**FAST_TRAINING_ARGS).fit(X, y),
        TextCNN(seed=1, **FAST_TRAINING_ARGS).fit(X, y),
    )
    assert np.array_equal(first.scores(X), pickle.loads(pickle.dumps(second)).scores(X))
    assert not np.array_equal(first.scores(X), reseeded.scores(X))
    assert torch.equal(torch.get_rng_state(), state)


def test_early_stopping_restores_best_epoch():
    rng = np.random.default_rng(0)
    noise, y = rng.normal(size=(100, 30)), np.arange(100) % 2
    stopped = DenseNetwork().fit(noise, y)
    best_epoch_count = int(np.argmin(stopped.losses_)) + 1
    assert len(stopped.losses_) == best_epoch_count + 3
    assert np.array_equal(
        stopped.scores(noise), DenseNetwork(epochs=best_epoch_count).fit(noise, y).scores(noise)
    )


def test_grouped_duplicates_do_not_leak_into_validation_loss():
    groups = np.repeat(np.arange(20), 6)
    X, y = np.random.default_rng(0).normal(size=(20, 30))[groups], groups % 2
    assert min(DenseNetwork(epochs=4).fit(X, y).losses_) < 0.1
    assert min(DenseNetwork(epochs=4).fit(X, y, groups).losses_) > 0.3


def test_fit_accepts_one_row_per_label():
    X = sparse.csr_matrix(np.eye(2))
    scores = DenseNetwork(batch_norm=True).fit(X, np.array([0, 1])).scores(X)
    assert np.all(np.diag(log_softmax(scores[:, :, 0], axis=1)) > np.log(0.5))


def test_out_of_vocabulary_rows_get_equal_finite_scores():
    X = BlankVectors().fit_transform(Tokens.from_lists([["a"], ["b"], [], []]))
    scores = EmbeddingBag(**FAST_TRAINING_ARGS).fit(X, np.array([0, 1, 0, 1])).scores(X)
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(scores, scores[[0, 0, 0, 0]], atol=1e-6)


def test_unseen_word_retains_initial_vector():
    X = embed_rows([["good"], ["bad"]] * 20 + [["fine"], ["poor"]])
    X.vectors[4:6] = X.vectors[2:4]
    network = EmbeddingBag(embedding_rate=0.001, **FAST_TRAINING_ARGS).fit(
        X[:40], np.arange(40) % 2
    )
    assert network.scores(X[40:])[:, :, 0].argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("network", "X", "message"),
    [
        (Recurrent(), np.eye(4), "requires word vectors"),
        (DenseNetwork(), embed_rows(generate_ragged_rows(4)), "requires a matrix"),
        (DenseNetwork(dropout=[0.1]), np.eye(4), "2 `hidden` layers but 1 `dropout`"),
        (DenseNetwork(), np.full((4, 2), np.nan), "is not finite"),
    ],
)
def test_fit_rejects_invalid_arguments_and_input(network, X, message):
    with pytest.raises(UserError, match=message):
        network.fit(X, np.array([0, 1, 0, 1]))


@pytest.mark.parametrize("arguments", [{"cell": "rnn"}, {"epochs": 0}, {"batch_size": 0}])
def test_spec_rejects_invalid_arguments(arguments):
    spec = {"class": "author_id.models.neural.networks.Recurrent", "args": arguments}
    with pytest.raises(UserError, match=f"{next(iter(arguments))} is "):
        ComponentSpec.model_validate(spec).build()
