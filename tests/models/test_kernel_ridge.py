import numpy as np
import pytest
from sklearn import kernel_ridge

from author_id import Attributor
from author_id.features.ngrams import NGramIndex
from author_id.models.kernel_ridge import KernelRidge
from author_id.text.splitting import split_characters
from tests.support import generate_corpus

Y, FOLDS = np.arange(90) % 3, np.arange(90) % 5


def build_ngrams(texts):
    return NGramIndex(2).fit_transform(split_characters(list(texts)))


def test_matches_scikit_learn_when_all_rows_are_landmarks():
    ngrams, member = build_ngrams(generate_corpus(90)["text"]), KernelRidge(components=20)
    out_of_fold_scores = member.fit_cross_scores(ngrams, Y, FOLDS)[:, :, 0]
    points = member.svd_.transform(member.matrix_.transform(ngrams)).astype(float)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    reference = kernel_ridge.KernelRidge(alpha=3, kernel="rbf", gamma=1)
    targets, is_validation = np.eye(3)[Y] - 1 / 3, FOLDS == 2
    expected = reference.fit(points, targets).predict(points)
    np.testing.assert_allclose(member.scores(ngrams)[:, :, 0], expected, atol=2e-3)
    expected_out_of_fold = reference.fit(points[~is_validation], targets[~is_validation]).predict(
        points[is_validation]
    )
    np.testing.assert_allclose(out_of_fold_scores[is_validation], expected_out_of_fold, atol=2e-3)


def test_learns_xor_with_few_landmarks():
    pairs = np.random.default_rng(0).integers(2, size=(200, 2))
    ngrams = build_ngrams(f"{'ab'[first] * 5} {'cd'[second] * 5}" for first, second in pairs)
    y = pairs[:, 0] ^ pairs[:, 1]
    scores = KernelRidge(landmarks=30).fit_cross_scores(ngrams, y, np.arange(200) % 5)
    assert (scores[:, :, 0].argmax(axis=1) == y).all()


@pytest.mark.parametrize("texts", [["same"] * 6, list("abcdef"), [""] * 6])
def test_uninformative_texts_score_zero(texts):
    ngrams = build_ngrams(texts)
    scores = KernelRidge().fit(ngrams, np.arange(6) % 2).scores(ngrams)
    np.testing.assert_allclose(scores, 0, atol=1e-6)


@pytest.mark.parametrize(("min_passages", "is_fitted"), [(90, True), (91, False)])
def test_model_respects_min_passages_and_round_trips(min_passages, is_fitted, tmp_path):
    table = generate_corpus(90)
    model = Attributor("fast", "base", {"models.character_kernel.least_passages": min_passages})
    model.fit(table["text"], table["author"]).save(tmp_path / "model.zip")
    loaded, texts = Attributor.load(tmp_path / "model.zip"), [*table["text"][:5], "", "日本語"]
    assert isinstance(loaded.chain_.fitted["character_kernel"], KernelRidge) == is_fitted
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
