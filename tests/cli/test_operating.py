"""The weekly cycle of docs/operating.md, through the real commands."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.server.support import COAST_TEXT, create_client, start_server
from tests.support import generate_corpus, invoke_cli

OLD_LABELS, NEW_LABELS = ("coast", "field"), ("coast", "field", "town")


def run_command(*arguments):
    result = invoke_cli(*arguments, "--data-dir", "data")
    assert result.exit_code == 0, result.output
    return result.stdout


def send_requests_until(stop, url):
    """Return the labels of each response, and raise for a failed request."""
    labels = []
    with create_client(url) as client:
        while not stop.is_set():
            response = client.post("/predict", json={"texts": [COAST_TEXT]}).raise_for_status()
            labels.append(tuple(response.json()["predictions"][0]["probabilities"]))
    return labels


def reload_model(server):
    """Return the server's message, and the run that it then serves."""
    server.process.send_signal(signal.SIGHUP)
    return server.process.stdout.readline(), server.client.get("/model").json()["run"]


def test_model_is_retrained_evaluated_swapped_rolled_back_and_pruned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generate_corpus(90, seed=1).query("author != 'town'").to_csv("week1.csv", index=False)
    generate_corpus(90, seed=2).to_csv("week2.csv", index=False)
    generate_corpus(60, seed=3).to_csv("week3.csv", index=False)
    run_command("train", "week1.csv", "--preset", "word_lm")
    old = json.loads(run_command("evaluate", "week3.csv"))
    run_command("runs", "tag", old["run"], "production")

    with start_server("--data-dir", tmp_path / "data", "--run", "production") as server:
        run_command("train", "week1.csv", "week2.csv", "--preset", "word_lm")
        run_command("evaluate", "week3.csv", "--against", "production", "--output", "week3.json")
        new = json.loads((tmp_path / "week3.json").read_text())
        assert new["against"] == old
        assert (old["unknown_authors"]["labels"], tuple(new["recall"])) == (["town"], NEW_LABELS)
        assert (new["n_rows"], new["paired"]["n_rows"]) == (60, 40)
        assert new["paired"]["log_loss"]["standard_error"] > 0
        assert reload_model(server)[1] == old["run"] != new["run"]

        new_path = tmp_path / "data/06_models/model.zip" / new["run"] / "model.zip"
        content, stop = new_path.read_bytes(), threading.Event()
        with ThreadPoolExecutor(4) as pool:
            clients = [pool.submit(send_requests_until, stop, server.url) for _ in range(4)]
            try:
                run_command("runs", "tag", new["run"], "production")
                new_path.write_bytes(content[:-100])
                message, run_id = reload_model(server)
                assert "previous model is still served" in message and run_id == old["run"]

                new_path.write_bytes(content)
                assert reload_model(server)[1] == new["run"]

                run_command("runs", "tag", old["run"], "production")
                assert reload_model(server)[1] == old["run"]
            finally:
                stop.set()
        served_labels = {labels for client in clients for labels in client.result()}
        assert served_labels == {OLD_LABELS, NEW_LABELS}

        # With a third run as the newest, the second is neither tagged nor recent.
        run_command("train", "week2.csv", "--preset", "word_lm")
        assert new["run"] in run_command("runs", "prune", "--keep", 1, "--dry-run")
        run_command("runs", "prune", "--keep", 1)
        assert not new_path.exists()
        assert reload_model(server)[0] == f"Reloaded the model of the run {old['run']}.\n"
    assert json.loads(run_command("evaluate", "week3.csv", "--run", "production")) == old
