import re

import pandas as pd
import pytest

from author_id.io.layouts.file_labels import infer_file_groups


def number_groups(paths):
    """Return a zero-based group for each path, or -1 for none."""
    groups = pd.Series(infer_file_groups(paths, [re.split("[/_]", path)[0] for path in paths]))
    return pd.factorize(groups.mask(groups == ""))[0].tolist()


@pytest.mark.parametrize(
    "pattern",
    [
        "{author}/{title}/ch0{number}.txt",
        "{author}/{title}/{number}.txt",
        "{author}/{title}/part {number}/text.txt",
        "{author}/novels/{title}/{number}.txt",
        "{author}/{title}_0{number}.txt",
        "{author}/{title}{number}.txt",
        "{author}/{title} - Chapter {number} - Name {number}.txt",
        "{author}_{title}_ch0{number}.txt",
        "{author}_{title}_{number}.txt",
        "{author}_{title}_Kapitel_{roman}.TXT",
    ],
)
def test_chapters_are_grouped_by_book(pattern):
    books = [("Ash", "Middlemarch"), ("Ash", "Far Hills"), ("Elm", "Été"), ("Elm", "Tide")]
    paths = [
        pattern.format(author=author, title=title, number=number, roman="I" * number)
        for author, title in books
        for number in (1, 2)
    ]
    assert number_groups(paths) == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    "paths",
    [
        ["a/known01.txt", "a/known02.txt", "a/notes.txt", "b/known01.txt", "b/known02.txt"],
        ["a/101", "a/102", "b/103", "b/104"],
        ["a/10_1.txt", "a/10_2.txt", "a/11_1.txt", "b/12_1.txt"],
        ["ham/h1.txt", "ham/h2.txt", "spam/s1.txt", "spam/s2.txt"],
        ["ash_1.txt", "ash_2.txt", "elm_1.txt", "elm_2.txt"],
        ["ash_hills_1887.txt", "ash_tide_1890.txt", "elm_sea_1887.txt", "elm_sky_1887.txt"],
    ],
)
def test_file_counters_and_years_are_not_groups(paths):
    assert set(number_groups(paths)) == {-1}


def test_label_with_one_book_is_one_group():
    paths = ["a/Tide/1.txt", "a/Tide/2.txt", "b/Sea_ch1.txt", "b/Sea_ch2.txt", "c/whole.txt"]
    assert number_groups(paths) == [0, 0, 1, 1, -1]


def test_equal_subdirectory_names_of_different_labels_are_different_groups():
    paths = [f"{label}/{book}/{part}.txt" for label in "ab" for book in "xy" for part in "12"]
    assert number_groups(paths) == [0, 0, 1, 1, 2, 2, 3, 3]
