import numpy as np
import pytest

from author_id import Attributor
from author_id.corpus.documents import as_documents
from tests.support import generate_corpus

TRAIN, TEST = generate_corpus(90, words=60), generate_corpus(30, words=60, seed=1)
QUOTES = {"coast": "“{}”", "field": "«{}»", "town": '"{}"'}


def typeset(table, editions):
    return [
        " ".join(QUOTES[edition].format(word) for word in text.split())
        for text, edition in zip(table["text"], editions, strict=True)
    ]


def fit_model(**params):
    params |= {"presets.pair": ["character_lm", "surface_svm"]}
    return Attributor("pair", params=params).fit(typeset(TRAIN, TRAIN["author"]), TRAIN["author"])


@pytest.fixture(scope="module")
def model():
    return fit_model()


def test_edition_and_case_move_log_odds_only_within_the_bound(model):
    own, rival = typeset(TEST, ["coast"] * 30), typeset(TEST, ["town"] * 30)
    texts = own, rival, [text.upper() for text in own]
    log_odds = [np.log(each[:, 0] / each[:, 2]) for each in map(model.predict_proba, texts)]
    assert (log_odds[0] - log_odds[1]).max() > 0.5
    assert np.abs(log_odds[1:] - log_odds[0]).max() <= 2 * 1.5
    assert model.score(rival, TEST["author"]) > 0.9


def test_bound_of_a_long_document_is_divided_by_the_correlation_of_its_passages():
    chapters = generate_corpus(24, words=500)
    params = {"presets.pair": ["word_lm", "surface_svm"]}
    model = Attributor("pair", params=params)
    model.fit(typeset(chapters, chapters["author"]), chapters["author"])
    ensemble, book = model.chain_.ensemble, generate_corpus(1, seed=1, words=5000)
    passages = model.chain_.clean_documents(as_documents(typeset(book, ["town"])))
    scores = model.chain_.score_members(passages)
    offsets = ensemble.predict(scores, passages).passage_weights @ scores["surface_svm"][:, :, 0]
    assert 1 < np.ptp(offsets) <= 1.5 / ensemble.stages_[0][1].correlation_


def test_closed_set_skips_the_member_and_trusts_the_edition():
    model = fit_model(**{"training.closed_set": True})
    assert model.chain_.ensemble.member_names == ["character_lm"]
    assert set(model.predict(typeset(TEST, ["town"] * 30))) == {"town"}
