"""When to stop iterating."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from commdetect import Context

# The loss is a difference of numbers as large as the data's, so smaller changes are rounding.
_ROUNDING = 1e-12
# A loss on its way to zero never slows down relative to itself, so it counts as at least this.
_EXACT_FIT = 1e-5


@dataclass(frozen=True)
class Trace:
    """The loss after each iteration."""

    loss: list[float]
    converged: bool

    @classmethod
    def total(cls, parts: Sequence[Trace]) -> Trace:
        """Add up separate fits, each keeping its last loss once it has stopped."""
        steps = range(max(len(part.loss) for part in parts))
        loss = [sum(part.loss[min(step, len(part.loss) - 1)] for part in parts) for step in steps]
        return cls(loss, all(part.converged for part in parts))


@dataclass(frozen=True)
class Descent:
    """The limits of an iteration."""

    max_iter: int
    tol: float
    context: Context

    def run(self, step: Callable[[], float], baseline: float, task: str) -> Trace:
        """Repeat ``step``, which returns the loss; ``baseline`` is the loss of an empty model.

        A gain counts against the smaller of what is explained and what is left. Against the
        loss alone, every gain on a large sparse graph would look negligible.
        """
        history: list[float] = []
        for iteration in range(self.max_iter):
            self.context.progress(task, iteration, None)
            loss = step()
            gain = history[-1] - loss if history else float("inf")
            if abs(gain) <= _ROUNDING * baseline:
                return Trace(history, True)
            history.append(loss)
            if 0 <= gain <= self.tol * max(min(loss, baseline - loss), _EXACT_FIT * baseline):
                return Trace(history, True)
        return Trace(history, False)
