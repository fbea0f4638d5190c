"""Digests of data and code that are equal in every process, and differ after any change."""

from __future__ import annotations

import ast
import dis
import hashlib
import pickle
import re
import sys
import uuid
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from importlib import metadata
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from pydantic import BaseModel

from ..execution.tasks import is_importable


class Fingerprinter:
    """Computes digests. It caches each package's, so make a new one if files may have changed."""

    def __init__(self) -> None:
        self._packages: dict[str, tuple[str, set[str]]] = {}
        self._met: set[str] = set()

    def packages_in(self, value: Any) -> set[str]:
        """Return the packages that a value's code uses."""
        self._met = set()
        self.of(value)
        return self._met

    def of(self, value: Any) -> str:
        """Return the digest, or a random one if the value cannot be inspected."""
        try:
            return _Digester(self, []).digest(value)
        except Exception as error:
            message = f"Some runs will not be reused, as their code cannot be compared: {error}"
            warnings.warn(message, stacklevel=2)
            return uuid.uuid4().hex

    def of_package(self, module: str) -> list[tuple[str, str]]:
        """Identify the package of a module, and the packages that it uses."""
        found: dict[str, str] = {}
        waiting = {module.partition(".")[0]}
        while waiting:
            name = waiting.pop()
            if name not in self._packages:
                self._packages[name] = self._inspect(name)
            found[name], imported = self._packages[name]
            waiting |= imported - found.keys()
        self._met = self._met | found.keys()
        return sorted(found.items())

    @cached_property
    def _providers(self) -> Any:
        return metadata.packages_distributions()

    def _inspect(self, name: str) -> tuple[str, set[str]]:
        """Return a package's digest, and for an editable one also the packages that it imports."""
        spec = None
        if name.isidentifier() and name not in (*sys.stdlib_module_names, "__main__"):
            with suppress(ValueError):
                spec = find_spec(name)
        if spec is None:
            return "", set()
        places = [Path(place) for place in spec.submodule_search_locations or [str(spec.origin)]]
        installed = all({"site-packages", "dist-packages"} & set(place.parts) for place in places)
        if installed and name in self._providers:
            return _hashed(repr(sorted(map(_release, self._providers[name]))).encode()), set()
        # A checkout, or an editable install: its code changes while its version does not.
        files = sorted(f for place in places for f in [place, *place.rglob("*.py")] if f.is_file())
        sources = [file.read_bytes() for file in files]
        return _hashed(b"\0".join(sources)), {name for text in sources for name in _imports(text)}


class _Digester(pickle.Pickler):
    """Pickles into a hash, with stable digests for code, sets and strings."""

    def __init__(self, owner: Fingerprinter, inside: list[Any]) -> None:
        self._hash, self._owner, self._inside = hashlib.sha256(), owner, inside
        super().__init__(SimpleNamespace(write=self._hash.update), protocol=4)

    def digest(self, value: Any) -> str:
        self.dump(value)
        return self._hash.hexdigest()

    def persistent_id(self, value: Any) -> bytes | None:
        # pickle memoizes by identity, so equal strings could hash differently.
        if type(value) is str:
            return value.encode(errors="surrogatepass")
        if isinstance(value, set | frozenset):
            return repr(sorted(self._nested(member) for member in value)).encode()
        digest = self._code_digest(value)
        return None if digest is None else digest.encode()

    def _code_digest(self, value: Any) -> str | None:
        """Return what identifies a module, class or function, or None for plain data."""
        if isinstance(value, ModuleType):
            return repr((value.__name__, self._owner.of_package(value.__name__)))
        if (parts := _parts(value)) is not None:
            return self._nested(parts)
        if not isinstance(value, type | FunctionType | CodeType):
            return None
        is_recursive = any(value is outer for outer in self._inside)
        return "recursion" if is_recursive else self._nested(self._definition(value), value)

    def _nested(self, value: Any, *outer: Any) -> str:
        return _Digester(self._owner, [*self._inside, *outer]).digest(value)

    def _definition(self, value: type | FunctionType | CodeType) -> Any:
        if isinstance(value, CodeType):
            imported = _operands(value, "IMPORT_NAME")
            packages = [self._owner.of_package(name) for name in imported]
            return value.co_code, value.co_consts, value.co_names, value.co_varnames, packages
        if isinstance(value, type):
            members = {key: member for key, member in vars(value).items() if _is_own(key, member)}
            return value.__name__, value.__bases__, members
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        used = _operands(value.__code__, "LOAD_GLOBAL")
        read = {key: value.__globals__[key] for key in used if key in value.__globals__}
        return value.__code__, value.__defaults__, value.__kwdefaults__, cells, read


def _parts(value: Any) -> Any:
    """Return what identifies a value that only names or wraps code, or None for any other."""
    parts: Any = None
    if isinstance(value, BaseModel):
        parts = type(value), dict(value), value.__pydantic_private__
    elif isinstance(value, staticmethod | classmethod):
        parts = value.__func__
    elif isinstance(value, property):
        parts = value.fget
    elif isinstance(value, cached_property):
        parts = value.func
    elif callable(value) and _is_found_by_name(value):
        parts = sys.modules[value.__module__], value.__qualname__
    elif (
        callable(value)
        and not isinstance(value, type | FunctionType)
        and hasattr(value, "__wrapped__")
    ):
        parts = type(value), value.__wrapped__  # A numba kernel, say.
    return parts


def _is_found_by_name(value: Any) -> bool:
    """Whether a worker would import this function or class, and so run what is on disk."""
    with suppress(AttributeError, KeyError):
        module = value.__module__
        named = attrgetter(value.__qualname__)(sys.modules[module])
        return named is value and module != "__main__" and is_importable(module)
    return False


def _is_own(name: str, member: Any) -> bool:
    """Whether the author of a class wrote this member, and not Python or pydantic."""
    return isinstance(member, FunctionType) or not name.startswith(("__", "_abc_", "model_"))


def _operands(code: CodeType, operation: str) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == operation)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _operands(constant, operation)


def _imports(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]


def _release(distribution: str) -> list[str]:
    """Return a distribution's version and file hashes, and the versions of what it requires."""
    found = metadata.distribution(distribution)
    facts = [found.version, found.read_text("RECORD") or ""]
    for requirement in (line for line in found.requires or () if "extra ==" not in line):
        with suppress(metadata.PackageNotFoundError):
            facts.append(metadata.version(re.split(r"[^\w.-]", requirement)[0]))
    return facts


def _hashed(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
