# Burrows's Delta and Cosine Delta. See docs/text.md.

features:
  frequent_words:
    class: author_id.features.frequent_words.FrequentWords
    input: [style, passages]
    args: {words: 150, culling: 0}  # culling: the minimum percentage of texts that use a word
  more_frequent_words:
    class: author_id.features.frequent_words.FrequentWords
    input: [style, passages]
    args: {words: 1000, culling: 0}

models:
  burrows_delta:
    class: author_id.models.delta.Delta
    input: frequent_words
    args: {distance: burrows}
  cosine_delta:
    class: author_id.models.delta.Delta
    input: more_frequent_words
    args: {distance: cosine}

presets:
  delta: [burrows_delta, cosine_delta]
