"""`BoostedTrees` drops rare columns by a bound on the Hessian, so that Hessian must be used."""

import numpy as np
from scipy.special import softmax

from author_id.models.boosting import BoostedTrees


def test_hessian_is_that_of_the_published_recipes():
    rng, y = np.random.default_rng(0), np.arange(100) % 7 % 3
    X = rng.normal(y[:, None], size=(100, 2))
    first_round = BoostedTrees(n_estimators=1).fit(X, y)
    probabilities = softmax(first_round.scores(X)[:, :, 0], axis=1)
    nodes = BoostedTrees(n_estimators=2).fit(X, y).trees_.get_booster().trees_to_dataframe()
    # A root's cover is the sum of the Hessians, and each round has one tree for each label.
    covers = nodes.query("Node == 0")["Cover"][3:]
    np.testing.assert_allclose(covers, 2 * (probabilities * (1 - probabilities)).sum(axis=0), 1e-4)
