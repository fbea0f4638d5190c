"""Fields of a frozen dataclass that are computed when they are first read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any


class Deferring:
    """A mixin that computes some fields on first access.

    Such a field must have no class-level default, which would be found before ``__getattr__``.
    """

    def _defer(self, names: tuple[str, ...], compute: Callable[[], Mapping[str, Any]]) -> None:
        """Unset these fields. The first read of any of them calls ``compute`` for all values."""
        for name in names:
            del self.__dict__[name]
        self.__dict__["_deferred"] = names, compute

    def _complete(self) -> None:
        if (deferred := self.__dict__.get("_deferred")) is not None:
            self.__dict__.update(deferred[1]())
            self.__dict__.pop("_deferred", None)

    def __getstate__(self) -> dict[str, Any]:
        self._complete()
        return self.__dict__

    if not TYPE_CHECKING:  # Otherwise mypy would accept any misspelt attribute.

        def __getattr__(self, name: str) -> Any:
            if name in self.__dict__.get("_deferred", [()])[0]:
                self._complete()
            return object.__getattribute__(self, name)
