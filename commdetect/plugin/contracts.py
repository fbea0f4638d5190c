"""The base class of each kind of component. Importing this loads no numerical library.

Initializers, factorizers, assigners and methods never see an isolated node or an edgeless
graph, and get weights scaled to a mean magnitude of 1. The host (the ``commdetect`` package, which
runs the components) handles those cases and the scaling.
"""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict

from ..base.errors import StaleStart

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from numpy.typing import NDArray
    from scipy.sparse import csr_array

    from ..base.factors import Factors, Layer, Matrix
    from ..data.context import Context
    from ..data.graph import Graph
    from ..data.sharded import Partitions, ShardedGraph
    from ..data.views import Views
    from ..results.level import Level
    from ..results.result import Result
    from ..results.truth import Truth
    from .datasets import Sample


class Component(BaseModel):
    """The base class of everything that a plugin provides.

    A component is a frozen pydantic model. Users select it by its ``name``, its fields are their
    options, and a field's docstring is the option's help text.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    kind: ClassVar[str]
    name: ClassVar[str]
    """The name by which users select it."""


class Algorithm(Component):
    """A component that takes part in detection, and declares what input it takes."""

    signed: ClassVar[bool] = False
    """Whether it accepts negative weights, which push their two nodes apart."""
    multiview: ClassVar[bool] = False
    """Whether it accepts several graphs. It then receives :class:`Views`, even for one graph."""
    features: ClassVar[bool] = False
    """Whether it accepts :class:`Features` tables among its views."""
    takes_ranks: ClassVar[bool] = True
    """Whether the user can set the number of communities with ``ranks``."""
    needs_ranks: ClassVar[bool] = False
    """Whether the user must pass ``ranks``, because it cannot choose the number of communities."""
    takes_sides: ClassVar[bool] = False
    """Whether it models a two-mode (bipartite) graph, with no edge within one of
    ``graph.sides``."""
    takes_arcs: ClassVar[bool] = False
    """Whether it uses the directed edges, ``graph.arcs``. It gets them only with
    ``directed=True``."""
    takes_constraints: ClassVar[bool] = False
    """Whether its recommended layer satisfies ``context.constraints``."""
    sorted_nodes: ClassVar[bool] = False
    """Whether it wants the nodes sorted by label, so that the order of the input cannot affect the
    result. They are sorted if every stage of the fit asks for it and the labels are comparable."""


class Initializer(Algorithm):
    """The first stage: chooses starting factors, and the numbers of communities if not given."""

    kind = "initializer"

    @abstractmethod
    def initialize(self, graph: Any, context: Context) -> Factors:
        """Return one layer for each of ``context.ranks``, finest first.

        Several views arrive as their combined :class:`Graph`, unless ``multiview`` is set.

        Parameters
        ----------
        graph
            The graph to find a start for.
        context
            The requested numbers of communities, the random generator, threads and progress bar.
        """


class Factorizer(Algorithm):
    """The second stage: fits a nodes × communities matrix, the factor, for each level."""

    kind = "factorizer"
    default_assigner: ClassVar[str] = "argmax"
    """The assigner to use unless the user picks one."""
    defers_levels: ClassVar[bool] = False
    """Whether it accepts a start with layers that are not computed yet (``Factors.other_layers``).
    If not, the host computes them first."""

    def default_initializer(self, ranks: tuple[int, ...] | None) -> str | None:
        """Return the initializer to use unless the user picks one; None if it takes no start.

        Parameters
        ----------
        ranks
            The user's numbers of communities, or None.
        """
        return "louvain"

    def n_starts(self) -> int:
        """Return the number of starts to fit from. The host keeps the fit with the lowest loss."""
        return 1

    @abstractmethod
    def factorize(self, data: Any, start: Any, context: Context) -> Factors:
        """Return the fitted layers, finest first.

        Parameters
        ----------
        data
            A :class:`Graph`, or :class:`Views` if ``multiview`` is set.
        start
            The initializer's :class:`Factors` (dense or sparse, possibly with all-zero rows), an
            earlier result's when ``context.warm`` is set, or None if the factorizer takes no start.
        context
            The requested numbers of communities, the random generator, threads and progress bar.
        """

    def project(self, result: Result, level: Level, new: Any) -> Layer | None:
        """Return factor rows for new nodes, with the columns of ``level.factor``.

        The default returns None, and the host then averages the neighbours' memberships.

        Parameters
        ----------
        result, level
            The fitted result, and the level of it to place the nodes in.
        new
            A sparse array of weights from the new nodes to ``result.nodes``, in the user's units.
            If ``multiview`` is set, it is :class:`Views` with a row for each new node, and each
            fitted view with its fitted columns.
        """
        return None


class Assigner(Algorithm):
    """The last stage: turns membership scores into the members of each community."""

    kind = "assigner"
    signed = True
    needs_graph: ClassVar[bool] = True
    """Whether it reads the edges. If not, the host may pass an edgeless graph on the same nodes."""
    reads_factor: ClassVar[bool] = False
    """Whether ``scores`` should hold the model's own factor, with rows scaled to sum to 1."""

    @abstractmethod
    def assign(self, scores: csr_array, graph: Graph, context: Context) -> Matrix:
        """Return a matrix of the shape of ``scores``, non-zero where a node is a member.

        A node that is given no community is placed by the communities of its neighbours.

        Parameters
        ----------
        scores
            Nodes × communities. Its rows sum to 1 or are empty.
        graph
            The graph, whose nodes are the rows of ``scores``.
        context
            The requested numbers of communities, the random generator, threads and progress bar.
        """


class Method(Algorithm):
    """A whole algorithm, such as Leiden, that has no separate stages."""

    kind = "method"
    takes_ranks = False
    takes_start: ClassVar[bool] = False
    """Can continue from an earlier result, with :meth:`update`."""

    @abstractmethod
    def run(self, data: Any, context: Context) -> Factors:
        """Return the layers, finest first. Every non-zero score makes a node a member.

        Parameters
        ----------
        data
            A :class:`Graph`, or :class:`Views` if ``multiview`` is set.
        context
            The requested numbers of communities, the random generator, threads and progress bar.
        """

    def update(self, data: Any, start: Factors, context: Context) -> Factors:
        """Return what :meth:`run` would, by bringing an earlier result up to date.

        The host calls this for ``start=`` if ``takes_start`` is set, and keeps the communities'
        ids and names. If it raises :class:`StaleStart`, as it does by default, the host calls
        :meth:`run` instead.

        Parameters
        ----------
        data
            As for :meth:`run`.
        start
            The earlier layers, in which a new node has an empty row. ``start.changed`` has the
            weight that changed at each node.
        context
            The user's ranks, and the run's randomness, threads and progress bar.
        """
        raise StaleStart


class Distributable(Algorithm):
    """A mixin for a method or an initializer that can run on a Dask cluster.

    A preset can run with a ``scheduler`` if its initializer can. Its other stages are then skipped.
    """

    local_options: ClassVar[tuple[str, ...]] = ()
    """The options that work only on one machine. The host refuses any value but the default."""

    @abstractmethod
    def run_sharded(self, graph: ShardedGraph, context: Context) -> Partitions:
        """Return each node's community at each level. This runs on the client.

        Parameters
        ----------
        graph
            The graph on the workers. It has an edge, but may have isolated nodes too.
        context
            The random generator and the progress bar.
        """


class Stages(NamedTuple):
    """A preset's choice of stages, by name or as configured instances.

    None leaves the choice to the factorizer.
    """

    factorizer: str | Factorizer
    initializer: str | Initializer | None = None
    assigner: str | Assigner | None = None


class Preset(Algorithm):
    """A method that picks an initializer, a factorizer and an assigner."""

    kind = "method"

    @abstractmethod
    def stages(self, data: Graph | Views) -> Stages:
        """Return the stages that suit ``data``, a :class:`Graph` or :class:`Views`."""


class Smoother(Component):
    """Combines each time window's graph with those of the other windows, for :func:`track`."""

    kind = "smoother"

    @abstractmethod
    def smooth(
        self,
        windows: Sequence[Graph],
        memory: float,
        alone: Callable[[int], Level | None],
        previous: Callable[[], Level],
    ) -> Iterable[Graph]:
        """Return, for each window, the smoothed graph that the method should run on.

        It must have the window's nodes, and may have others. The host runs the method on each
        graph before it asks for the next, so a generator can use the answer.

        Parameters
        ----------
        windows
            Two or more graphs in order of time, as the user gave them: they may be signed,
            directed, two-mode or edgeless. Each layer of a multiplex is a series of its own.
        memory
            The decay factor, in (0, 1]: the weight of a window relative to the one after it.
        alone
            ``alone(i)`` runs the method on window ``i`` without smoothing, and returns its
            communities, or None if the user's options cannot be met on that window.
        previous
            ``previous()`` returns the communities of the smoothed graph that was yielded last.
        """


class Assessor(Component):
    """Estimates the uncertainty of a level's communities, whichever method found them.

    It gets the data as :class:`Views`, undirected and without isolated nodes, and ``labels`` as
    consecutive int32 numbers from 0. The host computes confidence and stability from the partitions
    that :meth:`draw` returns.
    """

    kind = "assessor"

    @abstractmethod
    def draw(self, data: Views, labels: NDArray[Any], context: Context) -> Iterable[NDArray[Any]]:
        """Return a sample of other partitions, each drawn in proportion to its probability.

        Each item is a batch of shape (draws, nodes), with labels from 0 up. Labels need not match
        between draws.

        Parameters
        ----------
        data, labels
            The input, and each node's main community.
        context
            The random generator, threads and progress bar.
        """

    @abstractmethod
    def p_values(self, data: Views, labels: NDArray[Any], cover: csr_array) -> NDArray[Any]:
        """Return each community's p-value: the chance of finding as strong a one in random data.

        Parameters
        ----------
        data, labels
            The input, and each node's main community.
        cover
            Nodes × communities; 1 where the node is a member.
        """

    @abstractmethod
    def resolution(self, data: Views, labels: NDArray[Any]) -> float:
        """Return the resolution of modularity that suits these communities.

        Parameters
        ----------
        data, labels
            The input, and each node's main community.
        """


class Expander(Component):
    """Finds the community around some nodes, for :func:`local_community`."""

    kind = "expander"

    @abstractmethod
    def expand(self, graph: Graph, seeds: NDArray[Any]) -> NDArray[Any]:
        """Return the positions of the members. The host adds any seed that is missing.

        Parameters
        ----------
        graph
            The graph with unscaled weights, since scaling would read every edge. It may have
            negative weights and isolated nodes. The same object may be passed for many queries.
        seeds
            The positions of one or more nodes, in ascending order.
        """


class Evaluator(Component):
    """A metric: scores the communities of one level against the graph or a ground truth."""

    kind = "evaluator"
    needs_truth: ClassVar[bool] = False
    """Whether it compares the level with known communities."""
    needs_graph: ClassVar[bool] = True
    """Whether it reads the edges. If not, the host may pass an edgeless graph on the same nodes."""
    higher_is_better: ClassVar[bool] = True
    needs_sides: ClassVar[bool] = False
    """Whether it is defined only for two-mode graphs. On any other, the host reports NaN."""
    holds_out: ClassVar[bool] = False
    """Whether it scores a second run of the method, made without the edges in :meth:`held_out`."""

    @classmethod
    def by_default(cls, graph: Graph, truth: Truth | None) -> bool:
        """Return whether :func:`evaluate` includes this score when the user names no metrics.

        Parameters
        ----------
        graph
            The input, in the user's units.
        truth
            The known communities, or None.
        """
        return False

    def held_out(self, graph: Graph) -> csr_array:
        """Return a symmetric matrix that marks the edges of ``graph`` to hide from the method.

        It must be the same at each call. :meth:`score` gets the whole graph.
        """
        raise NotImplementedError("an evaluator that holds out edges must implement held_out()")

    @abstractmethod
    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        """Return the score, or NaN where it is undefined.

        Rows of all three follow ``graph.nodes``, isolated nodes included. Weights are the user's.

        Parameters
        ----------
        level
            The communities to score.
        graph
            The input.
        truth
            The known communities, or None.
        """


class Dataset(Component):
    """Loads or generates a graph or views, with any known communities (the ground truth)."""

    kind = "dataset"
    credit: ClassVar[str] = ""
    """Who collected and labelled the data, or devised the generator."""
    downloads: ClassVar[bool] = False
    """Whether it downloads its data on first use."""

    @abstractmethod
    def load(self) -> Sample:
        """Return the data. A generator takes its seed as a field."""


KINDS: dict[str, tuple[type[Component], ...]] = {
    "method": (Method, Preset),
    "initializer": (Initializer,),
    "factorizer": (Factorizer,),
    "assigner": (Assigner,),
    "smoother": (Smoother,),
    "assessor": (Assessor,),
    "expander": (Expander,),
    "evaluator": (Evaluator,),
    "dataset": (Dataset,),
}
