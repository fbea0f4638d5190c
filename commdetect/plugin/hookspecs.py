"""The hooks through which plugins announce their components.

Every hook is called once, during discovery, so keep it cheap and import numerical
libraries inside methods. Users select a class by its ``name``; its fields are their options.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from .contracts import (
        Assessor,
        Assigner,
        Dataset,
        Evaluator,
        Expander,
        Factorizer,
        Initializer,
        Method,
        Preset,
        Smoother,
    )

PROJECT = "commdetect"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)
"""Marks a plugin's function that announces components, such as ``commdetect_methods``."""


@hookspec
def commdetect_initializers() -> Iterable[type[Initializer]]:
    """Return classes that turn a graph and optional ranks into starting factors."""
    raise NotImplementedError


@hookspec
def commdetect_factorizers() -> Iterable[type[Factorizer]]:
    """Return classes that fit factors for each level. Each is usable as a method too."""
    raise NotImplementedError


@hookspec
def commdetect_assigners() -> Iterable[type[Assigner]]:
    """Return classes that decide which nodes are in which communities."""
    raise NotImplementedError


@hookspec
def commdetect_smoothers() -> Iterable[type[Smoother]]:
    """Return classes that combine each time window's graph with those of the other windows."""
    raise NotImplementedError


@hookspec
def commdetect_assessors() -> Iterable[type[Assessor]]:
    """Return classes that estimate the uncertainty of a level's nodes and communities."""
    raise NotImplementedError


@hookspec
def commdetect_expanders() -> Iterable[type[Expander]]:
    """Return classes that find the community around some nodes."""
    raise NotImplementedError


@hookspec
def commdetect_evaluators() -> Iterable[type[Evaluator]]:
    """Return classes that score a level against its graph or a truth."""
    raise NotImplementedError


@hookspec
def commdetect_methods() -> Iterable[type[Method | Preset]]:
    """Return what ``method=`` can name: whole algorithms, and presets of the three stages."""
    raise NotImplementedError


@hookspec
def commdetect_datasets() -> Iterable[type[Dataset]]:
    """Return classes that load or generate a graph or views, with its truth."""
    raise NotImplementedError
