"""Smoothers: how ``track`` combines each window of a series with the others."""

from __future__ import annotations

from typing import TYPE_CHECKING

from commdetect import Smoother, hookimpl

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from commdetect import Graph, Level


class Fading(Smoother):
    """Average the windows with exponential decay, dropping the past of nodes that have moved."""

    name = "fading"

    def smooth(
        self,
        windows: Sequence[Graph],
        memory: float,
        alone: Callable[[int], Level | None],
        previous: Callable[[], Level],
    ) -> Iterator[Graph]:
        from .memory import fading_means

        return fading_means(windows, memory, alone, previous)


@hookimpl
def commdetect_smoothers() -> list[type[Smoother]]:
    return [Fading]
