# Authorship verification. See docs/verification.md.

# The inputs of `kedro run --pipeline=verify`: a file, directory, archive or fsspec URL each.
reference: null   # texts by other authors, or pairs with a `same` column
known: null       # the texts of one or more known authors; may be a list
questioned: null  # the texts to compare with `known`
pairs: null       # in place of `known` and `questioned`: a table of pairs or PAN problems

verification:
  preset: default  # a preset below, or one model's name
  min_ratio: 2     # a likelihood ratio between 1 / min_ratio and min_ratio is inconclusive
  min_length: 200  # a shorter known or questioned text is inconclusive; in characters

  cleaning: [strip_boilerplate, normalise]

  cleaners:
    strip_message:
      class: author_id.text.messages.MessageStripper
    strip_boilerplate:
      class: author_id.text.boilerplate.BoilerplateStripper
    normalise:
      class: author_id.text.normalising.Normaliser
      # Two texts from one edition or word processor would otherwise look like one author's.
      args: {typography: fold}
    mask_names:
      class: author_id.text.names.NameMasker
      args: {when: always}

  views:
    # Letter case, layout, names and subject words are easy to change or to share.
    style_text:
      class: author_id.verification.masking.ContentMasker
    characters:
      class: author_id.text.views.Characters
      input: style_text
    words:
      class: author_id.text.views.StyleTokens
      input: style_text
    outline:
      class: author_id.verification.masking.Outline
      input: characters
    masked:
      class: author_id.text.views.MaskedTokens
      input: words
      args: {keep: 200}

  features:
    character_frequencies:
      class: author_id.verification.frequencies.NGramFrequencies
      input: characters
      args: {order: 4, max_features: 4000, separator: ""}
    word_frequencies:
      class: author_id.verification.frequencies.NGramFrequencies
      input: words
      args: {order: 2, max_features: 3000}
    punctuation_frequencies:
      class: author_id.verification.frequencies.NGramFrequencies
      input: outline
      args: {order: 5, max_features: 1000, separator: ""}

  models:
    cosine:
      class: author_id.verification.cosine.NormalisedCosine
      input: [character_frequencies, word_frequencies]
      args: {weights: [1, 1], min_df: 0.02}
    punctuation:
      class: author_id.verification.cosine.NormalisedCosine
      input: punctuation_frequencies
      args: {alpha: 1}
    impostors:
      class: author_id.verification.impostors.GeneralImpostors
      input: [character_frequencies, word_frequencies]
      args: {weights: [1, 2]}
    lambdag:
      class: author_id.verification.lambdag.LambdaG
      input: masked

  presets:
    default: [cosine, punctuation]
    all: [default, impostors, lambdag]
