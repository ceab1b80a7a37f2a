"""The overwrite, suffix and damaged-file checks, against every command."""

import shutil
from itertools import combinations
from pathlib import Path

import click
import pandas as pd
import pytest

from author_id.cli import main
from tests.support import PROJECT, generate_corpus, invoke_cli

# A new command needs a line here. Its input files have names that `workspace` creates.
COMMAND_LINES = {
    "train": "texts.csv --test texts.csv --answers answers.csv --preset word_lm --data-dir data",
    "predict": "texts.csv --model model.zip",
    "explain": "texts.csv --model model.zip --limit 1 --words 1",
    "evaluate": "texts.csv --answers answers.csv --model model.zip",
    "verify": "texts.csv --known known.txt --model verifier.zip",
    "explore": "texts.csv --distance burrows --max-texts 6",
    "serve": "--model model.zip --port 0",
    "runs": "show first --data-dir data",
    "phrases": "texts.csv",
    "vectors": "--model model.zip sea",
}
# These outputs exclude an option of the command's usual line.
OPTION_LINES = {("verify", "--save-model"): "--reference texts.csv"}
INPUT_OPTIONS = {"--answers", "--model"}
INPUT_FILES = "texts.csv", "answers.csv", "known.txt", "model.zip", "verifier.zip"
COMMANDS = {name: main.get_command(None, name) for name in main.list_commands(None)}


def is_output_option(parameter):
    return getattr(parameter.callback, "__name__", "") == "declare_location"


OUTPUT_OPTIONS = [
    (name, parameter.opts[0])
    for name, command in COMMANDS.items()
    for parameter in filter(is_output_option, command.params)
]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    directory, table = tmp_path_factory.mktemp("guards"), generate_corpus(30, words=40)
    (directory / "texts").mkdir()
    table["id"] = "texts/" + table["id"] + ".txt"
    table.loc[29, "id"] = "texts/report.html"
    for name, text in zip(table["id"], table["text"], strict=True):
        (directory / name).write_text(text)
    table[["id", "author"]].to_csv(directory / "answers.csv", index=False)
    table[["id", "author"]].to_csv(directory / "texts.csv", index=False, header=["file", "author"])
    (directory / "known.txt").write_text(table["text"][0])
    shutil.copy(PROJECT / "tests/saved/format_2/few_short_texts.zip", directory / "model.zip")
    shutil.copy(PROJECT / "tests/saved/format_2/verifier.zip", directory)
    return directory


@pytest.fixture
def workspace(template, tmp_path, monkeypatch):
    """The current directory, with a manifest `texts.csv` that names the files in `texts`."""
    monkeypatch.chdir(shutil.copytree(template, tmp_path / "workspace"))


def get_arguments(name, option=None):
    return [name, *OPTION_LINES.get((name, option), COMMAND_LINES[name]).split()]


def read_files():
    paths = [*Path().glob("*"), *Path().glob("texts/*")]
    return {path: path.read_bytes() for path in paths if path.is_file()}


def assert_refused(arguments, message):
    expected_files = read_files()
    result = invoke_cli(*arguments)
    assert result.exit_code == 1, result.output
    assert result.stderr.splitlines()[-1].startswith("Error: ")
    assert message in result.stderr.splitlines()[-1]
    assert read_files() == expected_files


@pytest.mark.parametrize("name", COMMANDS)
def test_command_is_covered_and_declares_its_output_files(name):
    assert name in COMMAND_LINES
    for parameter in COMMANDS[name].params:
        is_file = (parameter.metavar or "").startswith("FILE") or parameter.name == "output"
        if isinstance(parameter, click.Option) and is_file:
            assert is_output_option(parameter) or parameter.opts[0] in INPUT_OPTIONS


@pytest.mark.parametrize(("name", "option"), OUTPUT_OPTIONS)
def test_output_cannot_replace_an_input(workspace, name, option):
    arguments = get_arguments(name, option)
    inputs = [argument for argument in arguments if argument in INPUT_FILES]
    for path in inputs + ["texts/t0-20.txt"] * ("texts.csv" in inputs):
        # A link has no suffix that could be the reason for the refusal.
        Path("link").hardlink_to(path)
        assert_refused([*arguments, option, "link"], "would overwrite the input")
        Path("link").unlink()


def test_output_directory_cannot_replace_an_input(workspace):
    arguments = [*get_arguments("explore"), "--output-dir", "texts"]
    assert_refused(arguments, "texts/report.html would overwrite the input")


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [(*one, other[1]) for one, other in combinations(OUTPUT_OPTIONS, 2) if one[0] == other[0]],
)
def test_output_cannot_replace_another_output(workspace, name, first, second):
    arguments = [*get_arguments(name), first, "out", second, "./texts/../out"]
    assert_refused(arguments, "Two outputs name the same file")


@pytest.mark.parametrize(("name", "option"), OUTPUT_OPTIONS)
def test_output_has_the_format_of_its_suffix_or_is_refused(workspace, name, option):
    arguments = [*get_arguments(name, option), option]
    assert_refused([*arguments, "out.pdf"], "the format .pdf is not supported")
    if name == "train":
        return  # test_commands.py writes its Parquet file, from a run that it needs anyway.
    result = invoke_cli(*arguments, "out.parquet")
    if "the format .parquet is not supported" not in result.stderr:
        assert result.exit_code == 0, result.output
        assert pd.read_parquet("out.parquet").columns[0] in ("id", "file")


@pytest.mark.parametrize("name", COMMANDS)
def test_damaged_input_gets_one_line_that_names_it(workspace, name):
    arguments = get_arguments(name)
    generate_corpus(30).to_parquet("table.parquet")
    content = Path("table.parquet").read_bytes()
    # The footer is intact, so the file opens, and fails when its rows are read.
    Path("damaged.parquet").write_bytes(content[:4] + bytes(200) + content[204:])
    Path("damaged.zip").write_bytes(Path("model.zip").read_bytes()[:-200])
    for index, argument in enumerate(arguments):
        if argument in INPUT_FILES:
            damaged = "damaged.zip" if argument.endswith(".zip") else "damaged.parquet"
            assert_refused([*arguments[:index], damaged, *arguments[index + 1 :]], damaged)
    if name == "runs":
        Path("data/runs").mkdir(parents=True)
        Path("data/runs/first.json").write_text('{"format": 2, "id"')
        assert_refused(arguments, "first")
