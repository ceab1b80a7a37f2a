import numpy as np
import pandas as pd
import pytest

from author_id.text.repeats import RepeatRemover

PROSE = (
    "The powers of the general government are few and defined, and the powers of the general "
    "government are watched by the states. Those that remain are numerous, and they extend to all "
    "the objects which concern the lives, liberties and properties of the people, as well as the "
    "internal order, improvement and prosperity of each state in times of peace."
)


def remove_repeats(*texts):
    table = pd.DataFrame({"document": range(len(texts)), "text": texts})
    return RepeatRemover().transform(table)["text"].tolist()


@pytest.mark.parametrize("copy_count", [2, 3, 10, 5000])
@pytest.mark.parametrize("phrase", ["upon", "It was a dark night.", "吾輩は猫である。", PROSE])
def test_copies_of_a_phrase_become_one(phrase, copy_count):
    assert remove_repeats(" ".join([phrase] * copy_count)) == [phrase]


def test_repetition_inside_prose_is_removed():
    (text,) = remove_repeats(f"{PROSE} {'whilst ' * 50}The end.")
    assert text.count("whilst") == 1
    assert text.startswith("The powers") and text.endswith("whilst The end.")


def test_short_phrase_repeated_between_other_words_is_removed():
    (text,) = remove_repeats(
        " ".join(f"{word} upon my honour, said the old gentleman;" for word in PROSE.split())
    )
    assert text.count("old gentleman") == 1


def test_ordinary_texts_are_unchanged():
    texts = ["", "a", "murmur", "No, no.", "To be or not to be", PROSE, PROSE]
    assert remove_repeats(*texts) == texts


def test_training_texts_are_unchanged():
    table = pd.DataFrame({"document": ["a"], "text": ["upon " * 50]})
    assert RepeatRemover().fit_transform(table).equals(table)


@pytest.mark.parametrize("seed", range(5))
def test_result_is_a_subsequence_and_independent_of_the_batch(seed):
    rng = np.random.default_rng(seed)
    words = ["sea", "gull", "ü", "猫", "😀", "\n", "tide;"]
    texts = [
        " ".join(rng.choice(words, rng.integers(30)).tolist() * rng.integers(1, 4))
        for _ in range(50)
    ]
    cleaned = remove_repeats(*texts, "x" * 100_000)[:-1]
    assert cleaned == [remove_repeats(text)[0] for text in texts]
    for text, result in zip(texts, cleaned, strict=True):
        remaining = iter(text)
        assert all(character in remaining for character in "".join(result.split()))
