import gzip
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id import Attributor
from author_id.cli.inputs import load_selected_model
from author_id.corpus.documents import as_documents
from author_id.evidence.explanation import explain
from author_id.persistence.archive import FORMAT_VERSION
from author_id.server.app import create_app
from author_id.server.limits import Limits
from author_id.server.service import Service
from author_id.server.startup import prepare_model
from tests.server.support import COAST_TEXT, FIELD_TEXT, LABELS, encode_file, serve_in_thread
from tests.support import PROJECT, generate_corpus, get_latest_version, invoke_cli

TEXTS = [COAST_TEXT, "", FIELD_TEXT]


@pytest.mark.parametrize("open_set", [False, True])
def test_predict_equals_the_command(server, model_path, tmp_path, open_set):
    options = [f"--text={text}" for text in TEXTS] + ["--open-set"] * open_set
    invoke_cli("predict", "--model", model_path, *options, "--output", tmp_path / "a.jsonl")
    expected = [*map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())]
    for row in expected:
        row["probabilities"] = {label: row.pop(f"p_{label}") for label in LABELS.values()}
        del row["id"]
    response = server.client.post("/predict", json={"texts": TEXTS, "open_set": open_set})
    assert response.json() == {"predictions": expected}
    assert [row["predicted"] is None for row in expected] == [False, True, False]


def test_series_equal_those_of_the_command(server, model_path, tmp_path):
    table = generate_corpus(12, seed=2).assign(account=["c", "a", "b"] * 4)
    table.to_csv(tmp_path / "a.csv", index=False)
    options = "--model", model_path, "--group-by", "account", "--output", tmp_path / "a.parquet"
    invoke_cli("predict", tmp_path / "a.csv", *options)
    expected = pd.read_parquet(tmp_path / "a.parquet")
    halves = {"a.csv": table[:5], "b.csv": table[5:]}
    files = [encode_file(name, half.to_csv(index=False)) for name, half in halves.items()]
    for body in [
        {"texts": table["text"].tolist(), "group_by": table["account"].tolist()},
        {"files": files, "group_by": "account"},
    ]:
        for path, key in [("/predict", "predictions"), ("/explain", "explanations")]:
            actual = pd.DataFrame(server.client.post(path, json=body).json()[key])
            assert actual["id"].tolist() == expected["id"].tolist() == ["c", "a", "b"]
            np.testing.assert_allclose(actual["confidence"], expected["confidence"], atol=1e-5)


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx"])
def test_upload_with_damaged_contents_gets_422(server, tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    getattr(generate_corpus(30), "to_excel" if suffix == ".xlsx" else "to_parquet")(path)
    content = path.read_bytes()
    statuses = set()
    for start in range(4, len(content) - 200, 400):
        damaged = content[:start] + b"\xff" * 50 + content[start + 50 :]
        response = server.client.post("/predict", json={"files": [encode_file(path.name, damaged)]})
        assert response.is_success or path.name in response.json()["detail"]
        statuses.add(response.status_code)
    assert statuses - {200} == {422}


def test_predict_accepts_no_texts(server):
    assert server.client.post("/predict", json={"texts": []}).json() == {"predictions": []}


@settings(max_examples=25, derandomize=True, deadline=None)
@given(texts=st.lists(st.text(max_size=30), min_size=1, max_size=4))
def test_any_text_gets_a_distribution(server, texts):
    predictions = server.client.post("/predict", json={"texts": texts}).json()["predictions"]
    totals = [sum(prediction["probabilities"].values()) for prediction in predictions]
    np.testing.assert_allclose(totals, np.ones(len(texts)))


def test_csv_of_an_upload_equals_the_command(server, model_path, tmp_path):
    path = tmp_path / "texts.csv"
    pd.DataFrame({"id": ["=1+1", "007"], "text": [COAST_TEXT, FIELD_TEXT]}).to_csv(
        path, index=False
    )
    body = {"files": [encode_file("texts.csv.gz", gzip.compress(path.read_bytes()))]}
    response = server.client.post("/predict", json=body, headers={"Accept": "text/csv"})
    assert response.text == invoke_cli("predict", path, "--model", model_path).stdout
    assert "\n'=1+1," in response.text


def test_several_uploads_get_distinct_ids(server):
    table = generate_corpus(2)[["text"]].to_csv(index=False)
    files = [encode_file("a.txt", COAST_TEXT), *(encode_file(f"{x}.csv", table) for x in "bc")]
    predictions = server.client.post("/predict", json={"files": files}).json()["predictions"]
    assert [row["id"] for row in predictions] == [
        "a.txt",
        "b.csv/1",
        "b.csv/2",
        "c.csv/1",
        "c.csv/2",
    ]
    assert predictions[0]["predicted"] == LABELS["coast"]


def test_request_cannot_read_a_file_of_the_server(server, tmp_path):
    (path := tmp_path / "private.txt").write_text(COAST_TEXT)
    manifest = f"file,author\n{path},a\n{path},b\n"
    assert server.client.post("/explain", json={"path": str(path)}).status_code == 422
    for body in [
        {"texts": [str(path)]},
        {"files": [encode_file(str(path), "Other words.")]},
        {"files": [encode_file(str(tmp_path / "metadata.csv"), manifest)]},
    ]:
        response = server.client.post("/explain", json=body)
        assert response.status_code in (200, 422)
        assert "gull" not in response.text


def test_explain_equals_the_function(server, model_path):
    pipeline = Attributor.load(model_path).chain_
    for against in LABELS["field"], LABELS["town"]:
        expected = explain(pipeline, as_documents([COAST_TEXT]), against=against)
        body = {"texts": [FIELD_TEXT, COAST_TEXT], "index": 1, "against": against}
        (actual,) = server.client.post("/explain", json=body).json()["explanations"]
        assert (actual["predicted"], actual["against"]) == (LABELS["coast"], against)
        words = actual["passages"][0]["words"]
        assert [word["score"] for word in words] == expected.occluded_segments[0].scores.tolist()
        assert all(COAST_TEXT.startswith(word["word"], word["start"]) for word in words)


def test_explain_lists_the_spans_of_a_long_text(server):
    corpus = generate_corpus(450, author_word_fraction=0.5)
    text = " ".join([*corpus["text"][::3], *corpus["text"][1::3]])
    (actual,) = server.client.post("/explain", json={"texts": [text]}).json()["explanations"]
    assert [span["label"] for span in actual["spans"]] == [LABELS["coast"], LABELS["field"]]


def test_model_health_and_schema(server):
    model = server.client.get("/model").json()
    assert model["labels"] == sorted(LABELS.values())
    assert (model["run"], model["preset"], model["format"]) == (None, "word_lm", FORMAT_VERSION)
    assert server.client.get("/health").json() == {"status": "ok"}
    paths = server.client.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/predict", "/explain", "/model", "/health"}
    assert [server.client.get(path).status_code for path in ("/docs", "/redoc")] == [404, 404]
    assert set(paths["/predict"]["post"]["responses"]) == {"200", "413", "422", "503"}


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("/predict", '{"texts": ["secret"', "JSON decode error"),
        ("/predict", '{"texts": "secret"}', "`body.texts`"),
        ("/predict", '{"texts": ["secret", 1]}', "`body.texts.1`"),
        ("/predict", '{"texts": ["secret \\ud800"]}', "surrogate|unicode"),
        ("/predict", '{"text": "secret"}', "`body.text`"),
        ("/predict", '{"texts": ["secret"], "group_by": "a"}', "a list for `texts`"),
        ("/predict", '{"texts": ["secret"], "group_by": ["a", "b"]}', "one value for each"),
        ("/predict", "{}", "exactly one of"),
        ("/predict", '{"texts": ["secret"], "open_set": "no"}', "`body.open_set`"),
        ("/predict", json.dumps({"texts": ["secret"] * 51}), "limit of 50 texts"),
        ("/predict", json.dumps({"files": [encode_file("a.zip", "secret")]}), "a.zip"),
        (
            "/predict",
            json.dumps({"files": [encode_file("a.csv", generate_corpus(51).to_csv())]}),
            "limit of 50 texts",
        ),
        ("/predict", '{"files": [{"name": "a.txt", "content": "My secret."}]}', "base64"),
        ("/explain", json.dumps({"texts": ["secret"] * 11}), "explanations is 10"),
        ("/explain", '{"texts": ["secret"], "index": 1}', "`index` is 1"),
        ("/explain", '{"texts": ["secret"], "against": "Poe"}', "no label 'Poe'"),
    ],
    ids=lambda value: value[:24],
)
def test_invalid_request_gets_422_without_its_texts(server, path, body, message):
    response = server.client.post(path, content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 422
    assert any(option in response.json()["detail"] for option in message.split("|"))
    assert "secret" not in response.text


def prepare_selected_model(model=None, data_dir=None):
    return prepare_model(*load_selected_model((), model=model, data_dir=data_dir))


def test_released_model_is_served_with_its_own_format():
    model = prepare_selected_model(model=str(PROJECT / "tests/saved/format_1/fast.zip"))
    with serve_in_thread(create_app(Service(model, Limits()), None, None)) as client:
        description = client.get("/model").json()
        assert client.post("/page/explanation", json={"texts": [COAST_TEXT]}).status_code == 200
    assert (description["format"], description["scores"]) == (1, None)


def test_newest_run_is_described_with_its_id_and_scores(trained):
    path = get_latest_version(trained, "metrics.json")
    expected_loss = json.loads(path.read_text())["ensemble"]["cv"]["log_loss"]
    _, description = prepare_selected_model(data_dir=str(trained))
    assert (description.run, description.labels) == (path.parent.name, list(LABELS))
    assert description.scores["log_loss"] == pytest.approx(expected_loss)
