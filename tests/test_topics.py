"""Names must not decide the author of long documents, through the public interfaces."""

import numpy as np
import pytest

from author_id import Attributor
from tests.stories import AUTHORS, generate_library, generate_names, generate_story

LIBRARY = generate_library()
# Each author writes about the characters of the next author's first book.
PASTICHES = [
    generate_story(author, generate_names((3 * index + 3) % 9), 1000, [100, index])
    for index, author in enumerate(AUTHORS)
]


def fit_library(preset, **params):
    return Attributor(preset, params=params).fit(LIBRARY["text"], LIBRARY["label"])


@pytest.mark.parametrize("preset", ["fast", "delta"])
def test_rival_names_decide_only_without_masking(preset):
    assert fit_library(preset).predict(PASTICHES).tolist() == AUTHORS
    unmasked = fit_library(preset, **{"views.anonymised.args.when": "never"})
    assert unmasked.predict(PASTICHES).tolist() != AUTHORS


def test_saved_model_masks_names_and_uses_the_document_kernel(tmp_path):
    model = fit_library("document_kernel")
    model.save(tmp_path / "model.zip")
    loaded = Attributor.load(tmp_path / "model.zip")
    assert np.array_equal(loaded.predict_proba(PASTICHES), model.predict_proba(PASTICHES))
    assert loaded.predict(PASTICHES).tolist() == AUTHORS
