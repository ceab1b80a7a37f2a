"""General Impostors (Koppel and Winter, 2014; Seidman, 2013)."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt
from scipy.special import logit

from author_id.verification.vectors import EPSILON, VectorMethod, Views, embed_pairs, multiply_pairs

# Features are sampled in blocks, so that all iterations share one set of dot products.
_BLOCK_COUNT = 32


@dataclass(repr=False, eq=False)
class GeneralImpostors(VectorMethod):
    """The log odds that each text is closer to the other one than to any sampled impostor.

    Each of `iterations` uses half of the features, and `impostors` passages drawn from the
    `pool` background passages that are nearest to the text.
    """

    iterations: PositiveInt = 100
    impostors: PositiveInt = 10
    pool: PositiveInt = 100

    def score_pairs(self, X: Views, pairs: np.ndarray, background: np.ndarray) -> np.ndarray:
        space, rng = self._build_space(background), np.random.default_rng(0)
        vectors, pairs = embed_pairs(space, X, pairs)
        texts, cohort = _split_blocks(vectors), _split_blocks(space.background)
        halves = np.tile(np.arange(_BLOCK_COUNT) % 2, (self.iterations, 1))
        masks = rng.permuted(halves, axis=1).T.astype(np.float32)
        text_norms, cohort_norms = (
            np.sqrt(np.vecdot(blocks, blocks) @ masks + EPSILON) for blocks in (texts, cohort)
        )
        pool_size = min(self.pool, len(background))
        ranks = np.tile(np.arange(pool_size)[:, None], self.iterations)
        is_drawn = rng.permuted(ranks, axis=0) < self.impostors

        block_products = texts.transpose(1, 0, 2) @ cohort.transpose(1, 2, 0)
        best_impostors = np.empty_like(text_norms)
        for row, products in enumerate(block_products.transpose(1, 2, 0)):
            nearest = np.argsort(-products.sum(axis=1), kind="stable")[:pool_size]
            cosines = products[nearest] @ masks / cohort_norms[nearest] / text_norms[row]
            best_impostors[row] = cosines.max(axis=0, where=is_drawn, initial=-1)

        cosines = multiply_pairs(texts, pairs) @ masks / text_norms[pairs].prod(axis=1)
        wins = (cosines[:, None] > best_impostors[pairs]).sum(axis=(1, 2))
        return logit((wins + 1) / (2 * self.iterations + 2))

    def describe(self) -> str:
        return (
            f"General Impostors: in each of {self.iterations} iterations, half of the n-gram "
            f"features and {self.impostors} of the {self.pool} nearest reference passages are "
            "drawn. The score is the log odds that a text is closer to the other text than to all "
            "of these impostors."
        )


def _split_blocks(vectors: np.ndarray) -> np.ndarray:
    """Return shape (rows, blocks, features), with the features assigned round-robin."""
    padded = np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % _BLOCK_COUNT)))
    return padded.reshape(len(vectors), -1, _BLOCK_COUNT).transpose(0, 2, 1).copy()
