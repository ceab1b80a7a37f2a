import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from author_id.corpus.passages import PassageCutter
from author_id.features.ngrams import NGramIndex
from author_id.features.style_vectors import StyleVectors
from author_id.models.document_kernel import DocumentKernel
from author_id.models.member import encode_centred_one_hot
from author_id.text.splitting import split_characters, split_words
from author_id.utils.array_checks import InvalidStateError
from tests.stories import generate_library

PASSAGES = PassageCutter().fit_transform(generate_library())
BOOKS = PASSAGES["book"].to_numpy()
Y, FOLDS = BOOKS // 3, BOOKS % 3


def index_views(texts):
    return (
        NGramIndex(4).fit_transform(split_characters(texts)),
        NGramIndex(2).fit_transform(split_words(texts)),
    )


@pytest.fixture(scope="module")
def views():
    return index_views(PASSAGES["text"].tolist())


def test_scores_match_kernel_ridge_when_each_passage_is_a_sample(views):
    style = StyleVectors(min_share=0.01, max_features=20_000)
    vectors = style.fit_transform(views)
    z_scores = (style.matrix_.transform(views).toarray() - style.mean_) * style.scale_
    expected = KernelRidge(alpha=0.03).fit(vectors, encode_centred_one_hot(Y)).predict(z_scores)
    assert DocumentKernel().fit(views, Y).scores(views)[:, :, 0] == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize("max_samples", [1200, 12])
def test_out_of_fold_scores_ignore_the_labels_of_their_fold(views, max_samples):
    member = DocumentKernel(max_samples=max_samples)
    scores = member.fit_cross_scores(views, Y, FOLDS, BOOKS)
    relabelled = member.fit_cross_scores(views, np.where(FOLDS == 0, (Y + 1) % 3, Y), FOLDS, BOOKS)
    assert np.mean(scores[:, :, 0].argmax(axis=1) == Y) > 0.6
    assert relabelled[FOLDS == 0] == pytest.approx(scores[FOLDS == 0], abs=1e-4)
    assert relabelled[FOLDS != 0] != pytest.approx(scores[FOLDS != 0], abs=1e-2)


def test_member_is_skipped_for_short_texts(views):
    assert DocumentKernel().find_skip_reason(views, Y) is None
    assert "350 characters" in DocumentKernel().find_skip_reason(index_views(["a b"] * 4), Y[:4])


def test_validate_state_rejects_truncated_weights(views):
    member = DocumentKernel().fit(views, Y, BOOKS)
    member.validate_state()
    member.weights_ = member.weights_[1:]
    with pytest.raises(InvalidStateError):
        member.validate_state()
