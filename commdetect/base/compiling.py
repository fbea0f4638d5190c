"""Compiles kernels with numba, and caches them on disk where possible."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.registry import CPUDispatcher

from .memory import without_collection
from .progress import shown_as_compiling
from .sources import digest_of_package, digest_of_reach, package_of


class _PackageCache(FunctionCache):
    """A kernel cache that is invalidated by a change to any package that the kernel calls.

    numba's own checks only the kernel's file. This one also ignores its own read and write errors,
    since a cache only saves time. numba has no public API for either, which is why pyproject.toml
    bounds its version.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function)
        del self._cache_file
        self._options = options
        # Read at import: by the first call, an upgrade may have replaced the files.
        digest_of_package(package_of(function))

    @cached_property
    def _digest(self) -> str:
        """Computed at the first call, when the kernel's module has defined all that it calls."""
        return digest_of_reach(self._py_func, repr(self._options))

    @cached_property
    def _cache_file(self) -> IndexDataCacheFile:
        name = f"{self._impl.filename_base}.{self._digest}"
        return IndexDataCacheFile(self.cache_path, name, self._impl.locator.get_source_stamp())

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
            for file in Path(self.cache_path).glob(f"{self._impl.filename_base}.*"):
                if self._digest not in file.name:
                    file.unlink()


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Delay the handling of Ctrl-C until the end of the block."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    arrived: list[Any] = []
    signal.signal(signal.SIGINT, lambda *arguments: arrived.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if arrived:
            handler(*arrived[0])


class _Kernel(CPUDispatcher):
    """Delays Ctrl-C during compilation and the first call, where numba would mishandle it."""

    _has_run = False

    def compile(self, sig: Any) -> Any:
        # LLVM calls back into Python, and ignores what is raised there.
        with _interrupt_deferred(), without_collection(), shown_as_compiling():
            return super().compile(sig)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if self._has_run:
            return super().__call__(*arguments, **named)
        # If the first call that returns several arrays is interrupted, one of them is a null
        # pointer.
        with _interrupt_deferred():
            returned = super().__call__(*arguments, **named)
            self._has_run = True
        return returned


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function with numba, so that threads can run it side by side.

    The machine code is cached on disk, until any file changes in the function's package or in one
    whose functions it calls. Where no folder can be written, or the cache is damaged, it is
    compiled afresh. Division by zero gives inf or NaN, as in numpy.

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
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options
    compiled = cast(Any, njit)(function, **options)
    compiled.__class__ = _Kernel
    with suppress(RuntimeError, OSError):  # numba found no folder that it can write to.
        compiled._cache = _PackageCache(function, options)
    return compiled
