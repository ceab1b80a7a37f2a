"""A damaged archive gives a one-line error or unchanged probabilities, never another result."""

import io
import struct
from zipfile import ZipFile

import numpy as np
import pytest

from author_id import Attributor
from author_id.errors import UserError
from author_id.utils.array_checks import InvalidStateError, check_array
from tests.saved.test_format_1 import (
    ARCHIVE_NAMES,
    get_archive_path,
    read_encoded_values,
    read_expected_predictions,
)
from tests.support import invoke_cli

LOCAL_HEADER_SIZE = 30
SAMPLED_MUTATION_COUNT = 2


def read_members(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def read_arrays(members):
    return {name: np.load(io.BytesIO(data)) for name, data in members.items() if ".npy" in name}


def write_archive(path, members, name, array):
    """Write `members` with valid checksums, and with `array` as the member `name`."""
    stream = io.BytesIO()
    np.save(stream, array)
    with ZipFile(path, "w") as archive:
        for member_name, data in (members | {name: stream.getvalue()}).items():
            archive.writestr(member_name, data)


def replace_random_item(array, value, rng):
    changed = array.copy(order="K")
    changed.flat[rng.integers(array.size)] = value
    return changed


def generate_mutations(array, is_count_array, rng):
    """Yield (description, damaged copy of `array`)."""
    for axis, length in enumerate(array.shape):
        for new_length in sorted({0, length // 2, length - 1} - {-1, length}):
            yield f"axis {axis} cut to {new_length}", array.take(range(new_length), axis)
    yield "trailing axis", array[..., None]
    yield "leading axis", array[None]
    if array.ndim > 1:
        yield "flattened", array.ravel()
    if array.shape != array.shape[::-1]:
        yield "shape reversed", array.reshape(array.shape[::-1])
    for dtype in (np.int8, np.int64, np.float16, np.float64, array.dtype.newbyteorder()):
        if array.dtype != dtype:
            with np.errstate(all="ignore"):
                converted = array.astype(dtype)
            yield f"dtype {converted.dtype}", converted
    if array.size:
        if array.dtype.kind == "f":
            values = [np.nan, np.inf, -np.inf]
        else:
            values = [-2, np.iinfo(array.dtype).min] if array.dtype.kind == "i" else []
            # The upper limit is a valid count, but never a valid index or offset.
            values += [] if is_count_array else [np.iinfo(array.dtype).max]
        for value in values:
            yield f"value {value}", replace_random_item(array, value, rng)


def predict_or_reject(path, texts):
    """Return the probabilities, or None after checking the error message."""
    try:
        return Attributor.load(path).predict_proba(texts)
    except UserError as error:
        message = str(error)
    assert message.startswith(f"{path} is not a valid author-id model")
    assert "\n" not in message
    return None


@pytest.mark.parametrize(
    "mutation_count", [SAMPLED_MUTATION_COUNT, pytest.param(None, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("archive_name", ARCHIVE_NAMES)
def test_invalid_array_is_rejected_or_has_no_effect(archive_name, mutation_count, tmp_path):
    source, path = get_archive_path(archive_name), tmp_path / "model.zip"
    texts = read_expected_predictions(archive_name)[0].index
    expected = Attributor.load(source).predict_proba(texts)
    members, rng = read_members(source), np.random.default_rng(0)
    count_names = get_array_names(archive_name, "counts_")
    # Format 1 does not record the length of `seen_ids_`, so any prefix of it is a valid state.
    unsized_names = get_array_names(archive_name, "seen_ids_")
    failures = []
    for name, array in read_arrays(members).items():
        mutations = list(generate_mutations(array, name in count_names, rng))
        if name in unsized_names:
            mutations = [mutation for mutation in mutations if " cut to " not in mutation[0]]
        for index in rng.permutation(len(mutations))[:mutation_count]:
            description, damaged = mutations[index]
            write_archive(path, members, name, damaged)
            actual = predict_or_reject(path, texts)
            if actual is not None and not np.allclose(actual, expected, rtol=0, atol=1e-5):
                failures.append(f"{name}: {description}")
    assert not failures


def get_array_names(archive_name, attribute):
    states = [x["state"] for x in read_encoded_values(archive_name) if x["$"] == "component"]
    return {state[attribute]["file"] for state in states if attribute in state}


def flip_bit(data, bit_index):
    changed = bytearray(data)
    changed[bit_index // 8] ^= 1 << bit_index % 8
    return changed


def get_data_offset(data, member):
    lengths = struct.unpack_from("<HH", data, member.header_offset + LOCAL_HEADER_SIZE - 4)
    return member.header_offset + LOCAL_HEADER_SIZE + sum(lengths)


@pytest.mark.parametrize("archive_name", ["fast", "classic"])
def test_flipped_bit_in_any_member_is_rejected(archive_name, tmp_path):
    source, path = get_archive_path(archive_name), tmp_path / "model.zip"
    # In uncompressed members, the array headers can be located.
    with ZipFile(path, "w") as archive:
        for name, content in read_members(source).items():
            archive.writestr(name, content)
    data, rng = path.read_bytes(), np.random.default_rng(0)
    with ZipFile(path) as archive:
        members = archive.infolist()
    for member in members:
        start = get_data_offset(data, member)
        offsets = [start + rng.integers(128), start + rng.integers(member.file_size)]
        if (shape_offset := data.find(b"'shape': (", start, start + 128)) >= 0:
            offsets.append(shape_offset + len(b"'shape': ("))
        for offset in offsets:
            path.write_bytes(flip_bit(data, 8 * offset + rng.integers(4)))
            with pytest.raises(UserError, match="not a valid author-id model"):
                Attributor.load(path)


def test_flipped_bit_in_compressed_member_is_rejected_or_has_no_effect(tmp_path):
    path, texts = tmp_path / "model.zip", read_expected_predictions("fast")[0].index
    Attributor.load(get_archive_path("fast")).save(path)
    data, expected = path.read_bytes(), Attributor.load(path).predict_proba(texts)
    with ZipFile(path) as archive:
        members = archive.infolist()
    rng, rejected_count = np.random.default_rng(0), 0
    for member in members:
        bit_index = 8 * get_data_offset(data, member) + rng.integers(8 * member.compress_size)
        path.write_bytes(flip_bit(data, bit_index))
        if (actual := predict_or_reject(path, texts)) is None:
            rejected_count += 1
        else:
            np.testing.assert_array_equal(actual, expected)
    assert rejected_count > 0.8 * len(members)


def test_flipped_bit_in_zip_directory_is_rejected_or_has_no_effect(tmp_path):
    source, path = get_archive_path("fast"), tmp_path / "model.zip"
    data, texts = source.read_bytes(), read_expected_predictions("fast")[0].index
    expected = Attributor.load(source).predict_proba(texts)
    start = data.rindex(b"PK\x01\x02")
    # The version, flags, compression method, CRC and sizes of the last member.
    for bit_index in range(8 * (start + 6), 8 * (start + 28)):
        path.write_bytes(flip_bit(data, bit_index))
        if (actual := predict_or_reject(path, texts)) is not None:
            np.testing.assert_array_equal(actual, expected)


def test_predict_command_reports_mismatch_between_components(tmp_path):
    path, members = tmp_path / "model.zip", read_members(get_archive_path("fast"))
    svm = next(x for x in read_encoded_values("fast") if x.get("name") == "linear_svm")
    name = svm["state"]["weights_"]["file"]
    write_archive(path, members, name, read_arrays(members)[name][:-1])
    result = invoke_cli("predict", "--text", "The sea was calm.", "--model", path)
    assert result.exit_code != 0
    assert result.stdout == ""
    assert f"{path} is not a valid author-id model" in result.stderr


@pytest.mark.parametrize("value", [np.nan, -np.nan, np.inf, -np.inf])
def test_check_array_rejects_non_finite_float16(value):
    array = np.array([-65504, -1, 0, 1, 65504], np.float16)
    check_array(array, np.float16, (5,))
    array[2] = value
    with pytest.raises(InvalidStateError, match="finite"):
        check_array(array, np.float16, (5,))
