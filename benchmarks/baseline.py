"""The baseline: a standard scikit-learn text classification pipeline.

python benchmarks/baseline.py train TRAIN.csv TEST.csv OUTPUT.csv [MODEL]
python benchmarks/baseline.py predict MODEL TEST.csv OUTPUT.csv
python benchmarks/baseline.py text MODEL TEXT
"""

import pickle
import sys
from pathlib import Path


def read_table(path):
    import pandas as pd

    return pd.read_csv(path, dtype=str, keep_default_na=False)


def write_predictions(model, test_path, output):
    import pandas as pd

    test = read_table(test_path)
    probabilities = model.predict_proba(test["text"])
    pd.DataFrame(probabilities, test["id"], model.classes_).to_csv(output)


def train_model(train_path, test_path, output, model_path=None):
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    tfidf_options = {"min_df": 2, "sublinear_tf": True}
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **tfidf_options)
    characters = TfidfVectorizer(
        analyzer="char", ngram_range=(2, 5), lowercase=False, **tfidf_options
    )
    svm = CalibratedClassifierCV(
        LinearSVC(C=0.5, tol=0.1), cv=5, method="temperature", ensemble=False, n_jobs=2
    )
    table = read_table(train_path)
    model = make_pipeline(make_union(words, characters), svm).fit(table["text"], table["label"])
    write_predictions(model, test_path, output)
    if model_path:
        Path(model_path).write_bytes(pickle.dumps(model))


def predict_file(model_path, test_path, output):
    write_predictions(pickle.loads(Path(model_path).read_bytes()), test_path, output)


def predict_text(model_path, text):
    print(pickle.loads(Path(model_path).read_bytes()).predict_proba([text]))


if __name__ == "__main__":
    {"train": train_model, "predict": predict_file, "text": predict_text}[sys.argv[1]](
        *sys.argv[2:]
    )
