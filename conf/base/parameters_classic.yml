# The tutorials' scikit-learn, XGBoost and gensim models. See docs/recipes.md.

# The path of a GloVe, word2vec or gensim file. Without one, presets leave out `svm_glove`.
pretrained_vectors: null

views:
  recipe_words:
    class: author_id.features.word_grams.RecipeWords
  unaccented_words:
    class: author_id.features.word_grams.RecipeWords
    args: {strip_accents: true}
  # No built-in feature set reads these two; set either as the `input` of one.
  nltk_words:
    class: author_id.text.nltk_views.NltkTokens
  stems:
    class: author_id.text.nltk_views.Stems
    input: content
    args: {language: english}

features:
  tfidf:
    class: author_id.features.word_grams.WordGrams
    input: unaccented_words
    args: {longest: 3, min_df: 3, tfidf: true}
  counts:
    class: author_id.features.word_grams.WordGrams
    input: recipe_words
    args: {longest: 3}
  svd:
    class: author_id.features.svd.Svd
    input: tfidf
    args: {components: 120}
  standard_svd:
    class: sklearn.preprocessing.StandardScaler
    input: svd
  long_svd:
    class: author_id.features.svd.Svd
    input: tfidf
    args: {components: 180}
  standard_long_svd:
    class: sklearn.preprocessing.StandardScaler
    input: long_svd

  word2vec:
    class: author_id.features.word_vectors.WordVectors
    input: recipe_words
    args: {algorithm: word2vec, size: 192, window: 50, min_count: 2, epochs: 5, negative: 2}
    extra: gensim
  mean_word2vec:
    class: author_id.features.embedded.MeanVectors
    input: word2vec
    args: {centre: true, unit_length: true}
  fasttext:
    class: author_id.features.word_vectors.WordVectors
    input: recipe_words
    args:
      algorithm: fasttext
      size: 256
      window: 50
      min_count: 2
      epochs: 5
      negative: 2
      subword_lengths: [5, 6]
    extra: gensim
  mean_fasttext:
    class: author_id.features.embedded.MeanVectors
    input: fasttext
    args: {centre: true, unit_length: true}
  glove:
    class: author_id.features.word_vectors.WordVectors
    input: recipe_words
    resources: [pretrained_vectors]
    args: {algorithm: pretrained, commonest: 50000}
  mean_glove:
    class: author_id.features.embedded.MeanVectors
    input: glove
    args: {centre: true, unit_length: true}

models:
  logistic_tfidf:
    class: sklearn.linear_model.LogisticRegression
    input: tfidf
    args: {alpha: 1.0, solver: newton-cg}
  logistic_counts:
    class: author_id.models.logistic.WideLogistic
    input: counts
    args: {C: 1.0}
  bayes_tfidf:
    class: author_id.models.multinomial_bayes.MultinomialBayes
    input: tfidf
  bayes_counts:
    class: author_id.models.multinomial_bayes.MultinomialBayes
    input: counts
  svm_svd:
    class: author_id.models.kernel_svm.KernelSvm
    input: standard_svd
    args: {C: 1.0}
    cross_fit: false
  xgboost_tfidf:
    class: author_id.models.boosting.BoostedTrees
    input: tfidf
    args: {n_estimators: 200, max_depth: 7, learning_rate: 0.1, subsample: 0.8, colsample_bytree: 0.8}
    cross_fit: false
  xgboost_counts:
    class: author_id.models.boosting.BoostedTrees
    input: counts
    args: {n_estimators: 200, max_depth: 7, learning_rate: 0.1, subsample: 0.8, colsample_bytree: 0.8}
    cross_fit: false
  xgboost_svd:
    class: author_id.models.boosting.BoostedTrees
    input: svd
    cross_fit: false
  bayes_tuned:
    class: author_id.models.multinomial_bayes.MultinomialBayes
    input: tfidf
    grid:
      alpha: [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]
  logistic_svd_tuned:
    class: author_id.models.logistic.LeadingLogistic
    input: standard_long_svd
    grid:
      components: [120, 180]
      C: [0.1, 1.0, 10.0]
      penalty: [l1, l2]
    cross_fit: false
  svm_word2vec:
    class: sklearn.linear_model.SGDClassifier
    input: mean_word2vec
    args: {loss: hinge, average: true, random_state: 0}
  svm_fasttext:
    class: sklearn.linear_model.SGDClassifier
    input: mean_fasttext
    args: {loss: hinge, average: true, random_state: 0}
  mlp_fasttext:
    class: author_id.models.mlp.Mlp
    input: mean_fasttext
    args: {hidden: [512, 512]}
    cross_fit: false
  svm_glove:
    class: sklearn.linear_model.SGDClassifier
    input: mean_glove
    args: {loss: hinge, average: true, random_state: 0}

presets:
  classic:
    - logistic_tfidf
    - logistic_counts
    - bayes_tfidf
    - bayes_counts
    - svm_svd
    - xgboost_tfidf
    - xgboost_counts
    - xgboost_svd
    - bayes_tuned
    - logistic_svd_tuned
    - svm_word2vec
    - svm_fasttext
    - mlp_fasttext
    - svm_glove
