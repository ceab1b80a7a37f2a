import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from author_id.features.svd import Svd
from author_id.features.word_grams import RecipeWords, WordGrams
from author_id.text.tokens import Tokens

TRAIN_TEXTS = [
    "The old café stood by the grey sea, and the grey sea roared.",
    "You know that the old cafe is shut; the grey sea took it.",
    "A grey sea, an old café, 3 gulls.",
    "They were gulls.",
]
TEST_TEXTS = ["Grey sea gulls love the old café!", "Nothing known", ""]
VECTORISER_PARAMS = {"token_pattern": r"\w+", "ngram_range": (1, 3), "stop_words": "english"}


@pytest.mark.parametrize(
    ("view", "featurizer", "reference"),
    [
        (RecipeWords(), WordGrams(prune_from_order=None), CountVectorizer(**VECTORISER_PARAMS)),
        (
            RecipeWords(strip_accents=True),
            WordGrams(min_df=3, tfidf=True),
            TfidfVectorizer(
                min_df=3, strip_accents="unicode", sublinear_tf=True, **VECTORISER_PARAMS
            ),
        ),
    ],
)
def test_matrices_match_scikit_learn_vectorisers(view, featurizer, reference):
    train, test = (pd.DataFrame({"translated": texts}) for texts in (TRAIN_TEXTS, TEST_TEXTS))
    train_matrix = featurizer.fit_transform(view.fit_transform(train))
    np.testing.assert_allclose(
        train_matrix.toarray(), reference.fit_transform(TRAIN_TEXTS).toarray(), 1e-6
    )
    test_matrix = featurizer.transform(view.transform(test))
    np.testing.assert_allclose(
        test_matrix.toarray(), reference.transform(TEST_TEXTS).toarray(), 1e-6
    )


def test_fit_leaves_out_trigrams_of_one_row():
    tokens = Tokens.from_lists([["a", "b", "c", "d"], ["a", "b", "c"]])
    assert WordGrams().fit(tokens).ngrams_ == ["a", "a b", "a b c", "b", "b c", "c", "c d", "d"]


def test_strip_accents_preserves_other_scripts():
    passages = pd.DataFrame({"translated": ["Élan 한국 कुल ภาษา"]})
    unstripped = RecipeWords().fit_transform(passages).to_lists()[0]
    stripped = RecipeWords(strip_accents=True).fit_transform(passages).to_lists()[0]
    assert stripped == ["elan", *unstripped[1:]]


def test_min_df_is_lowered_if_no_ngram_reaches_it():
    featurizer = WordGrams(min_df=3).fit(Tokens.from_lists([["a", "b"], ["a", "c"]]))
    assert featurizer.ngrams_ == ["a"]


def test_texts_without_words_produce_one_zero_column():
    featurizer = WordGrams(min_df=3, tfidf=True)
    matrix = featurizer.fit_transform(Tokens.from_lists([[], []]))
    assert featurizer.transform(Tokens.from_lists([["new"]])).toarray().tolist() == [[0]]
    assert Svd().fit_transform(matrix).tolist() == [[0], [0]]


def test_svd_preserves_inner_products_and_truncates_to_rank():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(20, 3)) @ rng.normal(size=(3, 50))
    reduced = Svd(120).fit_transform(sparse.csr_array(matrix))
    assert reduced.shape == (20, 3)
    np.testing.assert_allclose(reduced @ reduced.T, matrix @ matrix.T, atol=1e-3)
