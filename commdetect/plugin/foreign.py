"""Helpers for functions and other libraries' objects that are used in place of components."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Mapping
from functools import partial
from typing import Any

from ..base.errors import OptionError
from .contracts import Component
from .registry import components


def is_foreign(choice: Any) -> bool:
    """Whether this is a function, class or estimator, rather than a :class:`Component`."""
    kind = choice if isinstance(choice, type) else type(choice)
    usable = callable(choice) or any(hasattr(choice, x) for x in ("fit", "fit_predict", "run"))
    return usable and not issubclass(kind, Component)


def imported(kind: str, choice: Any) -> Any:
    """Return what an import path names. Anything else, such as a component's name, is unchanged.

    Call this on what the user has typed, and never on a name from a saved result.
    """
    if not isinstance(choice, str) or "." not in choice or choice in components(kind):
        return choice
    try:
        return pkgutil.resolve_name(choice)
    except Exception as error:
        raise OptionError(
            f"{choice!r} is not a known {kind}, and cannot be imported as a function or class: "
            f"{error}. Write it like networkx.community.louvain_communities, or see `commdetect "
            "plugins`."
        ) from error


def unbound(subject: Any) -> tuple[Any, dict[str, Any]]:
    """Return what a ``functools.partial`` wraps, and the keywords that it binds."""
    return (subject.func, subject.keywords) if isinstance(subject, partial) else (subject, {})


def short_name(subject: Any) -> str:
    inner = unbound(subject)[0]
    return str(getattr(inner, "__name__", type(inner).__name__)).strip("<>")


def parameters(function: Any) -> Mapping[str, inspect.Parameter]:
    """Return the named parameters, without those that a ``functools.partial`` binds."""
    try:
        declared = inspect.signature(function).parameters
    except ValueError:  # Some built-in functions have no signature.
        return {}
    return {
        name: parameter
        for name, parameter in declared.items()
        if name not in unbound(function)[1]
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
