"""No command overwrites its input, and no message shows a URL's credentials."""

import io
import os
import shutil
import stat
import sys
import threading
import traceback
from contextlib import redirect_stdout
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

from author_id import Attributor
from author_id.cli import main
from author_id.configuration import Configuration
from author_id.datasets.vectors import VectorFileDataset
from author_id.datasets.word_lists import GlossaryDataset
from author_id.errors import UserError
from author_id.features.vector_files import read_vectors
from author_id.io.reading import read_documents
from author_id.utils.files import open_atomic
from author_id.utils.filesystems import open_remote, resolve_location
from author_id.utils.redaction import redact_text
from tests.support import PROJECT, invoke_cli, serve_bucket, write_corpus

MODEL = PROJECT / "tests/saved/format_1/fast.zip"
SECRET = "hunter2"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The home directory, with a corpus and a model. The current directory is a sibling."""
    directory = write_corpus(tmp_path / "home", n_train=60, n_test=6)
    shutil.copy(MODEL, directory / "model.zip")
    (tmp_path / "cwd").mkdir()
    monkeypatch.setenv("HOME", str(directory))
    monkeypatch.chdir(tmp_path / "cwd")
    return directory


@pytest.fixture(scope="module")
def s3():
    """A file system on a loopback server that has the bucket `texts`."""
    with serve_bucket("texts") as filesystem:
        yield filesystem


class Handler(SimpleHTTPRequestHandler):
    """Responds with 403 to every request under /denied/, and to a GET under /expired/."""

    def send_head(self):
        is_expired = self.path.startswith("/expired/")
        if self.path.startswith("/denied/") or (is_expired and self.command == "GET"):
            return self.send_error(403)
        self.path = self.path.removeprefix("/expired")
        return super().send_head()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def signed_url(home):
    """A function from a path in `home` to a loopback URL with a password and a signature."""
    pytest.importorskip("aiohttp")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=home)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        host = f"user:{SECRET}@127.0.0.1:{server.server_port}"
        yield lambda path: f"http://{host}/{path}?Credential=a/{SECRET}&Signature={SECRET}"
        server.shutdown()


def read_tree(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def assert_rejected(directory, *arguments):
    expected = read_tree(directory)
    result = invoke_cli(*arguments)
    assert result.exit_code == 1
    assert "would overwrite the input" in result.stderr
    assert read_tree(directory) == expected


def test_resolve_location_normalises_local_locations(home):
    for location in ("~/a.csv", f"file://{home}/a.csv", "file://~/a.csv", home / "a.csv"):
        assert resolve_location(location) == f"{home}/a.csv"
    assert resolve_location("~draft.csv") == f"{Path.cwd()}/~draft.csv"
    assert resolve_location(2024, base=home) == f"{home}/2024"
    assert resolve_location("s3://bucket/a.csv", base=home) == "s3://bucket/a.csv"


@pytest.mark.parametrize(
    "alias",
    ["~/test.csv", "file://{home}/test.csv", "../home/test.csv", "~/hard.csv", "~/symbolic.csv"],
)
def test_output_is_rejected_for_every_alias_of_input(home, alias):
    path, alias = home / "test.csv", alias.format(home=home)
    (home / "hard.csv").hardlink_to(path)
    (home / "symbolic.csv").symlink_to(path)
    for source, output in ((path, alias), (alias, path), (alias, alias)):
        assert_rejected(home, "predict", source, "--model", MODEL, f"--output={output}")


def test_output_is_rejected_through_missing_directory_or_chained_url(home):
    assert_rejected(home, "predict", "~/test.csv", "--model", MODEL, "--output=~/no/../test.csv")
    chained = f"simplecache::file://{home}/test.csv"
    assert_rejected(home, "predict", chained, "--model", MODEL, "--output=~/test.csv")


@pytest.mark.parametrize("link", [Path.hardlink_to, Path.symlink_to])
def test_output_is_rejected_if_input_directory_links_to_it(home, link):
    (home / "texts").mkdir()
    link(home / "texts/a.txt", home / "test.csv")
    assert_rejected(home, "predict", "~/texts", "--model", MODEL, "--output=~/test.csv")


@pytest.mark.parametrize(
    ("arguments", "stream", "mode"),
    [
        ("- --output ~/test.csv", "stdin", "r"),
        ("/dev/fd/{} --output ~/test.csv", "stdin", "r"),
        ("~/test.csv", "stdout", "a"),
        ("~/test.csv --output /dev/fd/{}", "stderr", "a"),
    ],
)
def test_redirection_to_input_is_rejected(home, arguments, stream, mode):
    expected = read_tree(home)
    with (home / "test.csv").open(mode) as file, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, stream, file)
        line = ["predict", *arguments.format(file.fileno()).split(), f"--model={MODEL}"]
        with pytest.raises(click.ClickException, match="the input"):
            main(line, standalone_mode=False)
    assert read_tree(home) == expected


def test_redirection_to_a_new_file_in_the_input_directory_is_allowed(home):
    Path("a.txt").write_text("The sea and the gull.")
    with Path("out.txt").open("w") as file, redirect_stdout(file):
        main(["predict", ".", f"--model={MODEL}"], standalone_mode=False)
    assert "\na.txt," in Path("out.txt").read_text()


def test_output_to_dev_stdout_appends(capfd):
    os.write(1, b"earlier\n")
    invoke_cli("predict", "--text=Sea", "--model", MODEL, "--output=/dev/stdout")
    assert capfd.readouterr().out.startswith("earlier\nid,predicted")


def test_full_disk_behind_standard_output_is_reported():
    with (
        Path("/dev/full").open("wb", buffering=0) as file,
        redirect_stdout(io.TextIOWrapper(file)),
        pytest.raises(click.ClickException, match="No space left"),
    ):
        main(["predict", "--text=Sea", f"--model={MODEL}"], standalone_mode=False)


def test_output_to_numbered_descriptor_appends(tmp_path):
    (tmp_path / "all.csv").write_text("a")
    with (
        (tmp_path / "all.csv").open("ab") as file,
        open_atomic(f"/dev/fd/{file.fileno()}") as stream,
    ):
        stream.write(b"b")
    assert (tmp_path / "all.csv").read_text() == "ab"


@pytest.mark.parametrize(
    "name",
    [
        "sample_submission.csv",
        "vectors.txt",
        "env/glossary.txt",
        "env/stop_words.txt",
        "env/parameters.yml",
    ],
)
def test_submission_is_rejected_for_every_file_that_train_reads(home, name):
    (home / "env").mkdir()
    (home / "env/parameters.yml").write_text("pretrained_vectors: ~/vectors.txt\n")
    (home / "env/glossary.txt").write_text("mon vieux = old friend\n")
    (home / "env/stop_words.txt").write_text("the\n")
    (home / "vectors.txt").write_text("sea 1 2\n")
    (home / "sample_submission.csv").write_text("id,coast,field,town\nt1000-0,1,0,0\n")
    inputs = home / "train.csv", "--test", home / "test.csv", "--answers", home / "answers.csv"
    (home / "link.csv").hardlink_to(home / name)
    assert_rejected(home, "train", *inputs, "--env=~/env", "--submission=~/link.csv")


def test_catalog_resolves_data_dir(home):
    for data_dir, expected in (("~/runs", f"{home}/runs"), ("runs", "runs")):
        catalog = Configuration(env="base", runtime_params={"data_dir": data_dir})["catalog"]
        assert catalog["saved_model"]["filepath"] == f"{expected}/06_models/model.zip"


def test_attributor_expands_tilde(home):
    Attributor.load("~/model.zip").save("~/copy.zip")
    assert len(Attributor.load(f"file://{home}/copy.zip").classes_) > 1
    assert list(Path.cwd().iterdir()) == []


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_replacement_is_atomic_and_keeps_mode_and_symlink(tmp_path, mode):
    target, link = tmp_path / "a.csv", tmp_path / "link.csv"
    target.write_text("old")
    target.chmod(mode)
    link.symlink_to(target)
    with target.open() as old_file:
        with open_atomic(link) as stream:
            assert stat.S_IMODE(os.fstat(stream.fileno()).st_mode) == mode
            stream.write(b"new")
        assert old_file.read() == "old"
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("new", mode)
    assert link.is_symlink()


def test_failed_rename_leaves_old_file_and_no_temporary_file(tmp_path, monkeypatch):
    def fail_rename(*arguments):
        raise PermissionError

    (tmp_path / "a.csv").write_text("old")
    monkeypatch.setattr(os, "replace", fail_rename)
    with (
        pytest.raises(UserError, match="cannot be written"),
        open_atomic(tmp_path / "a.csv") as file,
    ):
        file.write(b"new")
    assert read_tree(tmp_path) == {tmp_path / "a.csv": b"old"}


@pytest.mark.parametrize(
    "source", ["s3://texts/in/a.csv", "s3a://texts/in/a.csv", "s3://texts/in/"]
)
def test_s3_output_is_rejected_if_it_is_the_input(home, s3, source):
    expected = (home / "test.csv").read_bytes()
    s3.pipe("texts/in/a.csv", expected)
    assert_rejected(home, "predict", source, "--model", MODEL, "--output=s3://texts/in/a.csv")
    assert s3.cat("texts/in/a.csv") == expected


def test_s3_output_replaces_file_that_is_not_an_input(home, s3):
    s3.pipe({"texts/a.csv": (home / "test.csv").read_bytes(), "texts/a.csv.out": b"earlier"})
    Attributor.load(MODEL).save("s3://texts/model.zip")
    locations = "s3://texts/a.csv", "--model=s3://texts/model.zip", "--output=s3://texts/a.csv.out"
    assert invoke_cli("predict", *locations).exit_code == 0
    assert s3.cat("texts/a.csv.out").startswith(b"id,predicted")
    assert s3.glob("texts/*.part") == []


@pytest.mark.parametrize(
    "line", ["predict --text=a --model=~/model.zip --output", "train --submission"]
)
def test_misspelt_bucket_is_an_error(home, s3, line):
    result = invoke_cli(*line.split(), "s3://txets/a.csv")
    assert result.exit_code == 1
    assert "bucket 'txets' does not exist" in result.stderr
    assert not s3.exists("txets")


def test_remote_stream_is_seekable_although_its_seek_returns_none():
    class Stream(io.BytesIO):
        def seek(self, *arguments):
            super().seek(*arguments)

    stream = open_remote(SimpleNamespace(open=lambda *_: Stream(b"abc")), "a.txt")
    assert (stream.seek(-1, os.SEEK_END), stream.read()) == (2, b"c")


def test_signed_url_is_readable(home, signed_url):
    expected = invoke_cli("predict", "~/test.csv", "--model", MODEL).stdout
    assert invoke_cli("predict", signed_url("test.csv"), "--model", MODEL).stdout == expected


@pytest.mark.parametrize(
    ("line", "path"),
    [
        *product(
            [
                "predict {url} --model ~/model.zip",
                "predict --text a --model {url}",
                "predict --text a --model ~/model.zip --output {url}",
                "predict a {url}",
                "phrases {url}",
            ],
            ["denied/test.csv", "expired/test.csv", "missing.csv"],
        ),
        # The first fails when the input is located, and the second when a run hashes it.
        ("train {url}", "denied/test.csv"),
        ("train ~/train.csv --test {url} --preset word_lm", "expired/test.csv"),
    ],
)
def test_command_errors_hide_credentials(signed_url, line, path):
    result = invoke_cli(*line.format(url=signed_url(path)).split())
    assert result.exit_code != 0
    assert path in result.stderr
    assert SECRET not in result.output


@pytest.mark.parametrize("path", ["denied/test.csv", "expired/test.csv"])
@pytest.mark.parametrize(
    "read",
    [
        read_documents,
        Attributor.load,
        lambda url: GlossaryDataset(url).load(),
        lambda url: read_vectors(VectorFileDataset(url).load(), ["sea"], 1),
    ],
    ids=["corpus", "model", "glossary", "vectors"],
)
def test_chained_tracebacks_hide_credentials(signed_url, read, path):
    with pytest.raises(Exception, match=r"403|cannot be read") as raised:
        read(signed_url(path))
    assert SECRET not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("403, url='https://u:p@ss@h/a.csv?sig=x/y'; retry", "403, url='https://h/a.csv'; retry"),
        ("s3://k:s@b/a?x and ftp://u:p@h/b.", "s3://b/a and ftp://h/b."),
        ("Max retries with url: /a.csv?sig=x (refused)", "Max retries with url: /a.csv (refused)"),
        ("Who wrote a/b? Ask me@example.org.", "Who wrote a/b? Ask me@example.org."),
    ],
)
def test_redact_text_removes_only_credentials_and_queries(text, expected):
    assert redact_text(text) == expected
