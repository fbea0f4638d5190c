"""The estimators of scikit-learn, scikit-network and karateclub, and NetworKit's classes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, issparse
from scipy.sparse.csgraph import shortest_path

from ...base.errors import OptionError, PluginError, suggest
from ...base.factors import indicator
from ...base.memory import require_memory
from ...data.graph import Graph
from ...data.kinds import is_instance
from ...data.views import Views, graph_of
from ...plugin.foreign import parameters, short_name
from .adapter import Adapter, feature_matrix, has_features

_COUNTS = ("n_clusters", "clusters", "n_components", "dimensions")
"""The parameter names for the number of communities, in order of precedence."""
_SEEDS = ("random_state", "seed")


class Estimator(Adapter):
    """Adapts a class or an instance with a ``fit`` method. A copy is fitted, never the original."""

    @property
    def takes_ranks(self) -> bool:
        return self._count is not None

    @property
    def own_ranks(self) -> int | None:
        if self._count is None:
            return None
        value = self.options.get(self._count, self._settings[self._count])
        owner = self._settings.get(self._count.rpartition("__")[0], self.subject)
        kind = owner if isinstance(owner, type) else type(owner)
        default = getattr(parameters(kind).get(_last(self._count)), "default", None)
        is_set = self._count in self.options or value != default
        return int(value) if is_set and isinstance(value, int | np.integer) else None

    def check(self) -> None:
        for option in self.options:
            if option not in self._settings:
                hint = suggest(option, self._settings)
                raise OptionError(f"{short_name(self.subject)} has no option {option!r}. {hint}")

    def configured(self, ranks: tuple[int, ...] | None, seed: int) -> Any:
        """Return a new estimator with the options, the seed and the number of communities."""
        if ranks and len(ranks) > 1:
            raise OptionError(f"{short_name(self.subject)} finds one level. Pass ranks={ranks[0]}.")
        settings = self._settings
        changes = {key: seed % 2**32 for key in settings if _last(key) in _SEEDS}
        changes |= dict(self.options) | ({self._count: ranks[0]} if ranks and self._count else {})
        if isinstance(self.subject, type):
            return self.subject(**changes)
        estimator = deepcopy(self.subject)
        if is_instance(estimator, "sklearn.base", "BaseEstimator"):
            return estimator.set_params(**changes)
        for key, value in changes.items():
            is_generator = isinstance(settings[key], np.random.RandomState)
            setattr(estimator, key, np.random.RandomState(value) if is_generator else value)
        return estimator

    @property
    def _settings(self) -> Mapping[str, Any]:
        if isinstance(self.subject, type):
            return {name: each.default for name, each in parameters(self.subject).items()}
        if is_instance(self.subject, "sklearn.base", "BaseEstimator"):
            return self.subject.get_params()
        return vars(self.subject)

    @property
    def _count(self) -> str | None:
        # In a pipeline, the last step is the one that clusters.
        steps = self._settings.get("steps")
        prefix = f"{steps[-1][0]}__" if isinstance(steps, list) else ""
        return next((prefix + name for name in _COUNTS if prefix + name in self._settings), None)


class ScikitLearn(Estimator):
    """Gets the features if there are any, and otherwise the rows of the adjacency matrix.

    One that expects a precomputed affinity gets the adjacency matrix, and one that expects
    precomputed distances gets the lengths of the shortest paths.
    """

    @property
    def takes_features(self) -> bool:
        return self._precomputed is None

    def prepare(
        self, data: Graph | Views, ranks: tuple[int, ...] | None, seed: int
    ) -> Callable[[], Any]:
        estimator, matrix = self.configured(ranks, seed), self._input(data)
        if issparse(matrix):
            matrix = csr_matrix(matrix) if _takes_sparse(estimator) else _dense(matrix)
        return lambda: _clusters(_fitted_labels(estimator, matrix), data)

    def notes(self, data: Graph | Views) -> list[str]:
        is_graph_as_table = self.takes_features and not has_features(data)
        return ["It got the adjacency matrix as a table of features."] if is_graph_as_table else []

    def _input(self, data: Graph | Views) -> Any:
        if self.takes_features and has_features(data):
            return feature_matrix(data)
        graph = graph_of(data)
        if self._precomputed != "metric":
            return graph.adjacency.copy()
        _require_dense(graph.n_nodes**2)
        steps = shortest_path(graph.attraction, unweighted=True)
        return np.nan_to_num(steps, copy=False, posinf=graph.n_nodes)

    @property
    def _precomputed(self) -> str | None:
        settings = {**self._settings, **self.options}
        named = (_last(k) for k, v in settings.items() if isinstance(v, str) and v == "precomputed")
        return next(named, None)


class ScikitNetwork(Estimator):
    can_be_directed = True

    @property
    def takes_ranks(self) -> bool:
        return super().takes_ranks or self._is_hierarchy

    @property
    def _is_hierarchy(self) -> bool:
        return derives_from(self.subject, "sknetwork.hierarchy")

    def prepare(
        self, data: Graph | Views, ranks: tuple[int, ...] | None, seed: int
    ) -> Callable[[], Any]:
        estimator, graph = self.configured(ranks, seed), graph_of(data)
        has_arcs = self.directed and graph.arcs is not None
        matrix = csr_matrix(graph.arcs if has_arcs else graph.adjacency, copy=True)
        if not self._is_hierarchy:
            return lambda: _clusters(estimator.fit_predict(matrix), data)
        if not ranks:
            raise OptionError("This method gives a dendrogram. Pass ranks to say where to cut it.")
        from sknetwork.hierarchy import cut_straight

        return lambda: _clusters(cut_straight(estimator.fit_predict(matrix), ranks[0]), data)


class KarateClub(Estimator):
    def prepare(
        self, data: Graph | Views, ranks: tuple[int, ...] | None, seed: int
    ) -> Callable[[], Any]:
        estimator = self.configured(ranks, seed)
        numbered = replace(graph_of(data), nodes=list(range(data.n_nodes))).to_networkx()

        def call() -> Any:
            estimator.fit(numbered)
            return {data.nodes[at]: found for at, found in estimator.get_memberships().items()}

        return call


class NetworKit(Adapter):
    def check(self) -> None:
        if not isinstance(self.subject, type):
            name = short_name(self.subject)
            raise OptionError(
                f"This {name} is tied to its own graph. Pass the class {name} itself."
            )

    def prepare(
        self, data: Graph | Views, ranks: tuple[int, ...] | None, seed: int
    ) -> Callable[[], Any]:
        import networkit

        sources, targets, weights = graph_of(data).edges()
        ends = sources.astype(np.uint64), targets.astype(np.uint64)
        graph = networkit.GraphFromCoo((weights, ends), data.n_nodes, weighted=True)
        graph.indexEdges()

        def call() -> Any:
            networkit.setSeed(seed, False)
            detector = self.subject(graph, **self.options)
            detector.run()
            if hasattr(detector, "getPartition"):
                return dict(zip(data.nodes, detector.getPartition().getVector(), strict=False))
            cover = detector.getCover()
            return {node: cover.subsetsOf(at) for at, node in enumerate(data.nodes)}

        return call


def derives_from(subject: Any, package: str) -> bool:
    ancestors = (subject if isinstance(subject, type) else type(subject)).__mro__
    return any(each.__module__.startswith(f"{package}.") for each in ancestors)


def _last(key: str) -> str:
    return key.rpartition("__")[2]


def _takes_sparse(estimator: Any) -> bool:
    from sklearn.base import BaseEstimator
    from sklearn.utils import get_tags

    return isinstance(estimator, BaseEstimator) and get_tags(estimator).input_tags.sparse


def _dense(matrix: Any) -> Any:
    _require_dense(matrix.shape[0] * matrix.shape[1])
    return matrix.toarray()


def _require_dense(cells: int) -> None:
    require_memory(8 * cells, "This estimator's dense input", "Use one that takes sparse matrices.")


def _fitted_labels(estimator: Any, matrix: Any) -> Any:
    if hasattr(estimator, "fit_predict"):
        return estimator.fit_predict(matrix)
    if not hasattr(estimator, "fit_transform"):
        estimator.fit(matrix)
        return estimator.labels_
    strengths = estimator.fit_transform(matrix)  # As from NMF or a topic model.
    if strengths.min() < 0:
        raise PluginError("It gives coordinates, not communities. End a Pipeline with a clusterer.")
    return np.where(strengths.any(axis=1), strengths.argmax(axis=1), -1)


def _clusters(labels: Any, data: Graph | Views) -> Any:
    """Return nodes × communities. These libraries give a negative label to a node left out."""
    labels = np.asarray(labels)
    if labels.shape != (data.n_nodes,):
        raise PluginError(f"It gave an array of shape {labels.shape}, not a label for each node.")
    return indicator(labels) if (labels >= 0).any() else []
