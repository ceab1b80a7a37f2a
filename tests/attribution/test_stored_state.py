"""Damaged arrays of the calibration components are rejected when the model is loaded."""

import json

import numpy as np
import pytest

from author_id import Attributor
from author_id.errors import UserError
from tests.attribution.authors import generate_texts
from tests.saved.test_damage import generate_mutations, read_arrays, read_members, write_archive


@pytest.mark.parametrize("component_name", ["open_set_detector", "short_text_calibration"])
def test_invalid_array_is_rejected_or_has_no_effect(component_name, tmp_path):
    train, path = generate_texts(0, range(3), 6, 60), tmp_path / "model.zip"
    model = Attributor("word_lm").fit(train["text"], train["author"])
    model.save(path)
    texts = ["ban", *train["text"][:2]]
    expected = model.predict_table(texts)["confidence"]
    members, objects = read_members(path), []
    json.loads(members["model.json"], object_hook=lambda x: objects.append(x) or x)
    (state,) = (each["state"] for each in objects if each.get("name") == component_name)
    names = [each["file"] for each in state.values() if isinstance(each, dict) and "file" in each]
    arrays, rng, rejected_count = read_arrays(members), np.random.default_rng(0), 0
    for name in names:
        for description, damaged in generate_mutations(arrays[name], False, rng):
            write_archive(path, members, name, damaged)
            try:
                actual = Attributor.load(path).predict_table(texts)["confidence"]
            except UserError:
                rejected_count += 1
            else:
                np.testing.assert_allclose(actual, expected, atol=1e-5, err_msg=description)
    assert rejected_count > 10
