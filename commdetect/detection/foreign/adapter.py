"""What the host needs to know of a function or estimator, and the inputs that it can offer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

from ...base.errors import GraphError
from ...base.factors import Matrix
from ...data.graph import Graph
from ...data.views import Views


@dataclass(frozen=True)
class Adapter(ABC):
    """Calls one kind of object in the way that its library expects."""

    subject: Any
    options: Mapping[str, Any]
    directed: bool = False
    """Whether the user asked for the graph's directions."""

    can_be_directed: ClassVar[bool] = False

    @property
    def takes_ranks(self) -> bool:
        return False

    @property
    def own_ranks(self) -> int | None:
        """The number of communities that the user has set on the object itself."""
        return None

    @property
    def asks_for_arcs(self) -> bool:
        return False

    @property
    def takes_features(self) -> bool:
        return False

    def notes(self, data: Graph | Views) -> list[str]:
        """Return notes on how the input was converted, where that might surprise the user."""
        return []

    def check(self) -> None:  # noqa: B027
        """Raise if the object cannot be called with these options."""

    @abstractmethod
    def prepare(
        self, data: Graph | Views, ranks: tuple[int, ...] | None, seed: int
    ) -> Callable[[], Any]:
        """Convert the data, and return the call that does the method's own work."""


def has_features(data: Graph | Views) -> bool:
    return isinstance(data, Views) and data.has_features


def feature_matrix(data: Graph | Views) -> Matrix:
    """Return a copy of all tables side by side, a row a node. It is sparse if any of them is."""
    if not (isinstance(data, Views) and data.has_features):
        raise GraphError("This method asks for features, and the data have no feature table.")
    tables = [view.matrix for view in data.views if not view.is_graph]
    if any(map(issparse, tables)):
        return hstack([csr_array(table) for table in tables], format="csr")
    return np.hstack(tables)
