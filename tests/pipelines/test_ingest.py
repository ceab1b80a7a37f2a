"""Test the ingest pipeline with the project's catalog entries and parameters."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml
from kedro.io import DataCatalog, DatasetError, MemoryDataset
from kedro.runner import SequentialRunner

from author_id.datasets.corpus import TrainingInput
from author_id.errors import UserError
from author_id.io.options import InputOptions
from author_id.io.reading import has_test_input, read_documents
from author_id.pipeline_registry import convert_steps
from author_id.pipelines.ingest.pipeline import build_steps
from author_id.utils.diagnostics import get_notes
from tests.io.documents import write_files

CONF_DIRECTORY = Path(__file__).parents[2] / "conf"
TRAIN_CSV = "ID,text,author\n1,One here,Poe\n2,Two here,Poe\n3,Three here,Lamb\n4,Four here,Lamb\n"
TEST_CSV = "ID,text\na,Five here\nb,\n"
SAMPLE_SUBMISSION_CSV = "ID,Poe,Lamb\na,0.5,0.5\nb,0.5,0.5\n"


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files({"train.csv": TRAIN_CSV, "test.csv": TEST_CSV})


def run_ingest(env=None, **overrides):
    parameters = yaml.safe_load((CONF_DIRECTORY / "base/parameters_input.yml").read_text())
    parameters |= (
        yaml.safe_load((CONF_DIRECTORY / env / "parameters.yml").read_text()) if env else {}
    )
    parameters |= overrides
    resolved = {f"${{param:{name}}}": value for name, value in parameters.items()}
    entries = yaml.safe_load((CONF_DIRECTORY / "base/catalog_input.yml").read_text())
    catalog = DataCatalog.from_config(
        {
            name: {key: resolved.get(str(value), value) for key, value in entry.items()}
            for name, entry in entries.items()
            if not name.startswith("_")
        }
    )
    catalog["params:input"] = MemoryDataset(parameters["input"] or {})
    catalog["params:training.profile"] = MemoryDataset(None)
    catalog["params:training.closed_set"] = MemoryDataset(False)
    pipeline = convert_steps(build_steps(has_test_input(parameters["train"], parameters["test"])))
    outputs = {}
    for name in pipeline.all_outputs():
        catalog[name] = outputs[name] = RetainedDataset()
    try:
        SequentialRunner().run(pipeline, catalog)
    except DatasetError as error:
        while isinstance(error, DatasetError) and error.__cause__:
            error = error.__cause__
        raise error from None
    return {name: dataset.load() for name, dataset in outputs.items()}


class RetainedDataset(MemoryDataset):
    def _release(self):
        """Retain the data, which a runner otherwise releases after its last reader."""


def get_ground_truth(outputs):
    return dict(outputs["answers"].to_numpy())


def test_sample_corpus_is_reported_and_split_by_message():
    outputs = run_ingest()
    train, test = outputs["documents_train"], outputs["documents_test"]
    assert "SAMPLE" in get_notes(train)[0] and "Woolley" in get_notes(train)[0]
    assert len(train) > 2000 and "label" not in test
    assert set(train["group"]).isdisjoint(test["group"])
    assert outputs["answers"]["document"].tolist() == test["document"].tolist()
    assert set(outputs["answers"]["label"]) == {"Jefferson", "Madison", "Lincoln", "Wilson"}


@pytest.mark.parametrize("path", ["trian.csv", ""])
def test_invalid_path_does_not_fall_back_to_sample(path):
    with pytest.raises(UserError, match=r"does not exist|is empty"):
        run_ingest(train=path)
    with pytest.raises(UserError):
        TrainingInput(train=path).sources()


@pytest.mark.parametrize("env", ["spooky", "dacon", "sms", "newsgroups", "petitions"])
def test_missing_environment_data_error_includes_download_url(env):
    with pytest.raises(UserError, match=rf"data/01_raw/{env} does not exist; .*https?://"):
        run_ingest(env)


def test_only_training_input_is_read_without_test_input():
    assert set(run_ingest(train="train.csv")) == {"documents_train", "layout"}
    with pytest.raises(UserError, match="no test input"):
        run_ingest(train="train.csv", answers="test.csv")


@pytest.mark.parametrize("nested", [False, True])
def test_kaggle_download_provides_test_input_and_label_order(nested):
    directory = Path("data/01_raw/spooky")
    directory.mkdir(parents=True)
    for name, text in {
        "train": TRAIN_CSV,
        "test": TEST_CSV,
        "sample_submission": SAMPLE_SUBMISSION_CSV,
    }.items():
        with zipfile.ZipFile((Path() if nested else directory) / f"{name}.zip", "w") as archive:
            archive.writestr(f"{name}.csv", text)
        if nested:
            with zipfile.ZipFile(directory / "download.zip", "a") as archive:
                archive.write(f"{name}.zip")
    outputs = run_ingest("spooky")
    assert outputs["documents_test"].to_numpy().tolist() == [["a", "Five here"], ["b", ""]]
    assert (outputs["layout"]["id_header"], outputs["layout"]["label_order"]) == (
        "ID",
        ["Poe", "Lamb"],
    )
    assert outputs["answers"].empty


@pytest.mark.parametrize("names", [["SMSSpamCollection", "readme"], ["SMSSpamCollection", "a.csv"]])
def test_sms_environment_selects_table_in_download(names):
    lines = "ham\tSee you soon\nham\tOn my way now\nspam\tWin a prize\nspam\tCall us today\n"
    write_files({f"data/01_raw/sms/{name}": lines for name in names})
    assert run_ingest("sms")["documents_train"]["label"].tolist() == ["ham", "ham", "spam", "spam"]


@pytest.mark.parametrize(
    ("sample", "expected_order"),
    [
        (SAMPLE_SUBMISSION_CSV, ["Poe", "Lamb"]),
        ("ID,Poe,Keats\na,1,0\n", None),
        ("ID,Poe,Lamb\nz,1,0\n", None),
        ("", None),
    ],
)
def test_sample_submission_is_used_only_if_it_matches(sample, expected_order):
    write_files({"sample_submission.csv": sample})
    layout = run_ingest(train="train.csv", test="test.csv")["layout"]
    assert layout["label_order"] == expected_order
    assert ("'Keats'" in str(layout["notes"])) == ("Keats" in sample)
    assert ("its ids ('z')" in str(layout["notes"])) == ("z," in sample)


def test_test_and_prediction_inputs_use_training_columns():
    rows = "".join(f"news,{count},Title {count},Body {count}\n" for count in (1, 2, 1000, 2000))
    write_files(
        {
            "data/01_raw/petitions/all.csv": "category,count,title,content\n" + rows,
            "test.csv": 'Content,Title,category,count\nB,T,news,"2,127"\n',
            "plain.csv": "text\nWords\n",
            "half.csv": "title,year\nT,1\n",
        }
    )
    outputs = run_ingest("petitions", test="test.csv")
    assert outputs["documents_test"]["text"].tolist() == ["T\n\nB"]
    assert "count" not in outputs["documents_test"] and "category" in outputs["documents_test"]
    assert get_ground_truth(outputs) == {"1": "yes"}
    prediction_options = InputOptions.from_parameters(outputs["layout"]["input"])
    reread_documents = read_documents("test.csv", prediction_options, labelled=False)
    pd.testing.assert_frame_equal(reread_documents, outputs["documents_test"])
    assert read_documents("plain.csv", prediction_options, labelled=False)["text"].tolist() == [
        "Words"
    ]
    with pytest.raises(UserError, match="lacks some"):
        read_documents("half.csv", prediction_options, labelled=False)


@pytest.mark.parametrize(("second_id", "expected_ids"), [("b", ["a", "b"]), ("a", ["1", "2"])])
def test_id_false_preserves_unique_test_ids(second_id, expected_ids):
    write_files(
        {"train.csv": TRAIN_CSV + "1,Again,Poe\n", "test.csv": f"ID,text\na,One\n{second_id},Two\n"}
    )
    outputs = run_ingest(train="train.csv", test="test.csv", input={"id": False})
    assert outputs["documents_test"]["document"].tolist() == expected_ids


def test_directory_labels_are_matched_to_training_spelling():
    write_files({"test_texts/poe/a.txt": "Words", "test_texts/Keats/b.txt": "Words"})
    outputs = run_ingest(train="train.csv", test="test_texts")
    assert list(outputs["documents_test"]) == ["document", "text", "file"]
    assert get_ground_truth(outputs) == {"poe/a.txt": "Poe"}
    assert "'Keats'" in get_notes(outputs["answers"])[0]


@pytest.mark.parametrize(
    "ground_truth_csv",
    [
        "ID,author\nb,lamb\na,POE\nz,Poe\n",
        "truth;key;Usage\nPoe;a;Public\nLamb;b;Private\n",
        "ID,Lamb,Poe\na,0,1\nb,1.0,0\n",
        "a,Poe\nb,Lamb\n",
        "author\nPoe\nLamb\n",
    ],
)
def test_ground_truth_is_read_with_any_header_layout(ground_truth_csv):
    write_files({"answers.csv": ground_truth_csv})
    outputs = run_ingest(train="train.csv", test="test.csv", answers="answers.csv")
    assert get_ground_truth(outputs) == {"a": "Poe", "b": "Lamb"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"answers.csv": "ID,author\nx,Poe\n"}, "match none"),
        ({"answers.csv": "ID,author\na,Keats\n"}, "none of the training labels"),
        ({"answers.csv": "ID,author\na,Poe\na,Lamb\n"}, "different labels for 'a'"),
        ({"answers.csv": SAMPLE_SUBMISSION_CSV}, "not a submission"),
        ({"answers.csv": "ID,author\na,Poe\n", "test.csv": TEST_CSV + "a,Six\n"}, "duplicate ids"),
    ],
)
def test_invalid_ground_truth_is_rejected(files, message):
    write_files(files)
    with pytest.raises(UserError, match=message):
        run_ingest(train="train.csv", test="test.csv", answers="answers.csv")


def test_unknown_directory_is_the_test_input():
    names = ["Poe/1", "Poe/2", "Lamb/3", "Lamb/4", "unknown/5"]
    write_files({f"c/{name}.txt": f"Words of {name}" for name in names})
    outputs = run_ingest(train="c")
    assert set(outputs["documents_train"]["label"]) == {"Poe", "Lamb"}
    assert outputs["documents_test"]["document"].tolist() == ["5.txt"]
    assert outputs["answers"].empty


def test_rows_labelled_disputed_are_the_test_input():
    write_files({"train.csv": TRAIN_CSV + "5,Five here,Disputed\n"})
    outputs = run_ingest(train="train.csv")
    assert set(outputs["documents_train"]["label"]) == {"Poe", "Lamb"}
    assert outputs["documents_test"].to_numpy().tolist() == [["5", "Five here"]]
    assert not has_test_input("train.csv", None, {"learn_unknown": True})
    assert len(read_documents("train.csv", InputOptions(learn_unknown=True))) == 5


def test_series_has_ground_truth_if_its_labels_agree():
    rows = "a,One,Poe\na,Two,Poe\nb,Three,Poe\nb,Four,Lamb\n"
    write_files({"test.csv": f"user,text,author\n{rows}", "answers.csv": "id,author\nb,Lamb\n"})
    parameters = {"train": "train.csv", "test": "test.csv", "input": {"group_by": "user"}}
    assert get_ground_truth(run_ingest(**parameters)) == {"a": "Poe"}
    assert get_ground_truth(run_ingest(**parameters, answers="answers.csv")) == {"b": "Lamb"}
    write_files({"test.csv": "user,text\na,One\nb,Two\n"})
    assert get_ground_truth(run_ingest(**parameters)) == {}


@pytest.mark.parametrize("train", [["w/1.csv", "w/2.csv"], "w/*.csv"])
def test_several_training_tables_are_sources(train):
    write_files({"w/1.csv": TRAIN_CSV, "w/2.csv": "ID,text,author\n5,Five here,Poe\n"})
    assert TrainingInput(train=train).sources() == ["w/1.csv", "w/2.csv"]
    assert len(run_ingest(train=train, test="test.csv")["documents_train"]) == 5


def test_manifest_files_are_sources_of_the_training_input():
    write_files({"a.txt": "One", "b.txt": "Two", "list.csv": "file,author\na.txt,Poe\nb.txt,Lamb"})
    sources = TrainingInput(train="list.csv").sources()
    assert [Path(source).name for source in sources] == ["list.csv", "a.txt", "b.txt"]


def test_sources_of_a_download_exclude_its_other_tables():
    write_files({"d/train.csv": TRAIN_CSV, "d/test.csv": TEST_CSV, "d/notes.csv": "a,b"})
    assert [Path(source).name for source in TrainingInput(train="d").sources()] == ["train.csv"]
    write_files({"s/train/Poe_A.txt": "One", "s/test/a.txt": "Two", "s/truth.csv": "a.txt,Poe"})
    assert TrainingInput(train="s").sources() == ["s"]
