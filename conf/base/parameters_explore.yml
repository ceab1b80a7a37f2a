# `kedro run --pipeline=explore` clusters the texts in `train`. See docs/exploring.md.
explore:
  distance: style       # style, cosine (Cosine Delta) or burrows (Burrows's Delta)
  features: null        # the number of most frequent features
  culling: null         # the minimum percentage of texts that contain a feature
  sample_length: null   # split each text into samples of this many words
  max_texts: null       # select this many texts at random
  clusters: null        # null chooses the count automatically
  contrast: null        # two labels or cluster numbers: [A, B], or A+B in --params
  segment_length: null  # the words in a segment for Zeta
  large_tables: false   # also write tables of over 50 MB
