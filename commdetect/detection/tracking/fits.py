"""Runs the method on the smoothed graph of each window of a series."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import lru_cache

from ...base.errors import OptionError
from ...data.alignment import as_data
from ...data.graph import Graph
from ...data.views import Views
from ...plugin.contracts import Smoother
from ...plugin.guard import blaming, checked_window
from ...results.level import Level
from ...results.result import Result
from .windows import Window, at_time

_BORROWED = "Other windows were used too: to repeat this result, track the whole series."


def fit_each(
    windows: list[Window], smoother: Smoother, memory: float, run: Callable[..., Result]
) -> Iterator[Result]:
    """Yield the result for each window's smoothed graph."""
    layers = [_layers(each.data) if memory and len(windows) > 1 else {} for each in windows]
    latest: Result

    # Every layer asks for the same windows, and a smoother may look one window ahead.
    @lru_cache(maxsize=2)
    def alone(step: int) -> Level | None:
        with at_time(windows[step].time):
            try:
                return run(windows[step].data).best
            except OptionError:  # A small window may have fewer nodes than ranks asks for.
                return None

    def smoothed(name: Hashable) -> Iterator[Graph]:
        steps = [step for step, each in enumerate(layers) if name in each]
        own = [layers[step][name] for step in steps]
        if len(own) == 1:
            return iter(own)
        return _smooth(smoother, own, memory, lambda at: alone(steps[at]), lambda: latest.best)

    by_layer = {name: smoothed(name) for name in set().union(*layers)}
    for window, names in zip(windows, layers, strict=True):
        data, graphs = window.data, {name: next(by_layer[name]) for name in names}
        with at_time(window.time):
            if graphs:
                data = replace(as_data(graphs.get(None, graphs)), notes=(*data.notes, _BORROWED))
            latest = run(data)
        yield latest


def _smooth(
    smoother: Smoother,
    windows: list[Graph],
    memory: float,
    alone: Callable[[int], Level | None],
    previous: Callable[[], Level],
) -> Iterator[Graph]:
    """Yield the smoother's graph for each window, and blame it for any fault."""
    with blaming(smoother):
        graphs = iter(smoother.smooth(windows, memory, alone, previous))
        for window in windows:
            yield checked_window(smoother, next(graphs, None), window)


def _layers(data: Graph | Views) -> dict[Hashable, Graph]:
    """Return what there is to smooth in a window: nothing, if it has tables."""
    if isinstance(data, Graph):
        return {None: data}
    views = () if data.has_features else data.views
    return {view.name: data.layer(view).subset(view.present) for view in views}
