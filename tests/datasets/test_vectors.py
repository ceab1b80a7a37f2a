import pytest
from kedro.io import DataCatalog, DatasetError


def create_dataset(source):
    entry = {"type": "author_id.datasets.vectors.VectorFileDataset", "source": source}
    return DataCatalog.from_config({"pretrained_vectors": entry}).get("pretrained_vectors")


def test_load_returns_file_path(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("the 1 2\n")
    assert create_dataset(str(path)).load() == str(path)
    assert create_dataset(str(path)).sources() == [str(path)]


def test_unset_source_fails_only_on_load():
    assert create_dataset(None).sources() == []
    assert not create_dataset(None).exists()
    with pytest.raises(DatasetError, match="parameter `pretrained_vectors`"):
        create_dataset(None).load()


def test_missing_file_error_includes_path(tmp_path):
    with pytest.raises(DatasetError, match=r"There is no file .*missing\.txt"):
        create_dataset(str(tmp_path / "missing.txt")).load()
