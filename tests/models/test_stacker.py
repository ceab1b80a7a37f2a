import numpy as np
from scipy.special import softmax
from sklearn.metrics import log_loss

from author_id.models.stacker import Stacker


def generate_scores(n_rows, n_labels, signal, seed):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % n_labels
    scores = rng.normal(size=(n_rows, n_labels, 2))
    scores[np.arange(n_rows), y, 0] += signal
    return scores, y


def predict_probabilities(stacker, scores):
    return softmax(stacker.decision_function(scores), axis=1)


def test_fit_recovers_true_weights():
    # With unit noise, the log-odds are the signal times the first channel.
    stacker = Stacker().fit(*generate_scores(6000, 3, signal=1.5, seed=0))
    np.testing.assert_allclose(stacker.weights_, [[1.5, 0]] * 3, atol=0.12)


def test_asinh_reduces_log_loss_with_outliers():
    train, (scores, y) = (generate_scores(3000, 3, signal=1.5, seed=seed) for seed in (0, 1))
    scores[::10] *= 10
    untransformed, transformed = (
        predict_probabilities(Stacker(apply_asinh=apply_asinh).fit(*train), scores)
        for apply_asinh in (False, True)
    )
    assert log_loss(y, transformed) < log_loss(y, untransformed) - 0.05


def test_asinh_is_applied_to_standardised_scores():
    stacker = Stacker(apply_asinh=True).fit(*generate_scores(300, 2, signal=1.5, seed=0))
    scores = np.zeros((5, 2, 2))
    scores[:, 0, 0] = [-1e9, -3, 0, 0.01, 1e6]
    logits = stacker.decision_function(scores) - stacker.bias_
    expected = np.arcsinh(scores[:, 0, 0] / 2 / stacker.channel_scale_[0]) * stacker.weights_[0, 0]
    np.testing.assert_allclose(logits[:, 0], expected, rtol=1e-4, atol=1e-6)


def test_separable_data_does_not_cause_overconfidence():
    stacker = Stacker().fit(*generate_scores(35, 5, signal=8, seed=0))
    scores, y = generate_scores(500, 5, signal=1, seed=1)
    assert log_loss(y, predict_probabilities(stacker, scores)) < np.log(5)


def test_constant_channel_does_not_change_probabilities():
    scores, y = generate_scores(200, 3, signal=1, seed=0)
    extended_scores = np.concatenate([scores, np.ones((200, 3, 1))], axis=2)
    expected, actual = (
        predict_probabilities(Stacker().fit(X, y), X) for X in (scores, extended_scores)
    )
    np.testing.assert_allclose(expected, actual, atol=1e-3)


def test_noise_channels_barely_increase_loss_with_weak_signal():
    def generate_noisy_channels(n_rows, seed):
        scores, y = generate_scores(n_rows, 2, signal=0.5, seed=seed)
        noise = np.random.default_rng([seed, 1]).normal(size=(n_rows, 2, 40))
        return np.concatenate([scores, scores[:, :, :1] + 0.5 * noise], axis=2), y

    (train, y), (test, y_test) = generate_noisy_channels(600, 0), generate_noisy_channels(5000, 1)
    loss_with_noise = log_loss(y_test, predict_probabilities(Stacker().fit(train, y), test))
    loss_without_noise = log_loss(
        y_test, predict_probabilities(Stacker().fit(train[:, :, :1], y), test[:, :, :1])
    )
    assert loss_with_noise < loss_without_noise + 0.012
