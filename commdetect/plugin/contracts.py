"""The base class of each kind of component. Importing this loads no numerical library.

Initializers, factorizers, assigners and methods never see an isolated node or an edgeless
graph, and get weights scaled to a mean magnitude of 1: the host deals with all three.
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
    """A named, frozen set of options. A field's docstring is its help text."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    kind: ClassVar[str]
    name: ClassVar[str]


class Algorithm(Component):
    """A component that takes part in detection, and declares what input it takes."""

    signed: ClassVar[bool] = False
    """Takes negative weights, as repulsion."""
    multiview: ClassVar[bool] = False
    """Takes several graphs. It then always receives :class:`Views`, even for one graph."""
    features: ClassVar[bool] = False
    """Takes :class:`Features` tables among its views."""
    takes_ranks: ClassVar[bool] = True
    """Can be told the number of communities."""
    needs_ranks: ClassVar[bool] = False
    """Cannot choose the number of communities itself."""
    takes_sides: ClassVar[bool] = False
    """Respects ``graph.sides``: it expects no edge within a side of a two-mode graph."""
    takes_arcs: ClassVar[bool] = False
    """Uses ``graph.arcs``, which it gets only with ``directed=True``."""
    takes_constraints: ClassVar[bool] = False
    """Honours ``context.constraints`` in the recommended layer."""
    sorted_nodes: ClassVar[bool] = False
    """Gets the nodes in the order of their labels, if every stage of the fit asks for that and the
    labels can be sorted. The order of the user's input then does not affect the answer."""


class Initializer(Algorithm):
    """Chooses the ranks, unless the user did, and starting factors."""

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
            The user's ranks, and the run's randomness, threads and progress bar.
        """


class Factorizer(Algorithm):
    """Fits a factor for each level."""

    kind = "factorizer"
    default_assigner: ClassVar[str] = "argmax"
    defers_levels: ClassVar[bool] = False
    """Takes a start that has ``other_layers``. If not, the host completes the start first."""

    def default_initializer(self, ranks: tuple[int, ...] | None) -> str | None:
        """Return the initializer to use unless the user picks one; None if it takes no start.

        Parameters
        ----------
        ranks
            The user's numbers of communities, or None.
        """
        return "louvain"

    def n_starts(self) -> int:
        """Return how many starts the host fits from. It keeps the fit with the least final loss."""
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
            The user's ranks, and the run's randomness, threads and progress bar.
        """

    def project(self, result: Result, level: Level, new: Any) -> Layer | None:
        """Return factor rows for new nodes, with the columns of ``level.factor``.

        With the default, None, the host averages the neighbours' memberships.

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
    """Decides which nodes are in which communities."""

    kind = "assigner"
    signed = True
    needs_graph: ClassVar[bool] = True
    """Reads the edges. If not, the host may pass an edgeless graph on the same nodes."""
    reads_factor: ClassVar[bool] = False
    """Receives the rows of the model's own factor, scaled likewise, in place of the scores."""

    @abstractmethod
    def assign(self, scores: csr_array, graph: Graph, context: Context) -> Matrix:
        """Return a matrix of the shape of ``scores``, non-zero where a node is a member.

        A node that is given no community follows its neighbours.

        Parameters
        ----------
        scores
            Nodes × communities. Its rows sum to 1 or are empty.
        graph
            The graph, whose nodes are the rows of ``scores``.
        context
            The user's ranks, and the run's randomness, threads and progress bar.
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
            The user's ranks, and the run's randomness, threads and progress bar.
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
    """A second base for a method or an initializer that can run with a ``scheduler``.

    A preset runs there if its initializer does, and its other stages are left out.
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
            The run's randomness and progress bar.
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
    """Decides what :func:`track` borrows for each window of a series from the others."""

    kind = "smoother"

    @abstractmethod
    def smooth(
        self,
        windows: Sequence[Graph],
        memory: float,
        alone: Callable[[int], Level | None],
        previous: Callable[[], Level],
    ) -> Iterable[Graph]:
        """Return, for each window, the graph on which the method runs in its place.

        It must have the window's nodes, and may have others. The host runs the method on each
        graph before it asks for the next, so a generator can use the answer.

        Parameters
        ----------
        windows
            Two or more graphs in order of time, as the user gave them: they may be signed,
            directed, two-mode or edgeless. Each layer of a multiplex is a series of its own.
        memory
            How much a window should count, compared with the next: above 0, and at most 1.
        alone
            Runs the method on the window at a position, and returns its communities; None if
            the user's options do not suit that window by itself.
        previous
            Returns the communities that were found in the graph before this one.
        """


class Assessor(Component):
    """Says how far to trust a level, whichever method found it.

    It gets the data as :class:`Views`, without arcs and isolated nodes, and ``labels`` as int32
    from 0 without gaps. The host works out confidence and stability from the draws.
    """

    kind = "assessor"

    @abstractmethod
    def draw(self, data: Views, labels: NDArray[Any], context: Context) -> Iterable[NDArray[Any]]:
        """Return other partitions that the data support, each as often as it is likely.

        Each item is a batch of shape (draws, nodes), with labels from 0 up that mean nothing
        outside their own row.

        Parameters
        ----------
        data, labels
            The input, and each node's main community.
        context
            The run's randomness, threads and progress bar.
        """

    @abstractmethod
    def p_values(self, data: Views, labels: NDArray[Any], cover: csr_array) -> NDArray[Any]:
        """Return for each community the chance that a search finds its like in random data.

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
            As the user gave it, since scaling would take a pass over all of it. It may have
            negative weights and isolated nodes, and may come again with other seeds.
        seeds
            The positions of one or more nodes, in rising order.
        """


class Evaluator(Component):
    """Scores one level."""

    kind = "evaluator"
    needs_truth: ClassVar[bool] = False
    needs_graph: ClassVar[bool] = True
    """Reads the edges. If not, the host may pass an edgeless graph on the same nodes."""
    higher_is_better: ClassVar[bool] = True
    needs_sides: ClassVar[bool] = False
    """Is defined only for a two-mode graph. On any other, the host gives NaN in its place."""
    holds_out: ClassVar[bool] = False
    """Scores what the method finds when it runs again without the edges in :meth:`held_out`."""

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
    """Loads or generates a graph or views, with its truth."""

    kind = "dataset"
    credit: ClassVar[str] = ""
    """Who collected and labelled the data, or devised the generator."""
    downloads: ClassVar[bool] = False
    """Needs the network on first use."""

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
