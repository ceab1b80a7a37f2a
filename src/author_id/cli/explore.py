"""`author-id explore`."""

from pathlib import Path
from typing import Any

import click

from author_id.cli import options
from author_id.cli.options import POSITIVE_INTEGER
from author_id.errors import UserError
from author_id.utils.escaping import escape_control_characters
from author_id.utils.filesystems import resolve_location
from author_id.utils.messages import print_notes
from author_id.utils.redaction import redact_location


@click.command()
@click.argument("corpus")
@click.option("--clusters", type=POSITIVE_INTEGER, help="The cluster count.  [default: automatic]")
@click.option(
    "--contrast",
    nargs=2,
    metavar="GROUP_A GROUP_B",
    help="List the words that distinguish two labels or cluster numbers.",
)
@click.option(
    "--output-dir",
    metavar="DIRECTORY",
    default="exploration",
    show_default=True,
    help="The directory for the report, tables and charts.",
)
@click.option(
    "--distance",
    type=click.Choice(["style", "cosine", "burrows"]),
    default="style",
    show_default=True,
    help="Character and word n-grams, Cosine Delta or Burrows's Delta.",
)
@click.option("--features", type=POSITIVE_INTEGER, help="Use this many most frequent features.")
@click.option(
    "--culling",
    type=click.FloatRange(0, 100),
    metavar="PERCENT",
    help="Use only features that this share of the texts contains.",
)
@click.option(
    "--sample-length",
    type=POSITIVE_INTEGER,
    metavar="WORDS",
    help="Split each text into samples of this length.",
)
@click.option(
    "--segment-length",
    type=POSITIVE_INTEGER,
    metavar="WORDS",
    help="The length of Zeta's segments.  [default: up to 2000]",
)
@click.option("--max-texts", type=POSITIVE_INTEGER, help="Select this many texts at random.")
@click.option("--large-tables", is_flag=True, help="Also write tables of over 50 MB.")
@options.encoding
@options.params
def explore(
    corpus: str, output_dir: str, params: dict[str, Any], encoding: str | None, **parameters: Any
) -> None:
    """Cluster the texts of CORPUS by style. Labels are optional."""
    from author_id.exploration.texts import read_corpus
    from author_id.graph.executor import Executor
    from author_id.io.options import InputOptions
    from author_id.io.output.writing import write_directory
    from author_id.pipelines.explore.pipeline import build_steps
    from author_id.report.exploration_files import OMISSION_NOTE
    from author_id.utils.diagnostics import get_notes

    input_parameters = options.get_input_parameters(options.merge_options(params, encoding))
    output_path, corpus_path = (Path(resolve_location(x)).resolve() for x in (output_dir, corpus))
    # The next run would read the output files as part of the corpus.
    if corpus_path.is_dir() and output_path.is_relative_to(corpus_path):
        raise UserError(
            f"The output directory {output_dir} is inside the corpus {corpus}; choose one "
            "outside it with --output-dir."
        )
    inputs = {f"params:explore.{name}": value for name, value in parameters.items()}
    inputs["raw_corpus"] = read_corpus(corpus, InputOptions.from_parameters(input_parameters))
    outputs = ["explore.files", "explore.samples", "explore.summary"]
    executor = Executor(build_steps(), inputs, outputs)
    files, samples, summary = executor.run(inputs, progress_description="steps").values()

    write_directory(output_dir, files)
    print_notes(*get_notes(samples))
    for name in sorted({"distances.csv", "frequencies.csv"} - files.keys()):
        print_notes(OMISSION_NOTE.format(name))
    click.echo(
        f"{summary['method']}: {summary['text_count']:,} texts in "
        f"{summary['cluster_count']:,} cluster(s)."
    )
    if "adjusted_rand_index" in summary:
        click.echo(f"Adjusted Rand index against the labels: {summary['adjusted_rand_index']:z.3f}")
    report = redact_location(f"{output_dir.rstrip('/')}/report.html")
    click.echo(escape_control_characters(f"Report: {report}"))
