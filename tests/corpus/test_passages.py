import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.corpus.documents import as_documents
from author_id.corpus.passages import PassageCutter, split_text


def generate_text(character_count):
    return "word " * (character_count // 5)


@settings(max_examples=100, derandomize=True)
@given(st.text("ab \n語", min_size=500, max_size=900), st.integers(1, 5))
def test_split_text_drops_only_whitespace(text, passage_count):
    passages = split_text(text, passage_count)
    assert len(passages) == passage_count
    assert "".join("".join(passages).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("train_length", "test_length", "passage_count"),
    [
        (100, 800, 1),
        (100, 3000, 5),
        (1500, 4000, 1),
        (1500, 6000, 4),
        (5000, 3000, 5),
        (50_000, 3000, 2),
    ],
)
def test_passage_count_depends_on_training_and_test_lengths(
    train_length, test_length, passage_count
):
    cutter = PassageCutter().fit(as_documents([generate_text(train_length)] * 10))
    assert len(cutter.transform(as_documents([generate_text(test_length)]))) == passage_count
