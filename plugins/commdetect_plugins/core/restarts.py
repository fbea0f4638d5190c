"""The option of restarts, for factorizers whose loss has local minima."""

from pydantic import Field

from commdetect import Factorizer


class RestartedFactorizer(Factorizer):
    """A factorizer that can be fitted from several starts."""

    restarts: int = Field(default=1, ge=1)
    """The number of fits, each from a new start. The one with the lowest loss is kept."""

    def n_starts(self) -> int:
        return self.restarts
