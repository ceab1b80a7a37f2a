"""Word vectors, trained on the corpus or read from a file."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveInt
from sklearn.preprocessing import normalize

from author_id.component import Transformer
from author_id.errors import UserError, format_names
from author_id.features.embedded import FIRST_WORD, OUT_OF_VOCABULARY, EmbeddedTokens, sum_by_row
from author_id.features.vector_files import NO_FILE_MESSAGE, read_vectors, write_vectors
from author_id.text.tokens import Tokens
from author_id.utils.array_checks import check_array
from author_id.utils.arrays import find_top_indices
from author_id.utils.optional_dependencies import require_extra

_ALGORITHMS = ("word2vec", "fasttext", "pretrained")
# gensim ignores the words of a row after this many.
_MAX_ROW_LENGTH = 10_000
# FastText's default of two million buckets would be mostly unused, yet all would be saved.
# Both values are part of the model archive format.
_BUCKETS_PER_WORD, _MAX_BUCKETS = 4, 100_000


@dataclass(repr=False, eq=False)
class WordVectors(Transformer):
    """Converts `Tokens` to `EmbeddedTokens` with trained or pretrained word vectors.

    If `fit` receives the path `pretrained_vectors`, it reads that file instead of training.

    Args:
        algorithm: "word2vec", "fasttext", or "pretrained", which requires a file.
        size: The dimension of trained vectors.
        window: The maximum distance between a word and its context words.
        min_count: The minimum occurrences of a word; it is lowered if no word reaches it.
        epochs: The number of passes over the corpus.
        skip_gram: Whether to train skip-gram instead of CBOW.
        negative: The number of negative samples per word.
        subword_lengths: The minimum and maximum length of FastText's character n-grams.
        commonest: The number of leading file entries to load in addition to the training words.

    Attributes:
        words_: The vocabulary.
        vectors_: The embedding table; row `FIRST_WORD + i` is the vector of `words_[i]`.
        subwords_: FastText's vector for each hash bucket, or None.

    Example:
        >>> vectors = WordVectors(size=50).fit(tokens)
        >>> neighbours = vectors.nearest("sea", 3)
        >>> vectors.export("vectors.txt")
    """

    algorithm: Literal["word2vec", "fasttext", "pretrained"] = "word2vec"
    size: PositiveInt = 100
    window: PositiveInt = 5
    min_count: PositiveInt = 2
    epochs: PositiveInt = 5
    skip_gram: bool = True
    negative: PositiveInt = 5
    subword_lengths: tuple[PositiveInt, PositiveInt] = (3, 6)
    commonest: NonNegativeInt = 50_000

    def fit(self, X: Tokens, y: None = None, pretrained_vectors: str | Path | None = None) -> Self:
        if self.algorithm not in _ALGORITHMS:
            raise UserError(
                f"`algorithm` must be one of {format_names(_ALGORITHMS)}; got {self.algorithm!r}."
            )
        if self.algorithm == "pretrained" and pretrained_vectors is None:
            raise UserError(NO_FILE_MESSAGE)
        self._clear_caches()
        self.subwords_: np.ndarray | None = None
        self.words_, table = (
            self._train(X)
            if pretrained_vectors is None
            else self._read_pretrained(X, pretrained_vectors)
        )
        mean = table.sum(axis=0) / max(1, len(table))
        self.vectors_ = np.vstack([np.zeros_like(mean), mean, table])
        return self

    def validate_state(self) -> None:
        check_array(self.vectors_, np.float32, (FIRST_WORD + len(self.words_), None))
        if self.subwords_ is not None:
            # Hashes are taken modulo the bucket count, so any other count changes every vector.
            bucket_count = min(_MAX_BUCKETS, _BUCKETS_PER_WORD * len(self.words_))
            check_array(self.subwords_, np.float16, (bucket_count, self.vectors_.shape[1]))

    def transform(self, X: Tokens) -> EmbeddedTokens:
        ids = np.array([self._get_word_id(word) for word in X.types], np.int32)
        subword_sums = None
        if self.subwords_ is not None:
            unknown = X.rewrite(lambda word: word if self._get_word_id(word) < FIRST_WORD else None)
            table = self._compute_subword_vectors(unknown.types)
            subword_sums = sum_by_row(table, unknown.ids, unknown.offsets)
        return EmbeddedTokens(ids[X.ids], X.offsets, self.vectors_, subword_sums)

    def nearest(self, word: str, n: int = 10) -> list[tuple[str, float]]:
        """Return the `n` words most similar to `word`, each with its cosine similarity."""
        word_id = self._get_word_id(word)
        vector = self.vectors_[word_id]
        if word_id < FIRST_WORD:
            vector = self._compute_subword_vectors([word])[0]
        if not vector.any():
            raise UserError(
                f"The word {word!r} has no vector; choose a more frequent word, "
                f"such as {format_names(self.words_[:3])}."
            )
        cosines = normalize(self.vectors_[FIRST_WORD:]) @ (vector / np.linalg.norm(vector))
        ranking = find_top_indices(cosines)
        neighbours = ranking[ranking != word_id - FIRST_WORD][:n]
        return [(self.words_[row], float(cosines[row])) for row in neighbours]

    def export(self, path: str | Path) -> None:
        """Write word2vec format: binary if the name ends in `.bin`, else text."""
        write_vectors(path, self.words_, self.vectors_[FIRST_WORD:])

    def _train(self, X: Tokens) -> tuple[list[str], np.ndarray]:
        require_extra("gensim", "Training word vectors")
        from gensim.models import FastText, Word2Vec

        counts = X.count_types()
        if not counts.any():
            return [], np.zeros((0, self.size), np.float32)
        min_count = min(self.min_count, counts.max())
        rows = [
            row[start : start + _MAX_ROW_LENGTH]
            for row in X.to_lists()
            for start in range(0, len(row), _MAX_ROW_LENGTH)
        ]
        settings = {
            "vector_size": self.size,
            "window": self.window,
            "min_count": min_count,
            "epochs": self.epochs,
            "sg": self.skip_gram,
            "negative": self.negative,
            # Multiple workers race on the weights, which makes training non-deterministic.
            "workers": 1,
        }
        if self.algorithm == "word2vec":
            keyed_vectors = Word2Vec(rows, **settings).wv
        else:
            bucket_count = min(_MAX_BUCKETS, _BUCKETS_PER_WORD * int(np.sum(counts >= min_count)))
            min_length, max_length = self.subword_lengths
            keyed_vectors = FastText(
                rows, bucket=bucket_count, min_n=min_length, max_n=max_length, **settings
            ).wv
            self.subwords_ = keyed_vectors.vectors_ngrams.astype(np.float16)
        # gensim lists equally frequent words in their order of occurrence, which reveals text.
        words = [X.types[type_id] for type_id in X.find_frequent_types(len(X.types), min_count)]
        return words, keyed_vectors[words]

    def _read_pretrained(self, X: Tokens, path: str | Path) -> tuple[list[str], np.ndarray]:
        words = [X.types[type_id] for type_id in np.flatnonzero(X.count_types())]
        required_words = {*words, *map(str.lower, words)}
        vectors = read_vectors(path, required_words, self.commonest)
        if required_words.isdisjoint(vectors):
            raise UserError(
                f"None of the training words is in {path}; set `pretrained_vectors` to word "
                "vectors for the language of the texts."
            )
        return list(vectors), np.stack(list(vectors.values()))

    def _get_word_id(self, word: str) -> int:
        """Return the id of `word`, or of its lowercase form, since many files are lowercase."""
        return self._id_by_word.get(word) or self._id_by_word.get(word.lower(), OUT_OF_VOCABULARY)

    def _compute_subword_vectors(self, words: list[str]) -> np.ndarray:
        """Return FastText's vector for each word: the mean of its character n-gram buckets."""
        table = np.zeros((len(words), self.vectors_.shape[1]), np.float32)
        if self.subwords_ is None:
            return table
        require_extra("gensim", "A FastText model")
        from gensim.models.fasttext import ft_ngram_hashes

        for row, word in enumerate(words):
            if buckets := ft_ngram_hashes(word, *self.subword_lengths, len(self.subwords_)):
                table[row] = self.subwords_[buckets].mean(axis=0, dtype=np.float32)
        return table

    @cached_property
    def _id_by_word(self) -> dict[str, int]:
        return {word: word_id for word_id, word in enumerate(self.words_, FIRST_WORD)}
