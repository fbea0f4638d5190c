"""The partitions from which the default method starts on a graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from commdetect import Context, Factors, Graph, Verdict, Weighting, effective_count, serial_blas

from ...core.arrays import Floats, Ints
from ...core.evidence import BlockModelEvidence, fitted_resolution
from ...core.grouping import compact
from ...core.leiden import Search
from ...core.quotient import QuotientGraph
from ...core.ranked import best_with_ranks, with_ranks
from ...core.steering import steered_levels
from ...core.weighting import reweighted, usual_weighting
from ..weights import follow_the_edges, has_sizes
from .bottlenecks import cut_at_bottlenecks
from .chance import is_clear, tested
from .consensus import consensus, without_arbitrary_cuts, without_idle_cuts
from .faint import faint_communities
from .levels import other_layers
from .scale import scores, scores_of_items, scores_of_network
from .survey import ResolutionFit, neutral_index, resolutions, survey_of

# Another weighting replaces the usual one only if its best score is this many times as high.
_MIN_SCORE_RATIO = 2

Scorer = Callable[[QuotientGraph, Sequence[ResolutionFit]], Floats]


@dataclass(frozen=True)
class Scales:
    """The communities found at each resolution (the *survey*), with a score for each."""

    graph: QuotientGraph
    fits: list[ResolutionFit]
    scores: Floats
    verdict: Verdict | None = None
    weighting: Weighting = "raw"
    faint: Ints | None = None
    """Communities from the spectrum, where they explain the edges better than the survey's."""

    @classmethod
    def of(
        cls, graph: Graph, context: Context, score: Scorer, weighting: Weighting = "raw"
    ) -> Scales:
        """Survey the graph under this ``weighting``, and score each resolution."""
        network = QuotientGraph.of(reweighted(graph, weighting), context)
        fits = survey_of(network, resolutions(network))
        found = score(network, fits)
        return cls(network, fits, found, None if found.max() > 1e-40 else "no structure", weighting)

    @property
    def resolution(self) -> float:
        """The geometric middle of the range of resolutions that give the best communities.

        The middle is the most likely to give them again after the graph changes.
        """
        best = self.fits[-1 if self.verdict == "no structure" else self.scores.argmax()]
        alike = [x.resolution for x in self.fits if abs(x.pairs - best.pairs) <= 0.01 * best.pairs]
        # A survey ends where components become whole, which they stay at any lower resolution.
        lowest = alike[-1] / (4 if alike[-1] == self.fits[-1].resolution else 1)
        return float(np.sqrt(alike[0] * lowest))

    @property
    def has_evidence(self) -> bool:
        """Whether the best communities gain more log-likelihood than their description length."""
        return bool(self.fits[self.scores.argmax()].fit.evidence.mean() > 0)

    def noted_in(self, start: Factors) -> Factors:
        """Return ``start`` with the chosen resolution, and the table of scores if they chose it."""
        if self.faint is not None:
            return replace(start, resolution=fitted_resolution(self.graph.contracted(self.faint)))
        counts = [effective_count(each.sample[0]) for each in self.fits]
        table = np.column_stack([[each.resolution for each in self.fits], counts, self.scores])
        is_chosen = self.verdict != "no structure" and not self.graph.context.constraints
        return replace(start, resolution=self.resolution, scales=table if is_chosen else None)

    def judged(self, verdict: Verdict) -> Scales:
        """Set the verdict from another test, unless there is one already."""
        return replace(self, verdict=self.verdict or verdict)

    def tested(self) -> Scales:
        """Add the verdict of a test against chance, unless the user has given ranks."""
        if self.graph.context.ranks or self.verdict:
            return self
        if is_clear(self.graph, self.fits):
            return replace(self, verdict="structure")
        if (faint := faint_communities(self.graph)) is not None:
            surveyed = self.fits[self.scores.argmax()].fit.evidence.mean()
            if BlockModelEvidence(self.graph)(faint).evidence[0] > surveyed:
                return replace(self, verdict="structure", faint=faint)
        verdict, passed = tested(self.graph, self.fits)
        return replace(self, verdict=verdict, scores=self.scores * passed)


@serial_blas()
def initialize(
    graph: Graph, context: Context, resolution: float | None, weighting: Weighting | None = None
) -> Factors:
    """Return the initial partition. Without a ``weighting``, one is chosen from the data."""
    if not graph.attraction.nnz:
        network, ranks = QuotientGraph.of(graph, context), context.ranks
        if ranks:
            return Factors.from_labels(*with_ranks(network, ranks, context.rng), best=0)
        return start_from(network, network.singletons())
    usual = weighting or usual_weighting(graph)
    if resolution and not context.ranks:
        network = QuotientGraph.of(reweighted(graph, usual), context)
        return replace(_at_resolution(network, resolution), weighting=usual)
    score = scores_of_items if graph.is_questionnaire else scores_of_network
    scales = Scales.of(graph, context, score, usual).tested()
    if not (weighting or graph.is_questionnaire) and has_sizes(graph):
        scales = _clearest(graph, scales, context)
    return replace(from_scales(scales), weighting=scales.weighting)


def from_scales(scales: Scales) -> Factors:
    """Return the initial partition from a scored survey, with the user's ranks if there are any."""
    graph, context, verdict = scales.graph, scales.graph.context, scales.verdict
    if context.ranks:
        starts = [each.labels for each in scales.fits]
        if not is_clear(graph, scales.fits):
            faint = faint_communities(graph, context.ranks[0])
            starts += [] if faint is None else [faint[None]]
        levels = best_with_ranks(graph, starts, context.ranks, context.rng)
        resolution = fitted_resolution(graph.contracted(levels[0]))
        return replace(Factors.from_labels(*levels, best=0), resolution=resolution, searched=True)
    labels = recommended(scales)
    if verdict == "no structure" and labels.max() > graph.components().max():
        verdict = "structure"
    return scales.noted_in(start_from(graph, labels, verdict))


def recommended(scales: Scales) -> Ints:
    """Return the recommended labels, split at their bottlenecks.

    They come from the spectrum if that fits better, from the connected components if there is no
    structure, and otherwise from a consensus of the searches at the best resolution.
    """
    graph, rng, best = scales.graph, scales.graph.context.rng, scales.fits[scales.scores.argmax()]
    graph.context.progress("Choosing the communities", 0, None)
    if scales.faint is not None:
        return cut_at_bottlenecks(graph, scales.faint, rng)
    if scales.verdict == "no structure":
        return cut_at_bottlenecks(graph, graph.components(), rng)
    labels = consensus(graph, best.searches, best.resolution, rng)
    labels = without_arbitrary_cuts(labels, best.searches[1:])
    # A resolution that suits small communities shatters large sparse ones.
    for coarser in scales.fits[neutral_index(graph, scales.fits) : scales.scores.argmax() : -2]:
        labels = without_idle_cuts(graph, labels, coarser.labels[0])
    return cut_at_bottlenecks(graph, labels, rng)


def start_from(graph: QuotientGraph, labels: Ints, verdict: Verdict | None = None) -> Factors:
    """Wrap the recommended labels as a start.

    Any size limits and known labels are applied now. Without them, and if the graph has structure,
    the other levels are computed on first use.
    """
    context = graph.context
    levels = steered_levels(graph, labels, context) if context.constraints else [labels]
    start = replace(Factors.from_labels(*levels, best=0), verdict=verdict, searched=True)
    if context.constraints or verdict == "no structure":
        return replace(start, pinned=True)
    return replace(start, other_layers=partial(other_layers, graph, labels, *context.rng.spawn(1)))


def _at_resolution(graph: QuotientGraph, resolution: float) -> Factors:
    """Lower the resolution step by step to the user's, and return the communities there.

    They are pinned, since fitting the Poisson model would empty the small ones.
    """
    ladder = [*(higher for higher in resolutions(graph) if higher > resolution), resolution]
    compact(labels := survey_of(graph, ladder)[-1].searches[0])
    labels = Search(resolution, graph.context.rng).leiden(graph, labels)
    return replace(start_from(graph, labels), resolution=resolution, pinned=True)


def _clearest(graph: Graph, usual: Scales, context: Context) -> Scales:
    """Try other weightings if the ``usual`` one finds nothing or disagrees with the topology.

    The alternatives ignore the weights, or cap them instead of taking logs. One is used if it finds
    structure where the usual one found none, or has a much higher score.
    """
    has_failed = usual.verdict == "no structure"
    plain = QuotientGraph.of(reweighted(graph, "ignored"), context)
    if not has_failed and follow_the_edges(usual.graph, plain):
        return usual
    others: list[Weighting] = (
        ["ignored", "capped"] if usual.weighting == "tempered" else ["ignored"]
    )
    for weighting in others:
        other = Scales.of(graph, context, scores_of_network, weighting)
        # A few heavy edges can pass the test against chance, so require positive evidence too.
        if weighting == "capped" and not other.has_evidence:
            continue
        first, second = (scores(x.graph, x.fits)[x.scores.argmax()] for x in (usual, other))
        if has_failed or second > _MIN_SCORE_RATIO * first:
            other = other.tested()
            # This is a second test, so "undecided" is accepted only if the first said so too.
            if other.verdict in ("structure", usual.verdict) and other.verdict != "no structure":
                return other
    return usual
