from itertools import chain, islice
from typing import Any

import click

from author_id.cli import options
from author_id.cli.options import POSITIVE_INTEGER
from author_id.errors import UserError, format_names
from author_id.utils.messages import print_notes


@click.command()
@click.argument("path", metavar="[INPUT]", required=False)
@options.text
@options.group_by
@options.model_selection
@options.make_output_option("--output", "page", "Also write an HTML page.")
@options.make_output_option("--series", "table", "Write the rolling windows' probabilities.")
@options.make_output_option("--spans", "table", "Write the spans by author.")
@click.option("--against", metavar="LABEL", help="The rival label.  [default: the runner-up]")
@click.option("--open-set", is_flag=True, help="Mark texts and spans by an unknown author.")
@click.option("--id", "ids", multiple=True, help="Explain this text of INPUT. May be repeated.")
@click.option(
    "--limit", type=POSITIVE_INTEGER, default=10, show_default=True, help="Maximum texts."
)
@click.option(
    "--words",
    type=POSITIVE_INTEGER,
    default=1000,
    show_default=True,
    help="Words to score per text.",
)
@click.option(
    "--window", type=POSITIVE_INTEGER, help="Words in a rolling window.  [default: up to 1000]"
)
@options.encoding
@options.params
def explain(
    path: str | None,
    texts: tuple[str, ...],
    output: str | None,
    series: str | None,
    spans: str | None,
    against: str | None,
    open_set: bool,
    ids: tuple[str, ...],
    limit: int,
    words: int,
    window: int | None,
    **settings: Any,
) -> None:
    """Show the evidence for the predicted author, by word and by position in a long text."""
    from rich.console import Console

    from author_id.cli import inputs
    from author_id.corpus.series import get_answer_ids, split_by_answer
    from author_id.evidence import console, explanation, output_files
    from author_id.io.output.writing import write_table, write_text

    pipeline, batches = inputs.load_model_and_texts(path, texts, **settings)
    if ids:
        batches = (batch[get_answer_ids(batch).isin(ids)] for batch in batches)
    answers = chain.from_iterable(map(split_by_answer, batches))
    documents = list(islice(answers, None if ids else limit + 1))
    if missing_ids := set(ids).difference(*map(get_answer_ids, documents)):
        raise UserError(
            f"The input has no text with the id {format_names(sorted(missing_ids))}; "
            "`author-id predict` lists the ids."
        )
    if not documents:
        raise UserError("INPUT contains no texts; pass an input with at least one text.")
    if is_truncated := not ids and len(documents) > limit:
        print_notes(f"Explaining the first {limit:,} texts; see --limit and --id.")
        documents.pop()
    terminal, explanations = Console(highlight=False), []
    for document in documents:
        explanations.append(
            explanation.explain(
                pipeline, document, words, window, against=against, open_set=open_set
            )
        )
        console.show(explanations[-1], terminal)
    if output:
        write_text(output, output_files.render_explanations(explanations, is_truncated), "page")
    if series:
        write_table(series, [output_files.build_series_table(explanations)])
    if spans:
        write_table(spans, [output_files.build_span_table(explanations)])
    print_notes(*(f"Wrote {location}." for location in (output, series, spans) if location))
