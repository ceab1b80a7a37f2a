"""Synthetic authors who share one vocabulary and differ in word frequencies."""

import numpy as np
import pandas as pd

VOCABULARY = [a + b + c for a in "bdklmst" for b in "aeiou" for c in "nrx"]
FOREIGN_TEXTS = [
    "Zwölf Boxkämpfer jagen Viktor quer über den großen Sylter Deich.",
    "何も知らない",
    "12345",
]


def generate_texts(seed, authors, text_count, word_count, concentration=2):
    """Return `text_count` texts for each author; a higher `concentration` makes them more alike."""
    rows, rng = [], np.random.default_rng(seed)
    for author in authors:
        weights = np.random.default_rng(author).dirichlet(np.full(len(VOCABULARY), concentration))
        rows += [
            (" ".join(rng.choice(VOCABULARY, word_count, p=weights)), author)
            for _ in range(text_count)
        ]
    return pd.DataFrame(rows, columns=["text", "author"])
