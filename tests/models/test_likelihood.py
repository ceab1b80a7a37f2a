import numpy as np
import pytest

from author_id.models.likelihood import compute_likelihood_channels


@pytest.mark.parametrize("n_labels", [1, 3, 16, 17, 40])
def test_channels_match_reference_formulas(n_labels):
    probabilities = np.random.default_rng(0).uniform(1e-6, 1, (30, n_labels))
    expected = []
    for log_probabilities in np.split(np.log(probabilities), [7, 7, 29]):
        votes = np.tanh(
            (log_probabilities - log_probabilities.mean(axis=1, keepdims=True)) / 2
        ).sum(axis=0)
        sqrt_length = np.sqrt(max(len(log_probabilities), 1))
        expected.append(
            np.column_stack(
                [
                    log_probabilities.sum(axis=0),
                    log_probabilities.sum(axis=0) / sqrt_length,
                    votes / sqrt_length,
                ]
            )
        )
    actual = compute_likelihood_channels(probabilities, np.array([0, 7, 7, 29, 30]))
    np.testing.assert_allclose(actual, expected, atol=1e-4)
