"""Scores of a level: against known communities, and against the graph alone."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from commdetect import Evaluator, hookimpl

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from commdetect import Graph, Level, Truth


class _AgainstTruth(Evaluator):
    needs_truth = True
    needs_graph = False

    @classmethod
    def by_default(cls, graph: Graph, truth: Truth | None) -> bool:
        return True


class _AgainstPartition(_AgainstTruth):
    @classmethod
    def by_default(cls, graph: Graph, truth: Truth | None) -> bool:
        return truth is not None and truth.is_partition


class _AgainstGraph(Evaluator):
    @classmethod
    def by_default(cls, graph: Graph, truth: Truth | None) -> bool:
        return graph.n_edges > 0


class Nmi(_AgainstPartition):
    """Normalized mutual information of the partition and the truth."""

    name = "nmi"

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from sklearn.metrics import normalized_mutual_info_score

        from .partitions import paired_labels

        return normalized_mutual_info_score(*paired_labels(level, truth))


class Ami(_AgainstPartition):
    """Mutual information of the partition and the truth, adjusted for chance."""

    name = "ami"

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .partitions import adjusted_mutual_information, paired_labels

        return adjusted_mutual_information(*paired_labels(level, truth))


class Ari(_AgainstPartition):
    """Adjusted Rand index: agreement of the partition and the truth on pairs of nodes."""

    name = "ari"

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from sklearn.metrics import adjusted_rand_score

        from .partitions import paired_labels

        return adjusted_rand_score(*paired_labels(level, truth))


class Onmi(_AgainstTruth):
    """Overlapping NMI of McDaid, Greene and Hurley, normalized by the larger entropy."""

    name = "onmi"

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .covers import overlapping_nmi, paired_covers

        return overlapping_nmi(*paired_covers(level, truth))


class Omega(_AgainstTruth):
    """Omega index: the adjusted Rand index, extended to overlapping communities."""

    name = "omega"

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .covers import paired_covers
        from .omega import omega_index

        return omega_index(*paired_covers(level, truth))


class F1(_AgainstTruth):
    """Mean F1 of each community with its best match, averaged over both directions."""

    name = "f1"

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .covers import best_match_f1, paired_covers

        return best_match_f1(*paired_covers(level, truth))


class Rmi(Evaluator):
    """Reduced mutual information (Jerdee, Kirkley and Newman), normalized by the truth's own."""

    name = "rmi"
    needs_truth = True
    needs_graph = False

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .partitions import paired_labels
        from .reduced import reduced_mutual_information

        return reduced_mutual_information(*paired_labels(level, truth))


class ElementCentric(Evaluator):
    """Element-centric similarity of Gates and others, for partitions and for overlaps."""

    name = "element_centric"
    needs_truth = True
    needs_graph = False

    alpha: float = Field(default=0.9, gt=0, lt=1)
    """The probability that the random walk continues at each step. It matters only with overlap."""

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .covers import paired_covers
        from .elements import element_centric

        return element_centric(*paired_covers(level, truth), self.alpha)


class Mrsa(_AgainstTruth):
    """Mean-removed spectral angle between the factor's columns and the truth's, from 0 to 100."""

    name = "mrsa"
    higher_is_better = False

    @classmethod
    def by_default(cls, graph: Graph, truth: Truth | None) -> bool:
        if truth is None or truth.modelled or not truth.graded:
            return False
        # It needs memory for each pair of columns, and a level can have as many columns as nodes.
        return graph.n_nodes * truth.factor.shape[1] <= 10**8

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .factors import mrsa

        assert truth is not None
        return mrsa(level.factor[truth.labelled], truth.factor[truth.labelled])


class Modularity(_AgainstGraph):
    """Modularity of the partition. Negative edges count against the community that holds them."""

    name = "modularity"

    resolution: float = Field(default=1.0, gt=0)
    """The weight of the null model. Higher values favour smaller communities."""

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from commdetect import indicator

        from .structure import modularity

        return modularity(graph, indicator(level.primary), self.resolution)


class OverlappingModularity(Modularity):
    """Modularity with each node split evenly over its communities (the EQ of Shen and others)."""

    name = "overlapping_modularity"

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from commdetect import shares

        from .structure import modularity

        return modularity(graph, shares(level.found_cover), self.resolution)


class BipartiteModularity(Modularity):
    """Barber's modularity of the partition of a two-mode graph."""

    name = "bipartite_modularity"
    needs_sides = True

    @classmethod
    def by_default(cls, graph: Graph, truth: Truth | None) -> bool:
        return graph.n_edges > 0 and graph.sides is not None

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from commdetect import indicator

        from .structure import modularity

        return modularity(graph, indicator(level.primary), self.resolution, graph.sides)


class Conductance(_AgainstGraph):
    """Mean share of a community's edge weight that leaves it."""

    name = "conductance"
    higher_is_better = False

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .structure import conductance

        return conductance(graph, level.found_cover)


class Coverage(_AgainstGraph):
    """Share of the edge weight whose two ends have a community in common."""

    name = "coverage"

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .structure import coverage

        return coverage(graph, level.cover)


class DescriptionLength(Evaluator):
    """Description length of the graph under a degree-corrected block model, in nats."""

    name = "description_length"
    higher_is_better = False

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .compression import description_length

        return description_length(graph, level.primary)


class Codelength(Evaluator):
    """Bits per step of a random walk, by the map equation of the partition."""

    name = "codelength"
    higher_is_better = False

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .compression import codelength

        return codelength(graph, level.primary)


class LinkAuc(Evaluator):
    """How well the communities predict hidden links (Ghasemian, Hosseinmardi and Clauset)."""

    name = "link_auc"
    holds_out = True

    hidden_share: float = Field(default=0.2, gt=0, lt=1)
    """The share of the links that the method does not see."""
    split: int = Field(default=0, ge=0)
    """The random seed that chooses the hidden links."""

    def held_out(self, graph: Graph) -> csr_array:
        from .held_out import hidden_links

        return hidden_links(graph, self.hidden_share, self.split)

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .held_out import link_auc

        return link_auc(graph, level.primary, self.hidden_share, self.split)


class ReconstructionError(Evaluator):
    """Relative error of the data's reconstruction from the level's factor."""

    name = "reconstruction_error"
    higher_is_better = False

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        from .factors import reconstruction_error

        if level.relative_error is not None:
            return level.relative_error
        return reconstruction_error(graph.unit_scaled().adjacency, level.factor)


@hookimpl
def commdetect_evaluators() -> list[type[Evaluator]]:
    return [
        *(Nmi, Ami, Ari, Rmi, Onmi, Omega, F1, ElementCentric, Mrsa),
        *(Modularity, OverlappingModularity, BipartiteModularity, Conductance, Coverage),
        *(DescriptionLength, Codelength, LinkAuc, ReconstructionError),
    ]
