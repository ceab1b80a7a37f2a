import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from author_id.utils import compressed_pickle


def dump_bytes(value):
    stream = io.BytesIO()
    compressed_pickle.dump(value, stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    "dtype", [bool, np.uint16, np.int32, ">i4", np.float32, np.float64, object]
)
@pytest.mark.parametrize("shape", [(), (0, 3), (7,), (301, 263)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_array_round_trips(dtype, shape, order):
    array = np.array(np.random.default_rng(0).integers(500, size=shape), dtype, order=order)
    restored = pickle.loads(dump_bytes(array))
    np.testing.assert_array_equal(restored, array, strict=True)
    assert restored.flags.writeable


def test_array_of_several_chunks_round_trips_in_less_space():
    ids = np.random.default_rng(0).integers(200, size=9_000_001, dtype=np.int32)
    data = dump_bytes(ids)
    assert len(data) < 0.3 * ids.nbytes
    np.testing.assert_array_equal(pickle.loads(data), ids)


def test_tables_and_sparse_matrices_round_trip():
    table = pd.DataFrame({"text": [f"Zeile {row} über" for row in range(20_000)], "fold": 1})
    matrix = sparse.random_array((300, 300), density=0.5, format="csr", rng=0)
    restored_table, restored_matrix = pickle.loads(dump_bytes((table, matrix)))
    pd.testing.assert_frame_equal(restored_table, table)
    assert (restored_matrix != matrix).nnz == 0
    assert len(dump_bytes(table)) < 0.5 * len(pickle.dumps(table))
