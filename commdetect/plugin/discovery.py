"""Asks one plugin for its components, and says what is wrong with a faulty one."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator
from typing import Any

import pluggy

from ..base.errors import PluginError, suggest
from . import hookspecs
from .contracts import KINDS, Algorithm, Component

HOOKS = {f"{hookspecs.PROJECT}_{kind}s": bases for kind, bases in KINDS.items()}
BASES = tuple(base for bases in KINDS.values() for base in bases)
RUN_OPTIONS = ("ranks", "seed", "weight", "layer", "n_jobs", "start", "progress")
"""The parameters of :func:`detect` itself, besides the graph and the names of components."""
_RESERVED = {*RUN_OPTIONS, "graph", "method", "scheduler", "initializer", "factorizer", "assigner"}


def announced(plugin: object) -> list[type[Component]]:
    """Return the classes that a plugin's hooks announce."""
    manager = pluggy.PluginManager(hookspecs.PROJECT)
    manager.add_hookspecs(hookspecs)
    manager.register(plugin)
    marked = {caller.name for caller in manager.get_hookcallers(plugin) or []}
    if unknown := marked - HOOKS.keys():
        typed = min(unknown)
        raise PluginError(f"Unknown hook {typed!r}. {suggest(typed, HOOKS)}")
    for hook in HOOKS:
        if hook not in marked and inspect.isroutine(getattr(plugin, hook, None)):
            raise PluginError(f"{hook} is never called. Mark it with @commdetect.hookimpl.")
    classes = [component for hook in HOOKS for component in _call(manager, hook)]
    if not classes:
        raise PluginError(f"It announces no component. Mark one of {', '.join(HOOKS)} @hookimpl.")
    return classes


def _call(manager: pluggy.PluginManager, hook: str) -> Iterator[type[Component]]:
    for returned in getattr(manager.hook, hook)():
        if not isinstance(returned, Iterable) or isinstance(returned, str | Component):
            raise PluginError(f"{hook} returned {returned!r}. Return a list of classes.")
        yield from (check_class(component, HOOKS[hook]) for component in returned)


def check_class(component: Any, bases: tuple[type[Component], ...] = BASES) -> type[Component]:
    """Return ``component`` if it is a complete, named subclass of one of ``bases``."""
    if not (isinstance(component, type) and issubclass(component, bases)):
        expected = " or ".join(base.__name__ for base in bases)
        raise PluginError(f"{component!r} must be a class derived from commdetect's {expected}.")
    name = getattr(component, "name", None)
    if not isinstance(name, str) or not name or ":" in name:
        raise PluginError(
            f'{component.__name__} needs a name, without a colon or an annotation: name = "mine".'
        )
    if inspect.isabstract(component):
        missing = ", ".join(sorted(component.__abstractmethods__))
        raise PluginError(f"{component.__name__} must implement {missing}().")
    reserved = _RESERVED.intersection(component.model_fields)
    if reserved and issubclass(component, Algorithm):
        raise PluginError(
            f"{component.__name__} declares the option {min(reserved)!r}, which detect keeps for "
            "itself. Rename it; ranks, randomness and threads arrive in the context."
        )
    return component
