import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.corpus.folds import assign_folds, split_groups
from author_id.errors import UserError
from author_id.utils.diagnostics import get_notes


def make_passages(documents, **columns):
    """Return a passage per id in `documents`; the label is the id's first character."""
    texts = [f"passage {index}" for index in range(len(documents))]
    labels = [document[0] for document in documents]
    return pd.DataFrame({"document": documents, "text": texts, "label": labels, **columns})


def make_short_texts(row_count, **columns):
    return make_passages([f"{'ab'[index % 2]}{index}" for index in range(row_count)], **columns)


def test_folds_are_stratified_and_seeded():
    y = np.repeat([0, 1, 2], [50, 25, 10])
    folds = split_groups(y, None, 5)
    assert pd.crosstab(y, folds).to_numpy().tolist() == [[10] * 5, [5] * 5, [2] * 5]
    assert (folds == split_groups(y, None, 5)).all()
    assert (folds != split_groups(y, None, 5, seed=1)).any()


def test_added_text_does_not_move_the_texts_of_other_labels():
    y = np.arange(61) % 4
    before, after = split_groups(y[:-1], None, 5), split_groups(y, None, 5)[:-1]
    assert (before == after)[y[:-1] != y[-1]].all()


def test_folds_are_balanced_by_row_count():
    groups = np.repeat(np.arange(7), [12, 2, 2, 2, 2, 2, 2])
    assert np.bincount(split_groups(np.zeros(24, int), groups, 2)).tolist() == [12, 12]


def test_mixed_label_groups_are_not_split():
    rng = np.random.default_rng(0)
    y, groups = rng.integers(4, size=400), rng.integers(30, size=400)
    assert (pd.Series(split_groups(y, groups, 5)).groupby(groups).nunique() == 1).all()


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=2, max_size=14),
    st.integers(2, 5),
)
def test_every_label_is_in_every_training_split(label_group_pairs, n_folds):
    y, groups = np.array(label_group_pairs * 2).T
    folds = split_groups(y, groups, n_folds)
    assert 2 <= len(set(folds)) == folds.max() + 1 <= n_folds
    for fold in set(folds):
        assert set(y[folds != fold]) == set(y)


def test_few_documents_reduce_fold_count():
    table = make_passages(np.repeat(["a1", "a2", "a3", "a4", "b1", "b2", "b3", "c1", "c2"], 4))
    table = table.set_axis(range(76, 40, -1))
    folds = assign_folds(table)
    assert folds.index.equals(table.index)
    assert (folds.groupby(table["document"]).nunique() == 1).all(axis=None)
    assert get_notes(folds) == ["There are only enough documents or groups for 3 folds, not 5."]


def test_single_document_is_split_into_contiguous_segments():
    folds = assign_folds(make_passages(["a1"] * 10 + ["b1", "b1", "b2", "b2"]))
    assert folds["group"].tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]
    assert folds["fold"][:10].nunique() == 3
    note, _ = get_notes(folds)
    assert "by 'a' to" in note
    assert "optimistic" in note


def test_single_group_is_split_between_documents():
    table = make_passages(["a1", "a1", "a1", "a2", "b1", "b2"], group=[*"xxxx", "y", "z"])
    assert assign_folds(table)["group"].tolist() == [0, 0, 0, 1, 2, 3]


def test_groups_merge_with_duplicates_and_blank_groups_are_ignored():
    table = make_short_texts(12, group=["g", "", "g", "", None, None, *"uvwxyz"])
    table.loc[6, "text"] = table.loc[2, "text"]
    folds = assign_folds(table)
    assert folds["group"].tolist() == [0, 1, 0, 2, 3, 4, 0, 5, 6, 7, 8, 9]
    assert folds["fold"][[0, 2, 6]].nunique() == 1
    assert get_notes(folds)[0].startswith("2 of 12 training texts")


def test_duplicates_are_detected_across_passage_boundaries():
    table = make_passages(["a1", "a2", "a1", "a2", "a3", "b1", "b2"])
    table.loc[:3, "text"] = ["one two", "one", "three", "two three"]
    assert assign_folds(table)["group"].tolist() == [0, 0, 0, 0, 1, 2, 3]


def test_user_folds_override_groups():
    table = make_short_texts(6, fold=["10", "10", "2", " 2.0", "7", "7"], group=[*"ggghij"])
    folds = assign_folds(table)
    assert folds["fold"].tolist() == [2, 2, 0, 0, 1, 1]
    assert (folds.groupby("group")["fold"].nunique() == 1).all()
    assert "optimistic" in get_notes(folds)[1]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (make_short_texts(4, fold=["1", "2", "", "1"]), "blank"),
        (make_short_texts(4, fold=["1"] * 4), "2 to 100 different values, not 1"),
        (make_short_texts(4, fold=["1", "1", "1", "2"]), "every text by 'a' in one fold"),
        (make_short_texts(3), "too little text by 'b'"),
    ],
)
def test_assign_folds_rejects_invalid_input(table, message):
    with pytest.raises(UserError, match=message):
        assign_folds(table)
