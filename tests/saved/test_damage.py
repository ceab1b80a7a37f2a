"""A damaged archive gives a one-line error or unchanged probabilities, never another result."""

import io
import json
import struct
from zipfile import ZipFile

import numpy as np
import pytest

from author_id import Attributor
from author_id.errors import UserError
from author_id.utils.array_checks import InvalidStateError, check_array
from tests.saved.releases import (
    DIRECTORY,
    REQUIRED_MODULES,
    get_archive_path,
    list_models,
    read_encoded_values,
    read_expected_results,
)
from tests.support import invoke_cli

LOCAL_HEADER_SIZE = 30
SAMPLED_MUTATION_COUNT = 2
SMALL_MODEL, FAST_MODEL = "format_1/blended", "format_1/fast"


def read_texts(archive_name):
    return read_expected_results(archive_name)["text"]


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


def iter_array_roles(value, role=()):
    """Yield each array's file and its role: the component and the attribute that store it."""
    match value:
        case {"$": "array", "file": name}:
            yield name, role
        case {"$": "component", "name": component, "state": state}:
            for attribute, item in state.items():
                yield from iter_array_roles(item, (component, attribute))
        case {"$": "csr" | "csc", "parts": parts}:
            for index, part in enumerate(parts):
                yield from iter_array_roles(part, (*role, index))
        case dict() | list():
            for item in value.values() if isinstance(value, dict) else value:
                yield from iter_array_roles(item, role)


def select_arrays():
    """Return, for each archive, the attribute of each array whose role and type are new.

    Further arrays of the same role, type and dimension count pass through the same checks.
    """
    selected, visited = {}, set()
    # Archives that need no extra come first, since they are never skipped; small ones load faster.
    archives = sorted(list_models("format_1"), key=lambda name: len(read_encoded_values(name)))
    for archive in sorted(archives, key=REQUIRED_MODULES.__contains__):
        members = read_members(DIRECTORY / f"{archive}.zip")
        arrays = read_arrays(members)
        for name, role in iter_array_roles(json.loads(members["model.json"])):
            if (key := (role, arrays[name].dtype, arrays[name].ndim)) not in visited:
                visited.add(key)
                selected.setdefault(archive, {})[name] = role[1]
    return selected


SELECTED_ARRAYS = select_arrays()


@pytest.mark.parametrize(
    "mutation_count", [SAMPLED_MUTATION_COUNT, pytest.param(None, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("archive_name", SELECTED_ARRAYS)
def test_invalid_array_is_rejected_or_has_no_effect(archive_name, mutation_count, tmp_path):
    source, path = get_archive_path(archive_name), tmp_path / "model.zip"
    texts = read_texts(archive_name)
    expected = Attributor.load(source).predict_proba(texts)
    members, rng = read_members(source), np.random.default_rng(0)
    arrays, failures = read_arrays(members), []
    for name, attribute in SELECTED_ARRAYS[archive_name].items():
        mutations = list(generate_mutations(arrays[name], attribute == "counts_", rng))
        # Format 1 does not record the length of `seen_ids_`, so any prefix of it is a valid state.
        if attribute == "seen_ids_":
            mutations = [mutation for mutation in mutations if " cut to " not in mutation[0]]
        for index in rng.permutation(len(mutations))[:mutation_count]:
            description, damaged = mutations[index]
            write_archive(path, members, name, damaged)
            actual = predict_or_reject(path, texts)
            if actual is not None and not np.allclose(actual, expected, rtol=0, atol=1e-5):
                failures.append(f"{name}: {description}")
    assert not failures


def flip_bit(data, bit_index):
    changed = bytearray(data)
    changed[bit_index // 8] ^= 1 << bit_index % 8
    return changed


def get_data_offset(data, member):
    lengths = struct.unpack_from("<HH", data, member.header_offset + LOCAL_HEADER_SIZE - 4)
    return member.header_offset + LOCAL_HEADER_SIZE + sum(lengths)


@pytest.mark.parametrize("archive_name", [SMALL_MODEL, "format_1/classic"])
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
    path, texts = tmp_path / "model.zip", read_texts(SMALL_MODEL)
    Attributor.load(get_archive_path(SMALL_MODEL)).save(path)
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
    source, path = get_archive_path(SMALL_MODEL), tmp_path / "model.zip"
    data, texts = source.read_bytes(), read_texts(SMALL_MODEL)
    expected = Attributor.load(source).predict_proba(texts)
    start = data.rindex(b"PK\x01\x02")
    # The version, flags, compression method, CRC and sizes of the last member.
    for bit_index in range(8 * (start + 6), 8 * (start + 28)):
        path.write_bytes(flip_bit(data, bit_index))
        if (actual := predict_or_reject(path, texts)) is not None:
            np.testing.assert_array_equal(actual, expected)


def test_predict_command_reports_mismatch_between_components(tmp_path):
    path, members = tmp_path / "model.zip", read_members(get_archive_path(FAST_MODEL))
    svm = next(x for x in read_encoded_values(FAST_MODEL) if x.get("name") == "linear_svm")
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
