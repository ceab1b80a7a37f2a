import pickle
import textwrap
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score

from author_id import Attributor, Verifier
from author_id.corpus.pairs import as_pairs
from author_id.errors import UserError
from author_id.verification.metrics import compute_metrics
from tests.verification.corpora import generate_pairs, generate_reference, generate_text

X, SAME = generate_pairs(40)


def compute_cllr(log10_lr, same):
    return compute_metrics(log10_lr, np.where(log10_lr > 0, "same", "different"), same)["Cllr"]


def get_reasons(verifier, pairs):
    table = verifier.predict_table(pairs)
    assert (table["decision"] == "inconclusive").all()
    assert (table["log10_lr"] == 0).all()
    return set(table["reason"])


def test_ratios_are_calibrated_for_unseen_authors(verifier):
    log10_lr = verifier.decision_function(X)
    assert roc_auc_score(SAME, log10_lr) > 0.97
    assert compute_cllr(log10_lr, SAME) < 0.4


@pytest.mark.parametrize(
    ("preset", "arguments"), [("impostors", {}), ("lambdag", {"order": 2, "references": 2})]
)
def test_other_presets_discriminate_and_survive_saving(preset, arguments, tmp_path):
    reference = generate_reference(8, 2, words=400)
    verifier = Verifier(preset, params={f"verification.models.{preset}.args": arguments})
    log10_lr = verifier.fit(reference["text"], reference["author"]).decision_function(X[:20])
    assert roc_auc_score(SAME[:20], log10_lr) > 0.85
    verifier.save(tmp_path / "model.zip")
    loaded = Verifier.load(tmp_path / "model.zip")
    assert loaded.preset == preset
    np.testing.assert_allclose(loaded.decision_function(X[3:6]), log10_lr[3:6], atol=2e-4)


def test_shuffled_reference_labels_give_ratios_near_one(reference):
    labels = np.random.default_rng(0).permutation(reference["author"])
    assert np.abs(Verifier().fit(reference["text"], labels).decision_function(X)).max() < 0.3


def test_shuffled_pair_labels_give_ratios_near_one():
    pairs, same = generate_pairs(60, first_author=200, words=70)
    verifier = Verifier().fit(pairs, np.random.default_rng(0).permutation(same))
    assert np.abs(verifier.decision_function(X)).max() < 0.3


def test_pair_reference_follows_scikit_learn_conventions(pair_fold):
    (verifier,) = pair_fold["estimator"]
    assert pair_fold["test_score"][0] > 0.9
    assert verifier.classes_.tolist() == ["N", "Y"]
    assert verifier.score(X[30:], np.where(SAME[30:], "Y", "N")) >= 0.9
    with pytest.raises(NotFittedError):
        clone(verifier).predict(X)


def test_outputs_agree(verifier):
    table = verifier.predict_table(X)
    assert list(table) == ["id", "decision", "log10_lr", "probability", "reason", "bound"]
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
    reversed_known = [(known[::-1], questioned) for known, questioned in X[:6]]
    np.testing.assert_allclose(verifier.decision_function(reversed_known), expected[:6], atol=2e-4)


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


def test_punctuation_habits_are_evidence_where_the_words_are_not():
    def generate_typed_text(author, work):
        text, rng = generate_text(0, 10 * author + work, 150), np.random.default_rng(author)
        marks = rng.choice([*"!?;:()/&#%"], 2, replace=False)
        return text.replace(", ", f"{marks[0]} ").replace(". ", f"{marks[1]}")

    texts = [generate_typed_text(author, work) for author in range(12) for work in range(2)]
    verifier = Verifier("punctuation").fit(texts, np.repeat(np.arange(12), 2))
    pairs = [
        (generate_typed_text(author, 0), generate_typed_text(author + 50 * (author % 2), 1))
        for author in range(20, 40)
    ]
    assert roc_auc_score(SAME[:20], verifier.decision_function(pairs)) > 0.9


def test_shorter_texts_give_weaker_ratios(verifier):
    short = [(known[0][:400], questioned[:400]) for known, questioned in X]
    long_ratios, short_ratios = map(verifier.decision_function, (X, short))
    assert np.abs(short_ratios).mean() < np.abs(long_ratios).mean() / 2
    assert compute_cllr(short_ratios, SAME) < 1.05


def test_texts_longer_than_any_trial_stay_calibrated(verifier):
    pairs, same = generate_pairs(10, words=6_000)
    assert compute_cllr(verifier.decision_function(pairs), same) < 0.5


def test_small_reference_bounds_the_ratio():
    reference = generate_reference(4, 2)
    table = Verifier().fit(reference["text"], reference["author"]).predict_table(X)
    log10_lr = table["log10_lr"]
    assert (table["bound"] == "at most").equals(log10_lr == log10_lr.min())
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


def test_known_texts_of_another_genre_make_the_whole_case_inconclusive(verifier):
    pairs, _ = generate_pairs(10, genre=1)
    pairs += [(pairs[0][0], questioned) for _, questioned in X[:5]]
    assert get_reasons(verifier, pairs) == {"unlike_reference"}


def test_weak_evidence_keeps_its_ratio_and_reference_order_has_no_effect(reference, verifier):
    strict = Verifier(params={"verification.min_ratio": 1e6})
    table = strict.fit(reference["text"][::-1], reference["author"][::-1]).predict_table(X[:6])
    assert set(table["reason"]) == {"weak_evidence"}
    np.testing.assert_allclose(table["log10_lr"], verifier.decision_function(X[:6]), atol=2e-4)


def test_copy_of_known_text_is_inconclusive(verifier):
    known, questioned = X[0]
    copies = known[0], known[0][500:2500].upper(), known[1][:1500] + questioned[:1000]
    assert get_reasons(verifier, [(known, copy) for copy in copies]) == {"copy"}


@pytest.mark.parametrize("convert_case", [str.upper, str.lower, str.title])
def test_letter_case_does_not_change_the_ratio(verifier, convert_case):
    retyped = [(known, convert_case(questioned)) for known, questioned in X[:6]]
    np.testing.assert_allclose(*map(verifier.decision_function, (retyped, X[:6])), atol=2e-4)


@pytest.mark.parametrize(
    "template",
    [
        "{}\n\n" + generate_text(900, 0, 25),
        generate_text(901, 0, 40) + ".\n\n{}",
        "{}\nkesa lebe tede nadi",
    ],
    ids=["footer", "heading", "signature"],
)
def test_text_that_both_sides_share_hardly_changes_the_ratio(verifier, template):
    pairs = [(known, questioned[:900]) for known, questioned in X[:6]]
    changed = [([*map(template.format, known)], template.format(text)) for known, text in pairs]
    np.testing.assert_allclose(*map(verifier.decision_function, (changed, pairs)), atol=0.1)


def test_quoted_reply_is_removed_from_both_sides_and_reported(verifier):
    known, questioned = X[1]
    quote = " ".join(known[0].split()[50:90])
    wrapped = textwrap.fill(quote, 60, initial_indent="> ", subsequent_indent="> ")
    verification = verifier.model_.verify(as_pairs([(known, f"{questioned}\n\n{wrapped}")]))
    (result,) = verification.results
    assert result.decision == "different"
    assert quote[:30] not in result.case.known.text + result.case.questioned.text
    assert any(f"was removed, such as '{quote[:30]}" in note for note in verification.list_notes())


def test_shared_subject_lowers_a_positive_ratio_but_never_reverses_it(verifier):
    (result,) = verifier.model_.verify(as_pairs(X[:1])).results
    model = verifier.model_.get_ratio_model(result.case)
    scores, subjects = model.trials.scores, np.linspace(0, 1, 21)
    highest, lowest = (model.fuse(select(scores, axis=0), subjects) for select in (np.max, np.min))
    assert (np.diff(highest) <= 0).all()
    assert 0 < highest[-1] < highest[0] / 2
    assert np.ptp(lowest) == 0


def test_series_is_judged_together_and_a_repeat_counts_once(verifier):
    rows = [
        (known, questioned[start : start + 150], name)
        for name, (known, questioned) in zip("ab", X, strict=False)
        for start in [*range(0, 3000, 150), 0]
    ]
    table = pd.DataFrame(rows, columns=["known", "questioned", "account"])
    assert get_reasons(verifier, table) == {"too_short"}
    grouped = verifier.predict_table(table, group_by="account")
    assert grouped[["id", "decision"]].to_numpy().tolist() == [["a", "same"], ["b", "different"]]
    lists = [(X[0][0], table["questioned"][:20].tolist()[::-1])]
    assert verifier.decision_function(lists)[0] == pytest.approx(grouped["log10_lr"][0], abs=2e-4)
    assert verifier.predict_table(table[:3], ["x", None, "x"])["id"].tolist() == ["x", "2"]


def test_known_author_under_another_name_is_recognised(verifier):
    pair = [generate_text(4, work) for work in (7, 8)], generate_text(4, 9)
    verification = verifier.model_.verify(as_pairs([pair]))
    assert verification.results[0].decision == "same"
    assert verification.list_notes()[-1].endswith("were excluded: 'author4'.")


def test_known_author_is_excluded_from_the_reference(verifier, reference):
    known, questioned = reference["text"][0][100:], generate_text(0, 9)
    table = pd.DataFrame({"known": [known, generate_text(0, 8)], "questioned": questioned})
    results = verifier.model_.verify(as_pairs(table.assign(author=["", "AUTHOR0"]))).results
    labels = verifier.model_.index_.labels_
    for result in results:
        (author,) = result.case.excluded_authors
        assert (labels[author], result.decision) == ("author0", "same")
        assert author not in verifier.model_.get_ratio_model(result.case).trials.authors


def test_too_few_remaining_authors_is_inconclusive():
    reference = generate_reference(3, 3, words=200)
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
        ([("a", [["b"]])], "list in place of a text"),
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


def test_archive_round_trip_and_errors(verifier, files, tmp_path):
    path = files / "verifier.zip"
    loaded = Verifier.load(path)
    pd.testing.assert_frame_equal(loaded.predict_table(X), verifier.predict_table(X))
    with pytest.raises(UserError, match="is a verifier"):
        Attributor.load(path)
    with pytest.raises(UserError, match="is an attribution model"):
        Verifier.load(Path(__file__).parents[1] / "saved/format_2/delta.zip")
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
