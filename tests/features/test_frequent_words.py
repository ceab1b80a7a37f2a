import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from author_id.errors import UserError
from author_id.features.frequent_words import FrequentWords
from author_id.text.splitting import split_words

TOKENS = split_words(["the whale whale whale", "the whale sea", "The sea", "the sky"])


@pytest.mark.parametrize(
    ("culling", "expected"),
    [(0, ["the", "whale", "sea", "sky"]), (50, ["the", "whale", "sea"]), (100, ["the"])],
)
def test_culling_is_a_minimum_percentage_of_rows(culling, expected):
    assert FrequentWords(culling=culling).fit(TOKENS).words_ == expected


def test_culling_counts_documents_if_the_passages_are_given():
    passages = pd.DataFrame({"document": ["a", "a", "b", "c"]})
    assert FrequentWords(words=2, culling=50).fit((TOKENS, passages)).words_ == ["the", "sea"]


def test_culling_every_word_is_an_error():
    with pytest.raises(UserError, match="lower `culling`"):
        FrequentWords(culling=100).fit(split_words(["a", "b"]))


def test_output_is_accepted_by_tree_ensembles():
    matrix = FrequentWords().fit_transform(TOKENS)
    assert len(RandomForestClassifier(2).fit(matrix, [0, 0, 1, 1]).predict(matrix)) == 4
