"""The names under which built-in components are stored.

A released name must never change. The class that it maps to may be moved or renamed.
"""

_PACKAGE = "author_id"
_RELATIVE_PATHS = {
    "absent": "models.member.SkippedModel",
    "bag_network": "models.neural.networks.EmbeddingBag",
    "blank_vectors": "features.blank_vectors.BlankVectors",
    "boilerplate_stripper": "text.boilerplate.BoilerplateStripper",
    "boosted_trees": "models.boosting.BoostedTrees",
    "calibration": "attribution.stacking.Calibration",
    "causal_model": "models.pretrained.causal.CausalModel",
    "characters": "text.views.Characters",
    "classifier": "models.member.Classifier",
    "classifier_stacker": "models.classifier_stacker.ClassifierStacker",
    "common_ridge": "models.ridge.CommonRidge",
    "commonest_tokens": "text.commonest.CommonestTokens",
    "content_tokens": "text.views.ContentTokens",
    "convolutional_network": "models.neural.networks.TextCNN",
    "delta": "models.delta.Delta",
    "dense_network": "models.neural.networks.DenseNetwork",
    "document_kernel": "models.document_kernel.DocumentKernel",
    "domain_check": "verification.domain.DomainCheck",
    "encoder": "models.pretrained.encoder.Encoder",
    "ensemble": "attribution.stacking.Ensemble",
    "fold_average": "models.fold_average.FoldAverage",
    "frequent_words": "features.frequent_words.FrequentWords",
    "function_step": "graph.functions.FunctionStep",
    "general_impostors": "verification.impostors.GeneralImpostors",
    "headings": "text.headings.Headings",
    "kernel_ridge": "models.kernel_ridge.KernelRidge",
    "kernel_svm": "models.kernel_svm.KernelSvm",
    "korean_tokens": "text.korean.KoreanTokens",
    "lambda_g": "verification.lambdag.LambdaG",
    "language_model": "models.language_model.LanguageModel",
    "leading_logistic": "models.logistic.LeadingLogistic",
    "linear_svm": "models.linear_svm.LinearSVM",
    "masked_tokens": "text.views.MaskedTokens",
    "mean_vectors": "features.embedded.MeanVectors",
    "message_stripper": "text.messages.MessageStripper",
    "mlp": "models.mlp.Mlp",
    "multinomial_bayes": "models.multinomial_bayes.MultinomialBayes",
    "naive_bayes": "models.naive_bayes.NaiveBayes",
    "name_masker": "text.names.NameMasker",
    "ngram_frequencies": "verification.frequencies.NGramFrequencies",
    "ngram_index": "features.ngrams.NGramIndex",
    "ngram_matrix": "features.ngram_matrix.NGramMatrix",
    "nltk_tokens": "text.nltk_views.NltkTokens",
    "normalised_cosine": "verification.cosine.NormalisedCosine",
    "normaliser": "text.normalising.Normaliser",
    "open_set": "attribution.open_set.OpenSet",
    "passage_cutter": "corpus.passages.PassageCutter",
    "punctuation": "text.outlines.Punctuation",
    "ratio_calibrator": "verification.calibration.Calibrator",
    "recipe_words": "features.word_grams.RecipeWords",
    "recurrent_network": "models.neural.networks.Recurrent",
    "reference_index": "verification.copies.ReferenceIndex",
    "stacker": "models.stacker.Stacker",
    "stems": "text.nltk_views.Stems",
    "stubs": "text.outlines.Stubs",
    "style_tokens": "text.views.StyleTokens",
    "style_vectors": "features.style_vectors.StyleVectors",
    "svd": "features.svd.Svd",
    "translator": "text.translation.Translator",
    "tuned": "models.search.GridSearch",
    "verifier": "verification.model.FittedVerifier",
    "wide_logistic": "models.logistic.WideLogistic",
    "with_pairs": "text.pairs.WithPairs",
    "word_grams": "features.word_grams.WordGrams",
    "word_vectors": "features.word_vectors.WordVectors",
}
BUILT_IN_COMPONENTS = {name: f"{_PACKAGE}.{path}" for name, path in _RELATIVE_PATHS.items()}
_NAMES_BY_PATH = {path: name for name, path in BUILT_IN_COMPONENTS.items()}


def get_stored_name(component_class: type) -> str:
    """Return the registered name of `component_class`, or its dotted path if it has none."""
    path = f"{component_class.__module__}.{component_class.__qualname__}"
    return _NAMES_BY_PATH.get(path, path)
