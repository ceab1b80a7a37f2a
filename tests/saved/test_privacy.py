"""A saved model does not give its training sentences away.

`sentences.csv` has 48 sentences of the sample corpus, from The American Presidency Project.
"""

from pathlib import Path

import pandas as pd

from author_id import Attributor
from benchmarks.reconstruction import measure_recovery

DIRECTORY = Path(__file__).parent
SENTENCES = pd.read_csv(DIRECTORY / "sentences.csv")


def test_reconstruction_succeeds_on_format_1_model():
    assert measure_recovery(DIRECTORY / "format_1" / "sentences.zip", SENTENCES["text"]) > 0.8


def test_reconstruction_fails_on_new_model(tmp_path):
    Attributor().fit(SENTENCES["text"], SENTENCES["author"]).save(tmp_path / "model.zip")
    assert measure_recovery(tmp_path / "model.zip", SENTENCES["text"]) < 0.05
