import numpy as np
import pandas as pd
import pytest

from author_id.corpus.duplicates import cluster_duplicates, describe_train_test_mismatch
from author_id.text.utf8 import convert_to_arrow


def generate_words(start, stop):
    return " ".join(f"w{index}" for index in range(start, stop))


def get_cluster_ids(*texts):
    return pd.factorize(cluster_duplicates(convert_to_arrow(pd.Series(texts))))[0].tolist()


def test_half_shared_ngrams_make_near_duplicate():
    # 27 words contain 20 8-grams; a shift of 10 leaves 10 of them in common.
    assert get_cluster_ids(generate_words(0, 27), generate_words(10, 37)) == [0, 0]
    assert get_cluster_ids(generate_words(0, 27), generate_words(11, 38)) == [0, 1]
    assert get_cluster_ids(generate_words(0, 200), generate_words(50, 70)) == [0, 0]


def test_long_texts_are_compared_on_ngram_sample():
    assert get_cluster_ids(
        generate_words(0, 5000), generate_words(1500, 6500), generate_words(5500, 10_500)
    ) == [0, 0, 1]


def test_short_texts_require_identical_words():
    texts = "Call me later", "“call me later!”", "Call me now", "later me call", ":)", ":(", ":)"
    assert get_cluster_ids(*texts) == [0, 0, 1, 2, 3, 4, 3]


def test_chinese_is_compared_by_character():
    text = "".join(map(chr, range(0x4E00, 0x4E40)))
    assert get_cluster_ids(text, text[5:] + "好", text[::-1]) == [0, 0, 1]


def test_shared_boilerplate_is_not_duplicate():
    texts = [
        f"{generate_words(0, 100)} {generate_words(1000 * index, 1000 * index + 20)}"
        for index in range(1, 31)
    ]
    assert get_cluster_ids(*texts) == list(range(30))


def test_cluster_size_is_capped_for_transitive_overlaps():
    sizes = np.bincount(
        get_cluster_ids(*(generate_words(10 * index, 10 * index + 50) for index in range(200)))
    )
    assert 1 < sizes.max() <= 20


def compare_texts(train, test):
    return describe_train_test_mismatch(pd.DataFrame({"text": train}), pd.DataFrame({"text": test}))


def test_compare_inputs_counts_duplicates_of_training_texts():
    train = [generate_words(0, 30), generate_words(100, 130), ""]
    test = [
        generate_words(0, 30),
        generate_words(102, 132),
        generate_words(102, 132),
        generate_words(200, 230),
        generate_words(201, 231),
        "",
    ]
    [note] = compare_texts(train, test)
    assert note.startswith("3 of 6 test texts")


@pytest.mark.parametrize(("stop", "expected_word"), [(1003, "shorter"), (1300, "longer")])
def test_compare_inputs_reports_length_mismatch(stop, expected_word):
    [note] = compare_texts([generate_words(100, 130)], [generate_words(1000, stop)])
    assert expected_word in note


def test_compare_inputs_has_no_notes_for_similar_or_empty_test_input():
    assert compare_texts([generate_words(100, 130)], [generate_words(200, 240)]) == []
    assert compare_texts([generate_words(100, 130)], pd.Series([], dtype="str")) == []
