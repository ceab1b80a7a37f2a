# The components from raw text to probabilities. See docs/extending.md.

data_dir: data  # a directory or a cloud URL
preset: fast    # a preset below or in another parameters file, or one model's name
trust: []       # classes from outside the known libraries that a saved model may load
open_set: false # whether the predict pipeline predicts <unknown> if no known author matches

training:
  fold_count: 5       # the folds of cross-validation, unless the input has a fold column
  seed: 0             # the seed for assigning texts to folds
  class_prior: auto   # empirical, uniform, or auto: uniform for long documents
  profile: auto       # short_texts, long_documents, or auto: by the share of long documents
  closed_set: false   # true if the labels cover every text, as in a contest or a spam filter

# Combines the models' scores. Any classifier with predict_proba can replace it.
stacker:
  class: author_id.models.stacker.Stacker

# The cleaning steps that run, in order.
cleaning: [strip_boilerplate, normalise, remove_repeats, cut_passages, translate]

cleaners:
  strip_message:
    class: author_id.text.messages.MessageStripper
  strip_boilerplate:
    class: author_id.text.boilerplate.BoilerplateStripper
  normalise:
    class: author_id.text.normalising.Normaliser
    args: {typography: auto}  # keep, fold, or auto: only `surface_svm` reads it, unless closed_set
  remove_repeats:  # in texts to predict, so that repetition adds no evidence
    class: author_id.text.repeats.RepeatRemover
  cut_passages:
    class: author_id.corpus.passages.PassageCutter
    args: {size: 1500}
  translate:
    class: author_id.text.translation.Translator
    resources: [glossary]

views:
  anonymised:  # the passages, with a placeholder for each name where names are not evidence
    class: author_id.text.names.NameMasker
    args: {when: auto}  # always, never, or auto: in long documents whose names stay within few works
  characters:
    class: author_id.text.views.Characters
    input: anonymised
  style:
    class: author_id.text.views.StyleTokens
    input: anonymised
  content:
    class: author_id.text.views.ContentTokens
    input: anonymised
    resources: [stop_words]
  masked:
    class: author_id.text.views.MaskedTokens
    input: style
    args: {keep: 200}
  function_words:
    class: author_id.text.commonest.CommonestTokens
    input: style
    args: {keep: 200}
  stubs:
    class: author_id.text.outlines.Stubs
    input: style
    args: {length: 5}
  punctuation:
    class: author_id.text.outlines.Punctuation
    input: characters
  surface:  # typography, spacing and letter case as they were typed
    class: author_id.text.outlines.SurfaceMarks
  headings:
    class: author_id.text.headings.Headings

features:
  character_grams:
    class: author_id.features.ngrams.NGramIndex
    input: characters
    args: {order: 6}
  style_grams:
    class: author_id.features.ngrams.NGramIndex
    input: style
    args: {order: 3, prune_from_order: 3}  # word pairs are too short to chain into sentences
  content_grams:
    class: author_id.features.ngrams.NGramIndex
    input: content
    args: {order: 1}
  function_grams:
    class: author_id.features.ngrams.NGramIndex
    input: function_words
    args: {order: 3}
  stub_grams:
    class: author_id.features.ngrams.NGramIndex
    input: stubs
    args: {order: 2, prune_from_order: 3}
  punctuation_grams:
    class: author_id.features.ngrams.NGramIndex
    input: punctuation
    args: {order: 6}
  surface_grams:
    class: author_id.features.ngrams.NGramIndex
    input: surface
    args: {order: 4}
  heading_grams:
    class: author_id.features.ngrams.NGramIndex
    input: headings
    args: {order: 3}
  style_words:
    class: author_id.features.ngram_matrix.NGramMatrix
    input: style_grams
    args: {weighting: binary}
  ngram_tfidf:
    class: author_id.features.ngram_matrix.NGramMatrix
    input: [style_grams, character_grams, heading_grams]
    args: {orders: [[1, 3], [4, 4], [1, 3]], min_df: 2}
  punctuation_tfidf:
    class: author_id.features.ngram_matrix.NGramMatrix
    input: punctuation_grams
    args: {orders: [[1, 6]], min_df: 2}
  surface_tfidf:
    class: author_id.features.ngram_matrix.NGramMatrix
    input: surface_grams
    args: {orders: [[1, 4]], min_df: 2}

models:
  character_lm:
    class: author_id.models.language_model.LanguageModel
    input: character_grams
    args: {orders: [3, 6]}
  word_lm:
    class: author_id.models.language_model.LanguageModel
    input: style_grams
    args: {orders: [1, 3], discounts: [0.75, 1.1, 1.4]}
  content_lm:
    class: author_id.models.language_model.LanguageModel
    input: content_grams
    args: {orders: [1]}
    most_labels: 500
  function_lm:
    class: author_id.models.language_model.LanguageModel
    input: function_grams
    args: {orders: [3]}
    most_labels: 500
  stub_lm:
    class: author_id.models.language_model.LanguageModel
    input: stub_grams
    args: {orders: [1, 2]}
    most_labels: 500
  punctuation_lm:
    class: author_id.models.language_model.LanguageModel
    input: punctuation_grams
    args: {orders: [6]}
    most_labels: 500
    least_passages: 10000
  word_bayes:
    class: author_id.models.naive_bayes.NaiveBayes
    input: style_words
    args: {alpha: 0.1}
  ngram_bayes:
    class: author_id.models.naive_bayes.NaiveBayes
    input: ngram_tfidf
    args: {alpha: 0.02, min_df: 2}
    most_labels: 500
  ngram_svm:
    class: author_id.models.linear_svm.LinearSVM
    input: ngram_tfidf
    args: {C: 0.3, epochs: 4}
    most_labels: 500
  punctuation_svm:
    class: author_id.models.linear_svm.LinearSVM
    input: punctuation_tfidf
    args: {C: 0.5, epochs: 3}
    most_labels: 500
  surface_svm:  # added after the stacker, so that an edition cannot decide the author
    class: author_id.models.bounded_svm.BoundedSVM
    input: surface_tfidf
    args: {max_log_odds: 1.5}
    most_labels: 500
  common_ridge:
    class: author_id.models.ridge.CommonRidge
    input: ngram_tfidf
    most_passages: 2000
  character_kernel:
    class: author_id.models.kernel_ridge.KernelRidge
    input: character_grams
    most_labels: 500
    least_passages: 1000
    most_passages: 10000
  document_kernel:
    class: author_id.models.document_kernel.DocumentKernel
    input: [character_grams, style_grams]
    most_labels: 500

presets:
  fast:
    - character_lm
    - word_lm
    - content_lm
    - function_lm
    - stub_lm
    - punctuation_lm
    - word_bayes
    - ngram_bayes
    - ngram_svm
    - punctuation_svm
    - surface_svm
    - common_ridge
    - character_kernel
    - document_kernel
