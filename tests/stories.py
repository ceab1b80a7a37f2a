"""Synthetic long documents: each author has word preferences, and each story its own names."""

import numpy as np
import pandas as pd

AUTHORS = ["ash", "birch", "cedar"]
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprst" for vowel in "aeiou"]
_WORDS = [first + second for first in _SYLLABLES[:15] for second in _SYLLABLES[-8:]]


def generate_names(seed, count=4):
    random = np.random.default_rng(seed)
    return ["".join(random.choice(_SYLLABLES, 4)).title() for _ in range(count)]


def generate_story(author, names, word_count, seed, style_strength=0.25):
    """Return sentences of ten words, in which about one word in twelve is one of `names`."""
    preferences = np.random.default_rng(AUTHORS.index(author)).normal(size=len(_WORDS))
    weights = np.exp(style_strength * preferences)
    random = np.random.default_rng(seed)
    words = random.choice(_WORDS, word_count, p=weights / weights.sum()).astype(object)
    is_name = random.random(word_count) < 1 / 12
    words[is_name] = random.choice(names, is_name.sum())
    sentences = (" ".join(words[start : start + 10]) for start in range(0, word_count, 10))
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences)


def generate_library(book_count=3, chapter_count=1, word_count=2000):
    """Return `document`, `text`, `label` and `book`, whose value seeds `generate_names`."""
    rows = []
    for book in range(len(AUTHORS) * book_count):
        author = AUTHORS[book // book_count]
        for chapter in range(chapter_count):
            text = generate_story(author, generate_names(book), word_count, [book, chapter])
            rows.append((f"{book}-{chapter}", text, author, book))
    return pd.DataFrame(rows, columns=["document", "text", "label", "book"])
