"""Compile inner loops with Numba, and provide the prefetch instruction that Numba lacks."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core.caching import CompileResultCacheImpl, FunctionCache, InTreeCacheLocator
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from author_id.utils.source_hashes import (
    PACKAGE,
    PACKAGE_DIRECTORY,
    collect_source_hashes,
    compute_digest,
)

instruction: Any = intrinsic

# The arguments of `llvm.prefetch`: for reading, with the highest locality, into the data cache.
_PREFETCH_OPTIONS = (0, 3, 1)


class _Locator(InTreeCacheLocator):
    """Locates machine code by its source alone, so that copies of the package can share it."""

    def __init__(self, function: Any, source_path: str) -> None:
        super().__init__(function, source_path)
        self._cache_path = str(_get_cache_directory(function.__module__))


class _CacheImplementation(CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class _RecoveringCache(FunctionCache):
    """Numba's cache of machine code, in which a damaged file only causes a recompilation."""

    _impl_class = _CacheImplementation

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first loads the whole compiler, which takes 0.3 s. Machine code needs
        # only the symbols of the runtime and of the hash functions.
        rtsys.initialize(target_context)
        import_module("numba.cpython.hashing")
        # Unpickling a damaged file can raise any exception.
        with suppress(Exception):
            return self._load_overload(sig, target_context)
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def jit_compile[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use; it releases the GIL, and its sums may be reordered."""
    decorate: Any = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    dispatcher = decorate(function)
    # Numba compiles in the values of constants, which other code may take from any file.
    if function.__module__.startswith(f"{PACKAGE}.") and _get_cache_directory(function.__module__):
        dispatcher._cache = _RecoveringCache(function)
    return dispatcher


@cache
def _get_cache_directory(module: str) -> Path | None:
    """Return a writable cache directory for `module`, if there is one."""
    # Numba watches only a function's own file, but it also compiles in imported functions and
    # constants. A directory per version of those sources rules out stale machine code.
    name = f"numba-{compute_digest(collect_source_hashes(module))[:16]}"
    for parent in _iter_cache_parents():
        with suppress(OSError):
            (parent / name).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=parent / name).close()
            return parent / name
    return None


def _iter_cache_parents() -> Iterator[Path]:
    if configured_directory := vars(numba.config)["CACHE_DIR"]:
        yield Path(configured_directory)
    yield PACKAGE_DIRECTORY / "__pycache__"
    from platformdirs import user_cache_path

    yield user_cache_path("author-id")


@instruction
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Hint the CPU to load the value at a flat `index`, which may be out of range."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = emit_address(context, builder, array, arguments, ir.IntType(8))
        operands = [address, *map(ir.IntType(32), _PREFETCH_OPTIONS)]
        function_type = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", (), function_type), operands)

    return numba.void(array, numba.intp), generate_code


def emit_address(
    context: Any, builder: Any, array_type: Any, array_and_index: Any, element_type: Any
) -> Any:
    """Emit LLVM code for a pointer to `element_type` at a flat index of an array."""
    array, index = array_and_index
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), element_type.as_pointer())
