"""Digests of the source code that a numba kernel depends on, which are the keys of its cache."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from inspect import isfunction, ismodule
from pathlib import Path
from typing import Any

# Not hashed: numba compiles its own versions of these functions, and caches by its own version.
_BUILT_IN = {"numba", "numpy", *sys.stdlib_module_names}


def package_of(function: Callable[..., Any]) -> str:
    return (function.__module__ or "").partition(".")[0]


@cache
def digest_of_package(name: str) -> bytes:
    """Return a digest of each Python file in a top-level package or module, as first seen."""
    found = getattr(sys.modules.get(name), "__dict__", {})
    files = [file for folder in found.get("__path__", ()) for file in Path(folder).rglob("*.py")]
    digest = sha256()
    for file in sorted(files) or [Path(found.get("__file__") or "")]:
        with suppress(OSError):  # Such as an editor's lock, or a notebook, which has no file.
            digest.update(file.read_bytes())
    return digest.digest()


def digest_of_reach(function: Callable[..., Any], settings: str) -> str:
    """Return a short digest of the settings, and of each package that the function calls into."""
    reached, waiting = {function}, [function]
    while waiting:
        new = set(_callees(waiting.pop())) - reached
        reached |= new
        waiting += new
    packages = sorted(set(map(package_of, reached)))
    return sha256(b"".join(map(digest_of_package, packages)) + settings.encode()).hexdigest()[:16]


def _callees(function: Callable[..., Any]) -> Iterator[Callable[..., Any]]:
    """Yield the functions that ``function`` refers to, directly or as attributes of modules."""
    names, namespaces = function.__code__.co_names, [function.__globals__]
    for namespace in namespaces:  # The list grows as modules are met.
        for value in map(namespace.get, names):
            if not ismodule(value):
                callee = getattr(value, "py_func", value)
                if isfunction(callee) and package_of(callee) not in _BUILT_IN:
                    yield callee
            elif not any(vars(value) is known for known in namespaces):
                namespaces.append(vars(value))
