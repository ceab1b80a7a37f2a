from contextlib import nullcontext
from typing import Any

import click

from author_id.cli import options
from author_id.utils.messages import print_notes


@click.command()
@click.argument("path", metavar="[INPUT]", required=False)
@options.text
@options.model_selection
@options.make_output_option(
    "--output", "table", "A .csv, .tsv, .jsonl, .parquet or .xlsx file.  [default: CSV on stdout]"
)
@options.group_by
@click.option("--open-set", is_flag=True, help="Predict <unknown> if no known author matches.")
@click.option(
    "--escape-formulas/--no-escape-formulas",
    default=True,
    show_default=True,
    help="In CSV and TSV, put ' before an id or label that a spreadsheet would evaluate.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Predict on this Dask scheduler's workers.")
@options.encoding
@options.params
def predict(
    path: str | None,
    texts: tuple[str, ...],
    output: str | None,
    open_set: bool,
    escape_formulas: bool,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Predict the author of each text in INPUT: a table, text file, directory, or - for stdin."""
    from author_id.cli import inputs

    pipeline, batches = inputs.load_model_and_texts(path, texts, **settings)

    from author_id.io.output.writing import SEPARATORS, Tables, parse_suffixes, write_table
    from author_id.io.tables.formulas import count_formulas
    from author_id.runs.execution.cluster import use_cluster
    from author_id.runs.execution.prediction import iter_prediction_tables

    def report_escaped_ids(tables: Tables) -> Tables:
        """Yield `tables`, then print the number of ids that formula escaping changes."""
        count = 0
        for table in tables:
            count += count_formulas(table["id"])
            yield table
        if count:
            print_notes(
                f"Added a leading ' to {count:,} {'id' if count == 1 else 'ids'} that a "
                "spreadsheet would evaluate; pass --no-escape-formulas to write ids unchanged."
            )

    is_escaped = escape_formulas and parse_suffixes(output)[0] in SEPARATORS
    with use_cluster(scheduler) if scheduler else nullcontext():
        tables = iter_prediction_tables(pipeline, batches, open_set)
        write_table(output, report_escaped_ids(tables) if is_escaped else tables, escape_formulas)
