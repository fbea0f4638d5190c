"""Aids for numba kernels: prefetching, atomic counters, and inlined helper functions."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

from commdetect import kernel as kernel


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        held = context.make_array(signature.args[0])(context, builder, arguments[0])
        row = context.cast(builder, arguments[1], signature.args[1], types.intp)
        offset = builder.mul(row, builder.extract_value(held.strides, 0))
        byte, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.gep(builder.bitcast(held.data, byte), [offset])
        declared = ir.FunctionType(ir.VoidType(), [byte, flag, flag, flag])
        call = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=declared)
        builder.call(call, [address, flag(0), flag(3), flag(1)])  # To read, to keep, as data.
        return context.get_dummy_value()

    return types.void(array, index), generate


prefetch: Any = intrinsic(_prefetch)
"""``prefetch(array, index)`` starts loading ``array[index]``. Any index is safe."""


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    held = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(held.data, [arguments[1]])


def _atomic_add(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _element(context, builder, signature, arguments)
        return builder.atomic_rmw("add", address, context.get_constant(array.dtype, 1), "seq_cst")

    return array.dtype(array, types.intp), generate


def _atomic_read(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _element(context, builder, signature, arguments)
        return builder.load_atomic(address, "seq_cst", array.dtype.bitwidth // 8)

    return array.dtype(array, types.intp), generate


atomic_add: Any = intrinsic(_atomic_add)
"""``atomic_add(counters, index)`` adds 1 atomically, and returns the previous value."""
atomic_read: Any = intrinsic(_atomic_read)
"""``atomic_read(counters, index)`` returns a counter.

The caller then sees everything that other threads wrote before they added to it.
"""


def _keep_small(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return types.void(), generate


keep_small: Any = intrinsic(_keep_small)
"""Stops LLVM from unrolling the caller's loops. Short loops then compile and run sooner."""


def step(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorate a kernel's helper, which is then inlined without reference counting.

    The helper must allocate nothing. Called from Python it runs uncompiled, so numba need not
    compile a wrapper for it. ``options`` go to numba.
    """
    fixed = {"error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
    mark = cast(Any, register_jitable)(**fixed, **options)
    return mark if function is None else mark(function)
