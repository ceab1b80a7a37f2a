"""The fraction of the training texts that can be rebuilt from the tables of a saved model.

python -m benchmarks.reconstruction
"""

import tempfile
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import regex

from author_id import Attributor
from author_id.features.ngram_table import PREFIX, TOKEN
from author_id.features.ngrams import NGramIndex
from author_id.models.language_model import LanguageModel
from author_id.persistence.archive import load_model
from benchmarks.corpora import load_split

SEQUENCE_LENGTH = 8
_ROW_END = "\0"


def measure_recovery(path, texts):
    """Return the fraction of the 8-word sequences of `texts` that the model at `path` yields."""
    expected = {sequence for text in texts for sequence in iter_sequences(text)}
    recovered = {
        sequence
        for text in reconstruct_texts(path)
        for sequence in iter_sequences(text)
        if sequence in expected
    }
    return len(recovered) / len(expected)


def iter_sequences(text):
    words = regex.findall(r"\w+", text.lower())
    for start in range(len(words) - SEQUENCE_LENGTH + 1):
        yield tuple(words[start : start + SEQUENCE_LENGTH])


def reconstruct_texts(path):
    """Yield guesses from the order of each table, and from each label's n-gram counts."""
    pipeline, _ = load_model(path)
    for name, spec in pipeline.plan.components.items():
        component = pipeline.fitted[name]
        if isinstance(component, NGramIndex):
            separator = _get_separator(component)
            yield separator.join(component.vocabulary_)
            tokens = [ngram[-1] for ngram in _decode_ngrams(component)[1:]]
            yield from (separator.join(tokens[::step]) for step in (1, -1))
        elif isinstance(component, LanguageModel):
            index = pipeline.fitted[spec.input]
            separator = _get_separator(index)
            for counts in _count_ngrams_by_label(index, component):
                yield from map(separator.join, _chain_ngrams(counts, 8 if separator else 60))


def _get_separator(index):
    return "" if all(len(token) == 1 for token in index.vocabulary_) else " "


def _decode_ngrams(index):
    tokens, ngrams = [_ROW_END, *index.vocabulary_], [()]
    for prefix, token in index.table_[1:, [PREFIX, TOKEN]].tolist():
        ngrams.append((*ngrams[prefix], tokens[token]))
    return ngrams


def _count_ngrams_by_label(index, model):
    counts = defaultdict(Counter)
    cells = list(zip(model.cell_labels_.tolist(), model.counts_.tolist(), strict=True))
    cell_ranges = pairwise(model.cell_offsets_.tolist())
    for ngram, (start, stop) in zip(_decode_ngrams(index), cell_ranges, strict=True):
        for label, count in cells[start:stop]:
            for suffix_start in range(len(ngram) - 1):
                counts[label][ngram[suffix_start:]] += count
    return counts.values()


def _chain_ngrams(counts, step_count):
    """Continue each n-gram with the most frequent token after its longest known context."""
    next_tokens = {ngram[:-1]: ngram[-1] for ngram, _ in reversed(counts.most_common())}
    context_length = max(map(len, next_tokens))
    visited = set()
    for ngram in counts:
        chain, repeated_steps = list(ngram), 0
        # After `step_count` steps on the path of an earlier chain, no sequence is new.
        while repeated_steps < step_count and (len(chain) < 2 or chain[-1] != _ROW_END):
            context = tuple(chain[-context_length:])
            repeated_steps += context in visited
            visited.add(context)
            while context and context not in next_tokens:
                context = context[1:]
            if not context:
                break
            chain.append(next_tokens[context])
        yield chain


def main():
    sentences, articles = load_split("spooky")[0], load_split("c50")[0]
    corpora = {
        "60 sentences by 3 authors": sentences[:60],
        "600 sentences by 3 authors": sentences[:600],
        "45 articles by 15 journalists": articles.groupby("label").head(3)[:45],
    }
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "model.zip")
        for name, table in corpora.items():
            Attributor().fit(table["text"], table["label"]).save(path)
            print(f"{name:32}{measure_recovery(path, table['text']):7.1%}", flush=True)


if __name__ == "__main__":
    main()
