import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.models.neural.batches import (
    make_scoring_batches,
    make_training_batches,
    make_unpadded_batches,
)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(1, 5000), min_size=1, max_size=200))
def test_every_row_is_in_exactly_one_batch(lengths):
    lengths = np.array(lengths)
    shuffled = make_training_batches(lengths, 4, np.random.default_rng(0))
    for batches in (shuffled, make_scoring_batches(lengths), make_unpadded_batches(lengths)):
        assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert min(map(len, shuffled)) >= min(4, len(lengths))
    assert all(np.ptp(lengths[batch]) == 0 for batch in make_unpadded_batches(lengths))


def test_training_batches_have_little_padding_and_differ_by_epoch():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 100, 4000)
    first, second = make_training_batches(lengths, 32, rng), make_training_batches(lengths, 32, rng)
    assert sum(len(batch) * lengths[batch].max() for batch in first) < 1.05 * lengths.sum()
    assert not {frozenset(batch) for batch in first} & {frozenset(batch) for batch in second}
