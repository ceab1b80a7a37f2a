from typing import Any

import click

from author_id.cli import options
from author_id.errors import UserError, format_names
from author_id.utils.escaping import escape_control_characters
from author_id.utils.messages import print_notes


@click.command()
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("--name", help="The feature set, if the model has several with word vectors.")
@click.option("--top", type=click.IntRange(min=1), default=10, help="Words to list.  [default: 10]")
@options.make_output_option("--output", "vectors", "Export in word2vec format: text, or FILE.bin.")
@options.model_selection
def vectors(
    words: tuple[str, ...], name: str | None, top: int, output: str | None, **selection: Any
) -> None:
    """List the words nearest to each WORD in a model's word vectors, or export the vectors."""
    from author_id.cli.inputs import load_selected_model
    from author_id.features.word_vectors import WordVectors

    if not (words or output):
        raise UserError("Give a WORD to look up, or --output FILE to export the vectors.")
    pipeline, *_ = load_selected_model(**selection)
    candidates = {key: x for key, x in pipeline.fitted.items() if isinstance(x, WordVectors)}
    if not candidates:
        raise UserError(
            "The model has no word vectors; train one that does, as with `--preset svm_word2vec`."
        )
    if name is None and len(candidates) == 1:
        [name] = candidates
    if name not in candidates:
        raise UserError(
            f"The model's word vectors are {format_names(candidates)}; choose one with --name."
        )
    word_vectors = candidates[name]
    for word in words:
        for neighbour, similarity in word_vectors.nearest(word, top):
            click.echo(escape_control_characters(f"{word}\t{neighbour}\t{similarity:.3f}"))
    if output:
        word_vectors.export(output)
        print_notes(f"Wrote {len(word_vectors.words_):,} vectors to {output}.")
