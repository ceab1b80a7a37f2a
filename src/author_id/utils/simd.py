"""A Numba type for `LANES` float32 values in a SIMD register.

Numba vectorises a loop over labels only if it is long, and then accumulates in memory. With this
type, an operation costs the same for 3 labels as for 16. `+`, `-`, `*` and `/` are lane-wise.
"""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba.core.cgutils import alloca_once, get_or_insert_function
from numba.extending import models, overload, register_model

from author_id.utils.jit import emit_address, instruction

LANES = 16

_INT, _FLOAT = ir.IntType(32), ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, LANES)


class _Lanes(numba.types.Type):
    pass


_lanes = _Lanes("lanes")
register_model(_Lanes)(
    lambda manager, value_type: models.PrimitiveModel(manager, value_type, _VECTOR)
)


@instruction
def broadcast_value(_: Any, value: Any) -> Any:
    """Return `value` in every lane."""
    return _lanes(numba.float32), lambda _, builder, __, values: _emit_broadcast(builder, *values)


@instruction
def load_lanes(_: Any, array: Any, start: Any, count: Any) -> Any:
    """Load up to `count` values from the flat index `start`; the remaining lanes are 0."""

    def generate_code(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = emit_address(context, builder, array, values[:2], _VECTOR)
        size = context.make_array(array)(context, builder, values[0]).nitems
        result_pointer, mask = alloca_once(builder, _VECTOR), _emit_prefix_mask(builder, values[2])
        is_in_bounds = _emit_is_full(builder, builder.sub(size, values[1]))
        with builder.if_else(is_in_bounds) as (in_bounds, at_end):
            with in_bounds:
                builder.store(builder.load(address, align=4), result_pointer)
            with at_end:
                options = _INT(4), mask, _VECTOR(None)
                builder.store(
                    _emit_intrinsic_call(builder, "masked.load", _VECTOR, address, *options),
                    result_pointer,
                )
        return builder.select(mask, builder.load(result_pointer), _VECTOR(None))

    return _lanes(_validate_array_type(array), numba.intp, numba.intp), generate_code


@instruction
def store_lanes(_: Any, array: Any, start: Any, count: Any, lanes: Any) -> Any:
    """Write up to `count` of `lanes` from the flat index `start`."""

    def generate_code(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = emit_address(context, builder, array, values[:2], _VECTOR)
        with builder.if_else(_emit_is_full(builder, values[2])) as (full_store, masked_store):
            with full_store:
                builder.store(values[3], address, align=4)
            with masked_store:
                options = _INT(4), _emit_prefix_mask(builder, values[2])
                _emit_intrinsic_call(
                    builder, "masked.store", ir.VoidType(), values[3], address, *options
                )

    return numba.void(_validate_array_type(array), numba.intp, numba.intp, _lanes), generate_code


@instruction
def sum_lanes(_: Any, lanes: Any) -> Any:
    """Return the sum of all lanes."""

    def generate_code(_: Any, builder: Any, __: Any, values: Any) -> Any:
        total = _emit_intrinsic_call(builder, "vector.reduce.fadd", _FLOAT, _FLOAT(0), *values)
        total.fastmath.add("reassoc")
        return total

    return numba.float32(_lanes), generate_code


def _overload_operator(operation: Any, name: str) -> None:
    @instruction
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _lanes(left, right), lambda _, builder, __, values: getattr(builder, name)(*values)

    @overload(operation)
    def select_implementation(left: Any, right: Any) -> Any:
        def apply_to_lanes(left: Any, right: Any) -> Any:
            return apply(left, right)

        return apply_to_lanes if left == right == _lanes else None


_overload_operator(operator.add, "fadd")
_overload_operator(operator.iadd, "fadd")
_overload_operator(operator.sub, "fsub")
_overload_operator(operator.mul, "fmul")
_overload_operator(operator.truediv, "fdiv")


def _validate_array_type(array: Any) -> Any:
    if array.dtype != numba.float32 or array.layout != "C":
        raise numba.TypingError("SIMD lanes require a float32 array in C order.")
    return array


def _emit_broadcast(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INT(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, LANES)(None))


def _emit_is_full(builder: Any, count: Any) -> Any:
    """Emit `count >= LANES`; full vectors skip masking, which is slow on some processors."""
    return builder.icmp_signed(">=", count, count.type(LANES))


def _emit_prefix_mask(builder: Any, count: Any) -> Any:
    """Emit a mask that selects the first `count` lanes."""
    lane_indices = ir.VectorType(_INT, LANES)(list(range(LANES)))
    return builder.icmp_signed(
        "<", lane_indices, _emit_broadcast(builder, builder.trunc(count, _INT))
    )


def _emit_intrinsic_call(builder: Any, name: str, return_type: Any, *values: Any) -> Any:
    value_type = ir.FunctionType(return_type, [value.type for value in values])
    function = get_or_insert_function(builder.module, value_type, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values)
