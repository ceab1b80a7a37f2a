import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import StandardScaler

from author_id.features.ngrams import NGramIndex
from author_id.features.style_vectors import StyleVectors
from author_id.text.splitting import split_characters, split_words
from tests.support import generate_corpus

TEXTS = generate_corpus(40, words=60)["text"].tolist()


def index_views(texts):
    return tuple(
        NGramIndex(2).fit_transform(split(texts)) for split in (split_characters, split_words)
    )


def compute_reference_kernel(rows):
    def list_ngrams(row):
        return [*row, "<end>", *map(str, zip(["<end>", *row], [*row, "<end>"], strict=True))]

    counts = CountVectorizer(analyzer=list_ngrams, min_df=0.25).fit_transform(rows).toarray()
    lengths = np.array([len(row) + 1 for row in rows])[:, None]
    return cosine_similarity(StandardScaler().fit_transform(np.sqrt(counts / lengths)))


def test_dot_product_is_the_mean_cosine_kernel():
    vectors = StyleVectors([(1, 2), (1, 2)], min_share=0.25).fit_transform(index_views(TEXTS))
    kernels = [
        compute_reference_kernel(split(TEXTS).to_lists())
        for split in (split_characters, split_words)
    ]
    assert vectors @ vectors.T == pytest.approx(np.mean(kernels, axis=0), abs=1e-4)


def test_transform_is_independent_of_other_rows():
    views, style = index_views(TEXTS), StyleVectors([(1, 2), (1, 1)], max_features=10)
    vectors = style.fit_transform(views)
    assert vectors.shape == (40, 20)
    assert style.transform(tuple(view[3:4] for view in views)) == pytest.approx(
        vectors[3:4], abs=1e-6
    )


def test_identical_texts_give_finite_vectors():
    assert not StyleVectors([(1, 2), (1, 2)]).fit_transform(index_views(["a b"] * 4)).any()
