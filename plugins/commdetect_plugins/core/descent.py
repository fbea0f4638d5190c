"""When to stop iterating."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from commdetect import Context

# Changes below this share of the baseline loss are rounding error.
_ROUNDING = 1e-12
# A floor on the loss in the relative tolerance, which a loss that tends to 0 would never meet.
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
    """The stopping rule of an iterative solver."""

    max_iter: int
    tol: float
    context: Context

    def run(self, step: Callable[[], float], baseline: float, task: str) -> Trace:
        """Repeat ``step``, which returns the loss; ``baseline`` is the loss of an empty model.

        The tolerance is relative to the smaller of the loss and ``baseline - loss``. Relative to
        the loss alone, every gain on a large sparse graph would look negligible.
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
