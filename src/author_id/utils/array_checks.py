"""Vectorised checks for `validate_state` and `validate_input`. Each raises `InvalidStateError`.

Compiled loops do not check bounds, so arrays read from a model archive are validated before use.
"""

from typing import Any

import numpy as np

type Shape = tuple[int | None, ...]


class InvalidStateError(ValueError):
    """A component's fitted state is inconsistent with itself or with its input."""


def check_state(condition: Any, description: str) -> None:
    """Raise unless `condition` is true; `description` states what is expected."""
    if not condition:
        raise InvalidStateError(f"Invalid model state: expected {description}.")


def check_array(
    array: Any,
    dtype: type[np.generic],
    shape: Shape,
    minimum: float = -np.inf,
    maximum: float = np.inf,
) -> None:
    """Check `dtype`, `shape`, and that all values are finite and in [`minimum`, `maximum`].

    `dtype` may be abstract, such as `np.floating`. None in `shape` accepts any length.
    """
    check_state(isinstance(array, np.ndarray), f"an array, got {type(array).__name__}")
    check_state(
        np.issubdtype(array.dtype, dtype) and array.dtype.isnative,
        f"dtype {dtype.__name__}, got {array.dtype}",
    )
    check_state(
        array.ndim == len(shape)
        and all(
            length in (None, actual) for length, actual in zip(shape, array.shape, strict=True)
        ),
        f"shape {shape}, got {array.shape}",
    )
    if array.size and array.dtype == np.float16 and (minimum, maximum) == (-np.inf, np.inf):
        # NumPy emulates float16, so compare bit patterns: these are the extremes of each sign.
        extremes = [array.view(bits).max().view(np.float16) for bits in (np.int16, np.uint16)]
        check_state(np.isfinite(extremes).all(), "finite values")
    elif array.size:
        # min() and max() propagate NaN and allocate no temporary array.
        low, high = array.min(), array.max()
        check_state(
            np.isfinite(low) and np.isfinite(high) and minimum <= low and high <= maximum,
            f"finite values in [{minimum}, {maximum}], got [{low}, {high}]",
        )


def check_floats(array: Any, shape: Shape, minimum: float = -np.inf) -> None:
    """Call `check_array` with float32 or float64, whichever the training input produced."""
    is_double = getattr(array, "dtype", None) == np.float64
    check_array(array, np.float64 if is_double else np.float32, shape, minimum)


def check_indices(array: Any, dtype: type[np.generic], shape: Shape, length: int) -> None:
    """Check that `array` holds valid indices into a sequence of `length` items."""
    check_array(array, dtype, shape, 0, length - 1)


def check_offsets(array: Any, dtype: type[np.generic], count: int | None, length: int) -> None:
    """Check that `array` splits `length` items into `count` consecutive slices."""
    check_array(array, dtype, (None if count is None else count + 1,))
    check_state(
        len(array) and array[0] == 0 and array[-1] == length and (array[1:] >= array[:-1]).all(),
        f"non-decreasing offsets from 0 to {length}",
    )


def check_width(X: Any, column_count: int) -> None:
    """Check that the matrix `X` has `column_count` columns."""
    shape = np.shape(X)
    check_state(shape[1:] == (column_count,), f"{column_count} input columns, got shape {shape}")


def check_estimator_input(estimator: Any, X: Any) -> None:
    """Check the width of `X` against a third-party `estimator`, if that records one."""
    # Estimators may select a DataFrame's columns by name, so its width is not checked.
    is_matrix = len(getattr(X, "shape", ())) == 2 and not hasattr(X, "columns")
    if is_matrix and (column_count := getattr(estimator, "n_features_in_", None)):
        check_width(X, column_count)
