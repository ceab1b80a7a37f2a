"""fastText with bigrams, the fastest classifier in common use. Needs `pip install fasttext`.

python benchmarks/fasttext_peer.py train TRAIN.csv MODEL
python benchmarks/fasttext_peer.py predict MODEL TEST.csv OUTPUT.csv
"""

import sys
from pathlib import Path

import fasttext
import pandas as pd


def read_table(path):
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    spaced = table["text"].str.replace(r"([^\w\s])", r" \1 ", regex=True)
    return table.assign(text=spaced.str.replace("\n", " "))


def train_model(train_path, model_path):
    table, lines = read_table(train_path), Path(f"{model_path}.txt")
    lines.write_text("\n".join("__label__" + table["label"] + " " + table["text"]), "utf-8")
    settings = {"wordNgrams": 2, "dim": 20, "epoch": 10, "lr": 0.5, "thread": 2, "verbose": 0}
    fasttext.train_supervised(str(lines), **settings).save_model(model_path)


def predict_file(model_path, test_path, output):
    test = read_table(test_path)
    labels, probabilities = fasttext.load_model(model_path).predict(test["text"].tolist(), k=-1)
    rows = [dict(zip(*row, strict=True)) for row in zip(labels, probabilities, strict=True)]
    pd.DataFrame(rows, test["id"]).to_csv(output)


if __name__ == "__main__":
    {"train": train_model, "predict": predict_file}[sys.argv[1]](*sys.argv[2:])
