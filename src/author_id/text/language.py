"""English detection, which determines whether the glossary and stop words apply."""

from collections.abc import Sequence

from author_id.text.splitting import split_words

# Frequent in English and rare in other languages, unlike "a", "in", "is", "to" or "on".
_MARKER_WORDS = frozenset(
    {"the", "and", "that", "with", "you", "your", "this", "have", "from", "which", "they", "what"}
    | {"it", "his", "she", "were", "would", "not", "but", "are"}
)
_MIN_MARKER_FRACTION = 0.04
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 1000, 500


def is_english(texts: Sequence[str]) -> bool:
    """Return whether English marker words are frequent in a sample of `texts`."""
    step = max(1, len(texts) // _SAMPLE_TEXTS)
    sampled_texts = texts[::step]
    substring_count = max(_SAMPLE_TEXTS // max(len(sampled_texts), 1), 1)
    # The substrings are evenly spaced, because the start alone may be in another language.
    substrings = [
        text[start : start + _SAMPLE_CHARACTERS]
        for text in sampled_texts
        for start in range(0, len(text), max(_SAMPLE_CHARACTERS, len(text) // substring_count))
    ]
    sample = split_words(substrings)
    words = sample.rewrite(lambda token: token.lower() if token[0].isalpha() else None)
    markers = words.rewrite(lambda word: word if word in _MARKER_WORDS else None)
    return len(markers.ids) > _MIN_MARKER_FRACTION * len(words.ids)
