"""Places new nodes in the communities of a result."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from ..base.factors import Matrix, indicator
from ..base.rows import canonical, shares, strongest
from ..base.wording import counted
from ..data.graph import Graph
from ..data.neighbours import ties_to
from ..data.views import Views
from ..plugin.contracts import Factorizer
from ..plugin.guard import blaming, checked_layer
from ..plugin.registry import components
from ..results.level import Level
from ..results.result import GIVEN, Result
from .abilities import check_abilities
from .new_nodes import as_new_views, new_node_rows
from .plan import make_plan

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """The memberships of new nodes, with the community numbers of the fitted level."""

    nodes: list[Hashable]
    memberships: csr_array
    """New nodes × communities. A row sums to 1, or is empty if the node could not be placed."""
    factor: Matrix | None = None
    """The model's own rows for the new nodes, if the method projects them itself."""

    @property
    def labels(self) -> dict[Hashable, int | None]:
        """Each new node's main community, or None if it has no connection to any."""
        main = strongest(self.memberships).tolist()
        return {node: None if at < 0 else at for node, at in zip(self.nodes, main, strict=True)}

    def to_frame(self) -> DataFrame:
        """Return the memberships, with a row for each node and a column for each community."""
        import pandas as pd

        index = pd.Index(self.nodes, name="node", tupleize_cols=False)
        return pd.DataFrame(self.memberships.toarray(), index=index)

    def __repr__(self) -> str:
        return f"<Prediction for {counted(len(self.nodes), 'new node')}>"


def predict(result: Result, new: Any, level: Level) -> Prediction:
    fitted = Views.of(result.data) if isinstance(result.data, Graph) else result.data
    given = as_new_views(new, fitted, result.options)
    factorizer = None
    # A function or another library's estimator is named like package.name, and has no model here.
    is_foreign = "." in result.method and result.method not in components("method")
    if result.method != GIVEN and not is_foreign:
        plan = make_plan(result.method, result.data, result.options["ranks"], result.stage_options)
        check_abilities(plan, given, result.options["ranks"])
        factorizer = plan.factorizer
    if isinstance(given, Graph):
        if len(fitted.views) > 1 or fitted.has_features:
            # These edges belong to no view, so no model of the views can take them.
            ties = new_node_rows(Views.of(given), Views.of(Graph.edgeless(result.nodes)))
            return _prediction(ties.nodes, ties.views[0].matrix @ level.memberships)
        given = Views.of(given, fitted.views[0].name)
    rows = new_node_rows(given, fitted)
    projected = factorizer and rows.nodes and _project(factorizer, result, level, rows)
    return projected or _prediction(rows.nodes, _votes(fitted, level, rows))


def _project(factorizer: Factorizer, result: Result, level: Level, new: Views) -> Prediction | None:
    if level.edited or not level.factor.shape[1]:
        return None
    with blaming(factorizer):
        given: Any = new if factorizer.multiview else new.views[0].matrix
        layer = factorizer.project(result, level, given)
    if layer is None:
        return None
    layer = checked_layer(factorizer, layer, new.n_nodes, level.factor.shape[1])
    to_communities = indicator(level.columns, layer.rank).T
    return _prediction(new.nodes, csr_array(layer.strengths) @ to_communities, layer.factor)


def _votes(fitted: Views, level: Level, new: Views) -> csr_array:
    """Sum the neighbours' memberships, weighting each view by its loading on the community."""
    view_weights = np.ones((len(fitted.views), level.n_communities))
    if "views" in level.loadings and len(level.loadings["views"]) == len(view_weights):
        in_model = level.columns >= 0
        loadings = level.loadings["views"].to_numpy()[:, level.columns[in_model]] + 1e-9
        view_weights[:, in_model] = loadings / loadings.max(axis=0)
    votes = csr_array((new.n_nodes, level.n_communities))
    for old, view, weights in zip(fitted.views, new.views, view_weights, strict=True):
        if old.is_graph:
            sizes = np.abs(fitted.layer(old).adjacency.data)
            ties = view.matrix / (sizes.mean() if len(sizes) else 1)
        else:
            to_rows = indicator(np.flatnonzero(view.present), new.n_nodes).T
            ties = to_rows @ ties_to(old, view.matrix[view.present])
        votes += ties @ level.memberships * weights
    return votes


def _prediction(nodes: list[Hashable], votes: Any, factor: Matrix | None = None) -> Prediction:
    return Prediction(nodes, shares(canonical(votes).maximum(0)), factor)
