"""Compiles kernels, and keeps them on disk wherever that works."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, cast

from numba import njit
from numba.core.caching import FunctionCache

from .memory import without_collection


class _OptionalCache(FunctionCache):
    """A cache only saves time, so no fault in it may stop a run."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # Saving reads the index too, which may still be damaged.
            super().save_overload(sig, data)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function with numba, so that threads can run it side by side.

    The machine code is cached on disk. Where no folder can be written, or the cache is damaged,
    it is compiled afresh. Division by zero gives inf or NaN, as in numpy.

    Parameters
    ----------
    function
        The function, when this is used as a bare decorator.
    **options
        Further options of ``numba.njit``, such as ``fastmath``.

    Returns
    -------
    callable
        The compiled function, or without ``function`` a decorator.
    """
    if function is None:
        return partial(kernel, **options)
    defaults = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = cast(Any, njit)(function, **defaults | options)
    compiled.compile = without_collection()(compiled.compile)
    with suppress(RuntimeError, OSError):  # numba found no folder that it can write to.
        compiled._cache = _OptionalCache(function)
    return compiled
