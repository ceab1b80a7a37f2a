from author_id.corpus.folds import assign_folds
from author_id.utils.diagnostics import get_notes
from tests.stories import generate_library


def count_folds_per_book(table):
    return assign_folds(table)["fold"].groupby(table["book"]).nunique()


def test_parts_of_one_story_share_a_fold():
    parts = generate_library(book_count=3, chapter_count=4, word_count=600)
    assert (count_folds_per_book(parts) == 1).all()
    assert "merges 36 documents or groups into 9" in " ".join(get_notes(assign_folds(parts)))


def test_merged_group_holds_at_most_half_of_a_label():
    parts = generate_library(book_count=1, chapter_count=6, word_count=600)
    assert assign_folds(parts)["group"].value_counts().max() == 3


def test_names_that_recur_across_many_works_merge_nothing():
    articles = generate_library(book_count=2, chapter_count=20, word_count=500)
    assert assign_folds(articles)["group"].is_unique


def test_user_folds_are_not_changed():
    parts = generate_library(book_count=2, chapter_count=2, word_count=600)
    assert (count_folds_per_book(parts.assign(fold=parts.index % 2)) == 2).all()
