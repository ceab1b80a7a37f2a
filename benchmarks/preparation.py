"""The effect of translation and stop-word removal on a word model's log loss.

    python -m benchmarks.preparation spooky paragraphs

The model is naive Bayes on the content view's words, with a temperature fitted by cross-validation.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB

from author_id.text.translation import Translator
from author_id.text.views import ContentTokens
from author_id.text.word_lists import read_glossary, read_stop_words
from benchmarks.corpora import load_split

CONF = Path(__file__).parents[1] / "conf/base"


def compute_losses(
    train: pd.DataFrame, test: pd.DataFrame, translate: bool, remove_stop_words: bool
) -> np.ndarray:
    glossary = read_glossary(CONF / "glossary.txt") if translate else {}
    stop_words = read_stop_words(CONF / "stop_words.txt") if remove_stop_words else []
    translator = Translator().fit(train, glossary=glossary)
    train, test = translator.transform(train), translator.transform(test)
    view = ContentTokens().fit(train, stop_words=stop_words)
    vectoriser = TfidfVectorizer(analyzer=list, sublinear_tf=True)
    model = CalibratedClassifierCV(MultinomialNB(alpha=0.03), method="temperature", ensemble=False)
    model.fit(vectoriser.fit_transform(view.transform(train).to_lists()), train["label"])
    probabilities = model.predict_proba(vectoriser.transform(view.transform(test).to_lists()))
    y = pd.Index(model.classes_).get_indexer(test["label"])
    return -np.log(probabilities[np.arange(len(test)), y])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("splits", nargs="+")
    for name in parser.parse_args().splits:
        train, test = load_split(name)
        baseline_loss = None
        for remove_stop_words, translate in product([False, True], repeat=2):
            loss = compute_losses(train, test, translate, remove_stop_words)
            baseline_loss = loss if baseline_loss is None else baseline_loss
            difference = loss - baseline_loss
            print(
                f"{name}: translated {translate}, stop words removed {remove_stop_words}: "
                f"{loss.mean():.4f} "
                f"({difference.mean():+.4f} ± {difference.std() / np.sqrt(len(difference)):.4f})"
            )


if __name__ == "__main__":
    main()
