import numba
import numpy as np
import pytest

from author_id.utils.simd import LANES, broadcast_value, load_lanes, store_lanes, sum_lanes


@numba.njit
def double_values(source, target, start, count):
    lanes = load_lanes(source, start, count) * broadcast_value(2)
    store_lanes(target, start, count, lanes)
    return sum_lanes(lanes)


@pytest.mark.parametrize(("start", "count"), [(0, 3), (5, 16), (2, 30), (37, 3), (24, 16)])
def test_load_and_store_access_only_requested_values(start, count):
    source, target = np.arange(1, 41, dtype=np.float32), np.full(40, -1, np.float32)
    expected, span = target.copy(), slice(start, start + min(count, LANES))
    expected[span] = 2 * source[span]
    assert double_values(source, target, start, count) == expected[span].sum()
    np.testing.assert_array_equal(target, expected)


@pytest.mark.parametrize("source", [np.ones(40), np.ones(80, np.float32)[::2]])
def test_wrong_dtype_or_layout_is_rejected(source):
    with pytest.raises(numba.TypingError, match="float32 array in C order"):
        double_values(source, np.ones(40, np.float32), 0, 3)
