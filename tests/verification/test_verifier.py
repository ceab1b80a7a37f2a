import pickle
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from author_id import Attributor, Verifier
from author_id.corpus.pairs import as_pairs
from author_id.errors import UserError
from author_id.verification.metrics import compute_cllr
from tests.verification.corpora import generate_pairs, generate_reference, generate_text

X, SAME = generate_pairs(40)


def get_reasons(verifier, pairs):
    table = verifier.predict_table(pairs)
    assert (table["decision"] == "inconclusive").all()
    assert (table["log10_lr"] == 0).all()
    return set(table["reason"])


def test_ratios_are_calibrated_for_unseen_authors(verifier):
    log10_lr = verifier.decision_function(X)
    assert roc_auc_score(SAME, log10_lr) > 0.97
    assert compute_cllr(log10_lr, SAME) < 0.4


@pytest.mark.parametrize("preset", ["impostors", "lambdag", "all"])
def test_other_presets_discriminate_and_survive_saving(preset, tmp_path):
    reference = generate_reference(8, 2)
    verifier = Verifier(preset).fit(reference["text"], reference["author"])
    log10_lr = verifier.decision_function(X)
    assert roc_auc_score(SAME, log10_lr) > 0.85
    verifier.save(tmp_path / "model.zip")
    loaded = Verifier.load(tmp_path / "model.zip")
    assert loaded.preset == preset
    np.testing.assert_allclose(loaded.decision_function(X[3:6]), log10_lr[3:6], atol=2e-4)


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_reference_labels_give_ratios_near_one(reference, seed):
    labels = np.random.default_rng(seed).permutation(reference["author"])
    assert np.abs(Verifier().fit(reference["text"], labels).decision_function(X)).max() < 0.3


def test_shuffled_pair_labels_give_ratios_near_one():
    pairs, same = generate_pairs(60, first_author=200)
    verifier = Verifier().fit(pairs, np.random.default_rng(0).permutation(same))
    assert np.abs(verifier.decision_function(X)).max() < 0.3


def test_pair_reference_follows_scikit_learn_conventions():
    labels = np.where(SAME, "Y", "N")
    assert cross_val_score(Verifier(), X, labels, cv=2, scoring="roc_auc").min() > 0.9
    verifier = clone(Verifier()).fit(X[:30], labels[:30])
    assert verifier.classes_.tolist() == ["N", "Y"]
    assert verifier.score(X[30:], labels[30:]) >= 0.9
    with pytest.raises(NotFittedError):
        clone(verifier).predict(X)


def test_outputs_agree(verifier):
    table = verifier.predict_table(X)
    assert list(table) == ["id", "decision", "log10_lr", "probability", "reason"]
    probabilities = verifier.predict_proba(X)
    np.testing.assert_allclose(np.log10(probabilities[:, 1] / probabilities[:, 0]), table.log10_lr)
    np.testing.assert_array_equal(verifier.predict(X), table["log10_lr"] > 0)
    expected = np.select(
        [table["log10_lr"] > np.log10(2), table["log10_lr"] < -np.log10(2)],
        ["same", "different"],
        "inconclusive",
    )
    assert table["decision"].tolist() == expected.tolist()
    assert verifier.predict_proba([]).shape == (0, 2)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(verifier)).predict_table(X), table)


def test_result_is_independent_of_other_pairs_and_of_input_order(verifier, reference):
    pairs = [*X[:6], (reference["text"][0], X[0][1]), (X[0][0], X[1][1][:900]), ("", "")]
    expected = verifier.decision_function(pairs)
    alone = [verifier.decision_function([pair])[0] for pair in pairs]
    np.testing.assert_allclose(alone, expected, atol=2e-4)
    reversed_verifier = Verifier().fit(reference["text"][::-1], reference["author"][::-1])
    reversed_known = [(known[::-1], questioned) for known, questioned in X[:6]]
    np.testing.assert_allclose(
        reversed_verifier.decision_function(reversed_known), expected[:6], atol=2e-4
    )


def test_names_and_topic_do_not_decide(verifier):
    def score_pairs(author_offset, **shared):
        return verifier.decision_function(
            [
                (generate_text(a, 0, 1200, **shared), generate_text(a + author_offset, 1, **shared))
                for a in range(100, 120)
            ]
        )

    different_authors = score_pairs(50)
    assert np.abs(score_pairs(50, name="Quasimodo") - different_authors).max() < 0.01
    assert np.mean(score_pairs(50, topic=7, name="Quasimodo") < 0) >= 0.8


def test_shorter_texts_give_weaker_ratios(verifier):
    short = [(known[0][:400], questioned[:400]) for known, questioned in X]
    long_ratios, short_ratios = map(verifier.decision_function, (X, short))
    assert np.abs(short_ratios).mean() < np.abs(long_ratios).mean() / 2
    assert compute_cllr(short_ratios, SAME) < 1.05


def test_texts_longer_than_any_trial_stay_calibrated(verifier):
    pairs, same = generate_pairs(10, words=20_000)
    assert compute_cllr(verifier.decision_function(pairs), same) < 0.5


def test_small_reference_bounds_the_ratio():
    reference = generate_reference(4, 2)
    log10_lr = Verifier().fit(reference["text"], reference["author"]).decision_function(X)
    # Four authors make six different-author pairs and four same-author pairs.
    assert log10_lr.max() <= np.log10(7) + 1e-4
    assert log10_lr.min() == pytest.approx(-np.log10(5), abs=1e-4)


def test_short_text_is_inconclusive(verifier):
    assert get_reasons(verifier, [(X[0][0], "Ba ba."), ([], X[0][1]), (None, None)]) == {
        "too_short"
    }


def test_other_language_is_inconclusive(verifier):
    foreign, _ = generate_pairs(2, language="second")
    pairs = [*foreign, (X[0][0], foreign[0][1]), (X[0][0], "?! " * 500)]
    assert get_reasons(verifier, pairs) == {"other_language"}


def test_other_genre_is_inconclusive(verifier):
    assert get_reasons(verifier, generate_pairs(10, genre=1)[0]) == {"unlike_reference"}


def test_weak_evidence_is_inconclusive_and_keeps_its_ratio(reference, verifier):
    strict = Verifier(params={"verification.min_ratio": 1e6})
    table = strict.fit(reference["text"], reference["author"]).predict_table(X[:4])
    assert set(table["reason"]) == {"weak_evidence"}
    np.testing.assert_allclose(table["log10_lr"], verifier.decision_function(X[:4]), atol=2e-4)


def test_copy_of_known_text_is_marked(verifier):
    known = X[0][0]
    table = verifier.predict_table([(known, known[0]), (known[0], known[0][500:2500])])
    assert table[["decision", "reason"]].to_numpy().tolist() == [["same", "copy"]] * 2


def test_known_author_is_excluded_from_the_reference(verifier, reference):
    known, questioned = reference["text"][0][100:], generate_text(0, 9)
    table = pd.DataFrame({"known": [known, generate_text(0, 8)], "questioned": questioned})
    results = verifier.model_.verify(as_pairs(table.assign(author=["", "AUTHOR0"])))
    labels = verifier.model_.index_.labels_
    for result in results:
        (author,) = result.case.excluded_authors
        assert (labels[author], result.decision) == ("author0", "same")
        assert author not in verifier.model_.get_ratio_model(result.case).trials.authors


def test_too_few_remaining_authors_is_inconclusive():
    reference = generate_reference(3, 3)
    verifier = Verifier().fit(reference["text"], reference["author"])
    assert get_reasons(verifier, [reference["text"][:2].tolist()]) == {"weak_reference"}


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.text(max_size=300), st.integers(0, 3000), st.integers(1, 20))
def test_any_text_gives_a_valid_probability(verifier, noise, length, repeats):
    known, questioned = X[0]
    text = questioned[:length] + noise * repeats
    probabilities = verifier.predict_proba([(known, text), ([text, noise], questioned)])
    assert ((probabilities > 0) & (probabilities < 1)).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ("text", "X is one str"),
        (["ab", "cd"], r"X\[0\] is not a pair"),
        ([("a", "b", "c")], r"X\[0\] is not a pair"),
        ([("a", ["b"])], "`questioned` is one text"),
        ([("a", 3)], "int"),
        (pd.DataFrame({"known": ["a"]}), "no column 'questioned'"),
    ],
)
def test_predict_rejects_malformed_pairs(verifier, pairs, message):
    with pytest.raises(UserError, match=message):
        verifier.predict(pairs)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"verification.min_ratio": 0.5}, "verification.min_ratio"),
        ({"verification.minimum": 1}, "no parameter 'minimum'"),
        ({"verification.preset": "none"}, "no preset or model 'none'"),
        ({"verification.models.cosine.args.weights": [1]}, "one value for each of 2 inputs"),
        ({"verification.models.cosine.args.alpha": 0}, "alpha is 0"),
    ],
)
def test_fit_rejects_invalid_parameters(reference, params, message):
    with pytest.raises(UserError, match=message):
        Verifier(params=params).fit(reference["text"], reference["author"])


def test_archive_round_trip_and_errors(verifier, files, trained, tmp_path):
    path = files / "verifier.zip"
    loaded = Verifier.load(path)
    pd.testing.assert_frame_equal(loaded.predict_table(X), verifier.predict_table(X))
    with pytest.raises(UserError, match="is a verifier"):
        Attributor.load(path)
    with pytest.raises(UserError, match="is an attribution model"):
        Verifier.load(next(trained.glob("06_models/model.zip/*/model.zip")))
    content = path.read_bytes()
    with ZipFile(path) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.compress_size)[-5:]
    for offset in (member.header_offset + member.compress_size // 2 for member in members):
        (tmp_path / "bad.zip").write_bytes(content[:offset] + b"x" * 40 + content[offset + 40 :])
        with pytest.raises(UserError, match="not a valid author-id model"):
            Verifier.load(tmp_path / "bad.zip")
    loaded.model_.fitted_["cosine"].cohort_[0] = loaded.model_.fitted_["cosine"].cohort_[0][:, :9]
    loaded.save(tmp_path / "mismatched.zip")
    with pytest.raises(UserError, match="not a valid author-id model"):
        Verifier.load(tmp_path / "mismatched.zip")
