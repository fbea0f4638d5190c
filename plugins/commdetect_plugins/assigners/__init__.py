"""Rules that turn membership strengths into communities."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from commdetect import Assigner, hookimpl

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from commdetect import Context, Graph


class Argmax(Assigner):
    """Put each node in its strongest community only."""

    name = "argmax"
    needs_graph = False

    def assign(self, scores: csr_array, graph: Graph, context: Context) -> csr_array:
        from commdetect import indicator, strongest

        return indicator(strongest(scores), scores.shape[1])


class Chain(Assigner):
    """Add a node's communities, strongest first, while each is close to the previous one."""

    name = "chain"
    needs_graph = False

    ratio: float = Field(default=0.6, gt=0, le=1)
    """The fraction of the previous membership that the next one must reach."""

    def assign(self, scores: csr_array, graph: Graph, context: Context) -> csr_array:
        from .rules import chain

        return chain(scores, self.ratio)


class Significance(Assigner):
    """Add a node to further communities only if its edges into them pass a binomial test."""

    name = "significance"

    alpha: float = Field(default=0.05, gt=0, lt=1)
    """The significance level: the chance of adding a node to a community by mistake."""

    def assign(self, scores: csr_array, graph: Graph, context: Context) -> csr_array:
        from .rules import significant

        return significant(scores, graph, self.alpha)


class Support(Assigner):
    """Put each node in every community where its factor is not zero. For sparse factorizers."""

    name = "support"
    needs_graph = False
    reads_factor = True

    def assign(self, scores: csr_array, graph: Graph, context: Context) -> csr_array:
        return scores


@hookimpl
def commdetect_assigners() -> list[type[Assigner]]:
    return [Argmax, Chain, Significance, Support]
