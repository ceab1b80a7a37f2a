import numpy as np
import pandas as pd
import pytest

from author_id import Verifier
from author_id.corpus.pairs import Pairs, as_pairs
from author_id.errors import UserError
from author_id.verification.method import Method
from author_id.verification.reference import prepare_reference
from author_id.verification.trials import build_cohort, build_trials, score_trials
from tests.verification.corpora import generate_pairs, generate_reference


def prepare_corpus(table):
    corpus = Pairs.from_corpus(table.rename(columns={"author": "label"}))
    return prepare_reference(corpus, corpus.get_texts())


def test_same_author_trials_never_share_a_work():
    rows = [
        (" ".join(f"a{a}w{w} {i}-{c}" for i in range(80)), f"author{a}", f"book{a}-{w}")
        for a in range(4)
        for w in range(3)
        for c in range(2)
    ]
    samples, trials = build_trials(
        prepare_corpus(pd.DataFrame(rows, columns=["text", "author", "group"]))
    )
    works = samples["text"].str.findall(r"a\dw\d").map(set)
    assert (trials["known_author"] == trials["questioned_author"]).any()
    for trial in trials.itertuples():
        known, questioned = works[trial.known], works[trial.questioned]
        assert known.isdisjoint(questioned)
        author_count = len({work[:2] for work in known | questioned})
        assert (author_count == 1) == (trial.known_author == trial.questioned_author)


@pytest.mark.parametrize("author_count", [3, 5, 14])
def test_background_excludes_both_authors_of_each_trial(author_count):
    reference = prepare_corpus(generate_reference(author_count, 2, words=100))
    authors, (_, trials) = build_cohort(reference)["author"].to_numpy(), build_trials(reference)
    sample_authors = dict(zip(trials["known"], trials["known_author"], strict=True))
    sample_authors |= dict(zip(trials["questioned"], trials["questioned_author"], strict=True))

    class OverlapCount(Method):
        def score_pairs(self, X, pairs, background):
            assert len(background)
            return np.isin(np.vectorize(sample_authors.get)(pairs), authors[background]).sum(axis=1)

    assert not score_trials(OverlapCount(), None, trials, authors).any()


def test_footer_stays_in_one_text_of_each_author():
    table = generate_reference(3, 3, words=100)
    table["text"] += " This message is for its named recipient only."
    documents = prepare_corpus(table).documents
    has_footer = documents["text"].str.contains("recipient")
    assert has_footer.groupby(documents["label"]).sum().tolist() == [1, 1, 1]


def test_text_with_blank_group_is_its_own_work():
    table = generate_reference(3, 2, words=100).assign(group=["", "", None, None, "book", "book"])
    work_counts = prepare_corpus(table).documents.groupby("label")["work"].nunique()
    assert work_counts.tolist() == [2, 2, 1]


def test_copies_and_ambiguous_texts_are_skipped(reference):
    extra = pd.DataFrame(
        {
            "text": [reference["text"][0][50:], reference["text"][3]],
            "author": ["author0", "author5"],
        }
    )
    prepared = prepare_corpus(pd.concat([reference, extra]))
    assert len(build_cohort(prepared)) == len(reference) - 1
    assert prepared.documents.attrs["notes"] == [
        "Skipped 2 reference text(s) with several authors.",
        "Skipped 1 reference text(s) that copy another one.",
    ]


def test_pairs_link_authors_and_drop_repeats_copies_and_contradictions():
    X, same = generate_pairs(6, words=100)
    extra = [X[0], (X[1][0], X[1][0][0]), (X[0][1], X[0][0][0])]
    pairs = as_pairs(X + extra)
    pairs.table["same"] = [*same, True, True, False]
    prepared = prepare_reference(pairs, pairs.get_texts())
    assert prepared.table["id"].tolist() == list("123456")
    assert prepared.documents["author"].nunique() == 9


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (*generate_reference(2, 3).to_numpy().T, "has 2 usable author"),
        (*generate_reference(5, 1).to_numpy().T, "0 author.s. with two or more works"),
        (*generate_reference(4, 2, words=12).to_numpy().T, "too short"),
        (["", " "], ["a", "b"], "has no text"),
        (generate_reference(3, 2)["text"], [None] * 6, "has 0 usable author"),
        (generate_pairs(6)[0], [False] * 6, "0 usable same-author pair"),
        (generate_pairs(2)[0], ["yes", "perhaps"], "'perhaps'"),
    ],
)
def test_fit_rejects_unusable_reference(X, y, message):
    with pytest.raises(UserError, match=message):
        Verifier().fit(X, y)
