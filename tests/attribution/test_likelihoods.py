import numpy as np

from author_id.features.ngrams import NGramIndex
from author_id.models.language_model import LanguageModel
from author_id.text.splitting import split_words
from tests.support import generate_corpus


def test_language_model_likelihood_channel_is_log_likelihood():
    ngrams = NGramIndex(3).fit_transform(split_words(generate_corpus(30)["text"].tolist()))
    model = LanguageModel(orders=[1, 3]).fit(ngrams, np.arange(30) % 3)
    expected = np.add.reduceat(
        np.log(model.compute_token_probabilities(ngrams)), ngrams.offsets[:-1]
    )
    np.testing.assert_allclose(model.scores(ngrams)[:, :, model.likelihood_channel], expected, 1e-4)
