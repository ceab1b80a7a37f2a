import pytest
from kedro.io import DatasetError

from author_id.datasets.word_lists import GlossaryDataset, StopWordsDataset


@pytest.mark.parametrize(
    ("dataset_class", "text", "expected"),
    [(GlossaryDataset, "oui = yes", {"oui": "yes"}), (StopWordsDataset, "a the", ["a", "the"])],
)
def test_word_list_dataset_is_read_only(tmp_path, dataset_class, text, expected):
    path = tmp_path / "words.txt"
    path.write_text(text)
    dataset = dataset_class(filepath=str(path))
    assert dataset.load() == expected
    assert dataset.sources() == [str(path)]
    with pytest.raises(DatasetError, match="is read-only"):
        dataset.save(expected)
    assert path.read_text() == text
