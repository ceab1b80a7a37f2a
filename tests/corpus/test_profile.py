import numpy as np
import pandas as pd
import pytest

from author_id.corpus.passages import PassageCutter
from author_id.corpus.profile import add_profile, get_profile
from author_id.corpus.targets import TrainingOptions, compute_class_prior, make_targets
from author_id.utils.diagnostics import get_notes


def make_documents(long_count, count=100):
    """Return documents of which the first label has a quarter."""
    texts = [f"w{index} " * (900 if index < long_count else 100) for index in range(count)]
    labels = np.where(np.arange(count) % 4, "b", "a")
    return pd.DataFrame({"document": map(str, range(count)), "text": texts, "label": labels})


def test_settings_change_gradually_with_the_share_of_long_documents():
    sizes, priors = [], []
    for long_count in range(30, 71, 4):
        documents = add_profile(make_documents(long_count))
        cutter = PassageCutter().fit(documents)
        targets = make_targets(documents, cutter.transform(documents), TrainingOptions())
        sizes.append(cutter.size_)
        priors.append(compute_class_prior(targets)[0])
    assert (sizes[0], sizes[-1]) == (2000, 1500)
    assert (priors[0], priors[-1]) == pytest.approx((0.25, 0.5))
    assert np.abs(np.diff(sizes)).max() < 100
    assert np.abs(np.diff(priors)).max() < 0.05


@pytest.mark.parametrize(
    ("name", "expected_weight", "description"),
    [("auto", 0.5, "mixed"), ("short_texts", 0, "short texts"), ("long_documents", 1, "long doc")],
)
def test_passages_inherit_the_profile_and_its_note(name, expected_weight, description):
    passages = PassageCutter().fit_transform(add_profile(make_documents(50), name))
    assert get_profile(passages).long_weight == pytest.approx(expected_weight)
    assert f"Corpus profile: {description}" in get_notes(passages)[0]


def test_profile_of_passages_is_measured_by_document():
    passages = PassageCutter().fit_transform(make_documents(100))
    assert passages["text"].str.len().max() < 2000
    assert get_profile(passages).long_weight == 1
