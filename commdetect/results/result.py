"""What :func:`detect` returns."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from numbers import Integral
from os import PathLike
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..base.deferred import Deferring
from ..base.errors import GraphError, OptionError, suggest
from ..base.factors import Matrix, Verdict
from ..base.memory import without_collection
from ..data.graph import Graph
from ..data.ids import NodeIndex, OwnLabels
from ..data.kinds import has_attributes
from ..data.observations import is_anndata
from ..data.outline import Outline
from ..data.views import Views, graph_of
from . import interop
from .changes import Flows, event_table, rows_before
from .level import Level, counted, includes_confidence
from .scales import Survey, effective_counts
from .summary import Profiles

if TYPE_CHECKING:
    import igraph
    import networkx
    from pandas import DataFrame

    from ..detection.prediction import Prediction

GIVEN = "from_labels"
"""The method of a result whose communities were found elsewhere."""
INPUT_OPTIONS = (
    *("ranks", "weight", "layer"),
    *("source", "target", "columns", "bipartite", "neighbors_key"),
)
"""The recorded options that belong to no method."""


class NoSides(GraphError, AttributeError):
    """As an AttributeError too, it lets ``hasattr`` and editors pass over the property."""


@dataclass(frozen=True, eq=False, repr=False)
class Result(Deferring):
    """Levels of communities, finest first, and how they were found.

    ``communities``, ``partition``, ``labels`` and ``memberships`` are those of the recommended
    level, ``best``. A method that takes ``level`` wants an index into ``levels``, and uses the
    recommended level by default.
    """

    data: Graph | Views
    """The input as converted, in the user's units."""
    levels: list[Level]
    """The communities at each scale, finest first."""
    best_index: int
    """The index of the recommended level in ``levels``."""
    method: str
    options: Mapping[str, Any]
    """Every option, defaults too: ``detect(G, method, seed=seed, **options)`` repeats the run."""
    seed: int
    loss_history: list[float]
    """The loss at each step of the fit, if the method reports one."""
    converged: bool
    """False if the method stopped at its iteration limit."""
    notes: tuple[str, ...] = ()
    """What was done to the input, and what the method has to say of it."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """The method's further diagnostics, for people."""
    resolution: float | None = None
    """The resolution of modularity at which the recommended level was found, if known."""
    verdict: Verdict | None = None
    """One of "structure", "no structure" and "undecided", if the method tests against chance."""
    state: Any = None
    """What the factorizer keeps for ``predict`` and ``start``. Its form is that one's own."""
    stability_tables: Mapping[str, Any] | None = None
    """The figures of :func:`stability`, which ``Stability.of(result)`` returns."""
    scales: NDArray[np.float64] | None = None
    """If the method chose among scales, a row for each: its resolution, its effective number of
    communities, and its score."""
    method_choice: tuple[int, float | None] | None = None
    """After ``at_level``: the method's own ``best_index`` and ``resolution``."""

    @property
    def nodes(self) -> list[Hashable]:
        """The node labels, in the order of the rows of every matrix."""
        return self.data.nodes

    @property
    def graph(self) -> Graph:
        """The input graph, or the one that combines the views."""
        return graph_of(self.data)

    @cached_property
    def best(self) -> Level:
        """The recommended level."""
        return self.levels[self.best_index]

    def _defer_levels(self, find: Callable[[], tuple[list[Level], int]]) -> None:
        """Leave it to ``find`` to give all the levels and the best one's index, on first use."""
        best, once, lock = self.best, cache(find), Lock()

        def found() -> tuple[list[Level], int]:
            with lock:
                return once()

        def own_fields() -> dict[str, Any]:
            levels, index = found()
            return {"levels": [*levels[:index], best, *levels[index + 1 :]], "best_index": index}

        self._defer(("levels", "best_index"), own_fields)
        best._defer(("parents",), lambda: {"parents": found()[0][found()[1]].parents})

    @property
    def communities(self) -> list[set[Hashable]]:
        """The members of each community. A node can be in several."""
        return self.best.communities

    @property
    def partition(self) -> list[set[Hashable]]:
        """Every node once, in its main community."""
        return self.best.partition

    @property
    def labels(self) -> dict[Hashable, int]:
        """Each node's main community, as an index into ``partition``."""
        return self.best.labels

    @property
    def memberships(self) -> csr_array:
        """Nodes × communities: how much of each node belongs to each. Rows sum to 1."""
        return self.best.memberships

    @property
    def row_labels(self) -> NDArray[np.integer]:
        """For two-mode data, the main community of each row, or node of the first side."""
        return self.best.primary[~self._sides]

    @property
    def column_labels(self) -> NDArray[np.integer]:
        """For two-mode data, the main community of each column, or node of the second side."""
        return self.best.primary[self._sides]

    @property
    def _sides(self) -> NDArray[np.bool_]:
        if self.graph.sides is None:
            raise NoSides("The data have no two sides. Use labels, or pass commdetect.Bipartite.")
        return self.graph.sides

    @property
    def view_loadings(self) -> DataFrame | None:
        """Views × communities: how strongly each view carries each, from a multi-view method."""
        return self.best.loadings.get("views")

    @property
    def view_mapping(self) -> DataFrame | None:
        """(View, feature) × communities: the features that make up each, from ISM."""
        return self.best.loadings.get("features")

    @property
    def relative_error(self) -> float | None:
        """‖data − model‖ / ‖data‖ at the recommended level, if the method reports it."""
        return self.best.relative_error

    @property
    def mixings(self) -> list[Matrix] | None:
        """For each level of a deep factorization, V in ``finer factor ≈ level.factor @ V``.

        For the first level the finer factor is the adjacency matrix, scaled to a mean weight of 1.
        None if the model has no such matrices.
        """
        mixings, finer_columns = [], np.arange(len(self.nodes))
        for level in self.levels:
            if level.fitted_mixing is None or level.fitted_columns is None:
                return None
            mixings.append(level.fitted_mixing[level.fitted_columns][:, finer_columns])
            finer_columns = level.fitted_columns
        return mixings

    @property
    def stage_options(self) -> dict[str, Any]:
        """The options that belong to the method, and not to the input."""
        options = {k: v for k, v in self.options.items() if k not in INPUT_OPTIONS}
        return options | ({"known": OwnLabels(options["known"])} if "known" in options else {})

    def level(self, level: int | None = None) -> Level:
        """Return the level with the index ``level``, by default the recommended one."""
        if level is None:
            return self.best
        last = len(self.levels) - 1
        if not isinstance(level, Integral) or not -last - 1 <= int(level) <= last:
            raise OptionError(f"There is no level {level!r}. Choose from 0 (finest) to {last}.")
        return self.levels[level]

    def at_level(self, level: int) -> Result:
        """Return a copy that recommends this level. So does a result that continues from it.

        Parameters
        ----------
        level
            An index into the levels.
        """
        own, index = self.as_found(), self.levels.index(self.level(level))
        if index == own.best_index:
            return own
        choice = own.best_index, own.resolution
        resolution = None if isinstance(self.data, Outline) else own.resolution_at(index)
        return replace(own, best_index=index, resolution=resolution, method_choice=choice)

    def as_found(self) -> Result:
        """Return the result with the level that its method recommended, undoing ``at_level``."""
        if self.method_choice is None:
            return self
        index, resolution = self.method_choice
        return replace(self, best_index=index, resolution=resolution, method_choice=None)

    def resolution_at(self, level: int) -> float:
        """Return the resolution of modularity that gives about this level.

        Parameters
        ----------
        level
            An index into the levels.
        """
        own, chosen = self.as_found(), self.level(level)
        if own.resolution is not None and chosen is own.best and not chosen.edited:
            return own.resolution
        if own.resolution is None or own.scales is None or chosen.edited:
            return chosen.assessment().resolution
        survey = Survey.of(own.scales)
        return float(survey.resolutions_at(self._counts, own.best_index, own.resolution)[level])

    @property
    def runner_up(self) -> int | None:
        """The level at another scale that the method nearly recommended, if there is one."""
        if self.scales is None:
            return None
        return Survey.of(self.scales).runner_up(self._counts, self.as_found().best_index)

    @cached_property
    def _counts(self) -> NDArray[np.float64]:
        return effective_counts(self.data, self.levels)

    def level_summary(self, truth: Any = None) -> DataFrame:
        """Set the levels side by side, to choose one for :meth:`at_level`.

        Parameters
        ----------
        truth
            Known communities of some or all nodes, in any form that :func:`evaluate` takes, or
            the name of a node attribute.

        Returns
        -------
        DataFrame
            A row a level: ``n_communities``, ``effective_communities``, ``resolution``,
            ``coverage``, ``stability``, ``recommended`` and ``runner_up``. With a truth,
            ``agreement`` is the adjusted mutual information, or for a cover the overlapping NMI.
        """
        from ..detection.level_summary import level_summary

        if isinstance(truth, str) and (table := self._table_of(truth)) is not None:
            truth = {self.nodes[row]: value for row, value in table[truth].dropna().items()}
        return level_summary(self, truth)

    def node_summary(self, level: int | None = None) -> DataFrame:
        """Say how surely each node is placed, and what part it plays.

        Parameters
        ----------
        level
            An index into the levels. By default the recommended one.

        Returns
        -------
        DataFrame
            A row a node: its main ``community`` and that one's ``id``, ``confidence``, Guimerà and
            Amaral's ``role`` with its ``within_degree_z`` and ``participation``, and an
            ``outlier_score`` from 0 to 1, which is above ½ for a node that belongs nowhere.
        """
        from .nodes import node_summary

        return node_summary(self.data, self.level(level))

    def summary(
        self,
        level: int | None = None,
        attributes: Any = None,
        top: int = 5,
        *,
        significance: bool = False,
    ) -> DataFrame:
        """Say what each community is.

        Parameters
        ----------
        level
            An index into the levels. By default the recommended one.
        attributes
            Node attributes: a DataFrame or Series indexed by node, a dict from node to value, or
            a list of names among the graph's own. By default all of the graph's own.
        top
            The most leaders and attributes to list for a community.
        significance
            Add each community's ``stability``, and a ``p_value`` that allows for its having been
            searched for and needs no further correction.

        Returns
        -------
        DataFrame
            A row a community, indexed by its number: ``id``, ``name``, ``size``, ``parent``,
            ``density``, ``conductance`` and ``leaders``. With several layers, ``layers`` lists
            those that carry it. With attributes, ``attributes`` lists each :class:`Trait`.
            If one holds documents, ``words`` lists the distinctive ones.

        Examples
        --------
        >>> import commdetect, networkx as nx
        >>> commdetect.detect(nx.barbell_graph(4, 0)).summary()[["name", "size", "density"]]
                      name  size  density
        community...
        0          0, 1, 2     4      1.0
        1          4, 5, 6     4      1.0
        """
        if not isinstance(top, Integral) or top < 1:
            raise OptionError(f"top={top!r} must be a whole number from 1 up.")
        profiles = self.profiles(level)
        if attributes is not None:
            profiles = replace(profiles, attributes=self._table_of(attributes))
        table = profiles.to_frame(top)
        if not significance:
            return table
        assessment = profiles.level.assessment()
        return table.assign(stability=assessment.stability, p_value=assessment.p_values)

    def _table_of(self, attributes: Any) -> DataFrame | None:
        from .traits import attribute_table

        if not isinstance(attributes, str | list | tuple):
            return attribute_table(attributes, NodeIndex.of(self.data))
        names, own = (
            [attributes] if isinstance(attributes, str) else attributes,
            self.data.attributes,
        )
        known = [] if own is None else own.columns.tolist()
        for name in names:
            if name not in known:
                hint = suggest(str(name), map(str, known))
                raise OptionError(f"The graph's nodes have no attribute {name!r}. {hint}")
        return own[list(names)] if own is not None and names else None

    def profiles(self, level: int | None = None) -> Profiles:
        """Return the facts behind :meth:`summary` for a ``level``. They are worked out once."""
        chosen, data = self.level(level), self.data
        tally = data.tallies[self.levels.index(chosen)] if isinstance(data, Outline) else None
        return self._profiles.setdefault(chosen, Profiles(data, chosen, data.attributes, tally))

    @cached_property
    def _profiles(self) -> dict[Level, Profiles]:
        return {}

    def rename(self, names: Mapping[int, str] | Sequence[str], level: int | None = None) -> Result:
        """Return a copy in which communities have your names. A name follows its community's id.

        Parameters
        ----------
        names
            A dict or Series from a community's number to its name, or a list with a name for each.
            An empty name or None brings back the automatic one.
        level
            An index into the levels. By default the recommended one.
        """
        chosen = self.level(level)
        renamed = replace(chosen, given_names=_names_by_id(chosen, names))
        return replace(self, levels=[renamed if old is chosen else old for old in self.levels])

    def split(
        self,
        community: int,
        ranks: int | None = None,
        *,
        level: int | None = None,
        method: Any = None,
        **options: Any,
    ) -> Result:
        """Return a copy with one community divided. Its largest part keeps its number and id.

        Parameters
        ----------
        community
            Its number. If nothing is found to divide it, it stays whole, with a warning.
        ranks
            The number of parts. By default it is chosen from the data.
        level
            An index into the levels. By default the recommended one.
        method
            What divides it, by default "auto". It runs on the community's members alone.
        **options
            Those of :func:`detect`.
        """
        from ..detection.editing import split

        options = {"method": method, "ranks": ranks, **options}
        return split(self, community, self.level(level), options)

    def merge(self, communities: Iterable[int], *, level: int | None = None) -> Result:
        """Return a copy with some communities joined, under the id of the largest.

        Parameters
        ----------
        communities
            Their numbers. The union takes the lowest, and the last communities take the others.
        level
            An index into the levels. By default the recommended one.
        """
        from ..detection.editing import merge

        return merge(self, communities, self.level(level))

    def community_graph(self, level: int | None = None) -> networkx.Graph:
        """Return the networkx graph that has a node for each community's number.

        A node has the columns of :meth:`summary`, with lists as text, and ``internal_weight``. An
        edge's ``weight`` sums the edges between two communities. For these two weights, a node
        counts in its main community only.

        Parameters
        ----------
        level
            An index into the levels. By default the recommended one.
        """
        return self.profiles(level).to_networkx(top=5)

    def changes(self, earlier: Result, level: int | None = None) -> DataFrame:
        """Say what became of the communities of an earlier result, by the members they share.

        Parameters
        ----------
        earlier
            Any result on some of the same nodes.
        level
            An index into this result's levels, by default the recommended one. It is compared
            with the earlier level that is as far from the recommended one.

        Returns
        -------
        DataFrame
            A row for each ``event``: born, died, merged, split or changed. ``before`` is a tuple
            of the earlier result's ids, and ``after`` one of this result's.
        """
        if not isinstance(earlier, Result):
            raise OptionError(f"changes needs an earlier Result, not {type(earlier).__name__}.")
        later = self.level(level)
        depth = earlier.best_index + self.levels.index(later) - self.best_index
        if not 0 <= depth < len(earlier.levels):
            raise OptionError(f"The earlier result has no match for level {level}. Leave it out.")
        rows = rows_before(earlier.data, self.data)
        if len(rows) and earlier.nodes and rows.max() < 0:
            raise GraphError(
                f"The results have no node in common: one has {earlier.nodes[:3]} and the other "
                f"{self.nodes[:3]}. Use the same labels in both."
            )
        return event_table(Flows(earlier.levels[depth], later, rows).events())

    def predict(self, new: Any, level: int | None = None) -> Prediction:
        """Place new nodes in the existing communities, without refitting.

        Parameters
        ----------
        new
            A dict from each new node to its neighbours (a list, or a dict of weights), or a graph
            that holds new nodes beside known ones. For a multi-view result, views of new nodes.
        level
            An index into the levels. By default the recommended one.

        Returns
        -------
        Prediction
            The memberships and main communities of the new nodes.
        """
        from ..detection.prediction import predict

        return predict(self.as_found(), new, self.level(level))

    def to_frame(self, *, confidence: bool | None = None) -> DataFrame:
        """Return the rows of :meth:`Level.to_frame` for all levels, with ``level`` and ``best``.

        Parameters
        ----------
        confidence
            Whether to add each node's confidence. By default only where that
            is quick: if the edges times the levels are at most 300,000.
        """
        import pandas as pd

        confidence = includes_confidence(self.levels, confidence)
        frames = [level.to_frame(confidence=confidence) for level in self.levels]
        for depth, frame in enumerate(frames):
            frame.insert(frame.columns.get_loc("id"), "level", depth)
            frame.insert(frame.columns.get_loc("id"), "best", depth == self.best_index)
        return pd.concat(frames, ignore_index=True)

    def to_vertex_clustering(
        self, graph: igraph.Graph | None = None, level: int | None = None
    ) -> igraph.VertexClustering:
        """Return the partition for igraph.

        Parameters
        ----------
        graph
            Your igraph graph. By default a new one.
        level
            An index into the levels. By default the recommended one.
        """
        own = self.graph.to_igraph() if graph is None else graph
        weight = "weight" if graph is None else self.options["weight"]
        return interop.vertex_clustering(self.level(level), own, weight)

    def to_vertex_cover(
        self, graph: igraph.Graph | None = None, level: int | None = None
    ) -> igraph.VertexCover:
        """Return the overlapping communities for igraph.

        Parameters
        ----------
        graph
            Your igraph graph. By default a new one.
        level
            An index into the levels. By default the recommended one.
        """
        own = self.graph.to_igraph() if graph is None else graph
        return interop.vertex_cover(self.level(level), own)

    def annotate(
        self,
        graph: Any = None,
        level: int | None = None,
        *,
        key_added: str | None = None,
        confidence: bool = False,
    ) -> Any:
        """Return a copy of a networkx or igraph graph or an AnnData; by default a networkx graph.

        Its nodes gain ``community``, ``membership`` (of that main community) and ``communities``,
        which is text such as "0 2", as graph files hold no lists. After :meth:`rename` they gain
        ``community_name``, and where ids are not just the numbers, ``lasting_id``. An attribute of
        your own with such a name moves to ``input_community`` and so on. An AnnData has them in
        ``obs``, and all memberships in ``obsm["memberships"]``.

        Parameters
        ----------
        graph
            The graph that the result was found on. It is not changed. An AnnData may have further
            observations, which get missing values.
        level
            An index into the levels. By default the recommended one.
        key_added
            A name in place of ``community``, which the other names then start with too. As in
            scanpy, what has these names is replaced.
        confidence
            Add each node's confidence, as ``community_confidence``.
        """
        if graph is not None and not (has_attributes(graph) or is_anndata(graph)):
            raise GraphError(
                f"Only networkx and igraph graphs and AnnData take attributes, not {type(graph)}."
            )
        with without_collection():
            copy = interop.with_attributes(self.graph) if graph is None else interop.copied(graph)
            return interop.annotated(self.level(level), copy, key_added, confidence)

    def save(self, path: str | PathLike[str]) -> None:
        """Write everything to the file ``path``, which :func:`commdetect.load` restores."""
        from ..files.storage import save

        save(self, path)

    def export(self, path: str | PathLike[str], *, confidence: bool | None = None) -> None:
        """Write all levels and memberships as .csv, .json, .parquet, .graphml or .gexf.

        Parameters
        ----------
        path
            The file to write. Its suffix chooses the format.
        confidence
            Whether to add confidence, roles, outlier scores, stability and p-values. By default
            only where that is quick: if the edges times the levels are at most 300,000.
        """
        from ..files.writing import export

        export(self, path, confidence)

    def report(
        self,
        path: str | PathLike[str],
        stability: Any = None,
        title: str | None = None,
        *,
        confidence: bool | None = None,
    ) -> None:
        """Write one self-contained HTML page.

        Parameters
        ----------
        path
            The file to write.
        stability
            A result of :func:`stability` to show.
        title
            The heading.
        confidence
            Whether to show how far to trust the levels, communities and nodes. By default only
            where that is quick: if the edges times the levels are at most 300,000.
        """
        from ..reporting import write_report

        write_report(self, path, stability=stability, title=title, confidence=confidence)

    def __repr__(self) -> str:
        size = counted(len(self.nodes), "node")
        state = "" if self.converged else ", not converged"
        lines = [f"Result of {self.method} on {size} (seed {self.seed}{state})"]
        marks = {self.runner_up: " (runner-up)", self.best_index: " (best)"}
        for depth, level in enumerate(self.levels):
            mark = marks.get(depth, "") if len(self.levels) > 1 else ""
            lines.append(f"  level {depth}: {level.describe()}{mark}")
        return "\n".join([*lines, *(f"  {note}" for note in self.notes)])

    def _repr_html_(self) -> str | None:
        from ..reporting import notebook_html

        return None if isinstance(self.data, Outline) else notebook_html(self)


def _names_by_id(level: Level, names: Any) -> dict[int, str]:
    count = level.n_communities
    if isinstance(names, list | tuple) and len(names) == count:
        names = dict(enumerate(names))
    if not hasattr(names, "items"):
        raise OptionError(
            f"names must be a dict from a community's number to its name, or a list of {count:,}."
        )
    given = dict(level.given_names)
    for number, name in names.items():
        given[level.ids[level.number_of(number)]] = (
            "" if name is None or name != name else str(name)
        )
    return {lasting: name for lasting, name in given.items() if name}
