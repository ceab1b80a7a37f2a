"""Generators of synthetic corpora that cover the recipes' edge cases."""

import numpy as np
import pandas as pd

from tests.support import generate_corpus

_NOUNS = {
    "바다": ["바다", "파도", "항구", "소금", "갈매기"],
    "도시": ["거리", "건물", "버스", "시장", "공원"],
}


def generate_three_labels(seed):
    return generate_corpus(72, seed, author_word_fraction=0.6)


def generate_two_labels(seed):
    return generate_three_labels(seed).query("author != 'town'").reset_index(drop=True)


def generate_tiny(seed):
    return generate_corpus(6, seed, words=4)


def generate_korean(seed):
    """Return texts with a title and a body, like the joined columns of the petitions corpus."""
    rng, rows = np.random.default_rng(seed), []
    for index in range(60):
        label = list(_NOUNS)[index % 2]
        title, *body = rng.choice(_NOUNS[label], 7)
        rows.append((f"k{seed}-{index}", f"{title} 이야기\n\n{' '.join(body)} 좋습니다.", label))
    return pd.DataFrame(rows, columns=["id", "text", "author"])


CORPORA = {
    "three_labels": generate_three_labels,
    "two_labels": generate_two_labels,
    "korean": generate_korean,
}


def write_named_corpus(directory, generate):
    """Write labelled train and test tables, and return the `train` and `test` parameters."""
    paths = {"train": directory / "train.csv", "test": directory / "test.csv"}
    for seed, path in enumerate(paths.values()):
        generate(seed).to_csv(path, index=False)
    return paths
