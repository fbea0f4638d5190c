"""The networks of Netzschleuder, Tiago Peixoto's catalogue, downloaded on first use."""

from __future__ import annotations

import json
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from pydantic import AliasChoices, Field

from commdetect import FileError, OptionError, Sample

from .download import Downloaded

if TYPE_CHECKING:
    from pandas import DataFrame

_WEIGHTS = ("weight", "value")
_MAX_LISTED = 12


class Netzschleuder(Downloaded):
    """A network of the Netzschleuder catalogue, with a node attribute as the truth. Downloads."""

    name = "netzschleuder"
    credit = "Peixoto 2020, and the source that each network's page cites"

    entry: str = Field(validation_alias=AliasChoices("entry", "name"), min_length=1)
    """The catalogue's name, such as polbooks; karate/77 for one of several. Also called name."""
    truth: str | None = None
    """The node attribute that holds the known communities."""
    weights: str | None = None
    """The edge attribute that holds weights. By default weight or value, if there is one."""
    url: str = "https://networks.skewed.de/"
    """Where the catalogue is, or a mirror."""

    def load(self) -> Sample:
        collection, network, facts = self._look_up()
        archive = self.fetch(f"net/{quote(collection)}/files/{quote(network)}.csv.zip", "zip")
        try:
            nodes = _table(archive, "nodes.csv", self.truth).set_index("index")
            graph = self._graph(nodes, _table(archive, "edges.csv"), facts)
        except (KeyError, ValueError) as error:
            raise FileError(f"{archive} is not in Netzschleuder's layout: {error}.") from error
        return Sample(graph, None if self.truth is None else self._communities(nodes))

    def _look_up(self) -> tuple[str, str, dict[str, Any]]:
        """Return the names of the collection and the network, and what is known of the network."""
        collection, _, network = self.entry.partition("/")
        record = json.loads(self.fetch(f"api/net/{quote(collection)}", "json").read_bytes())
        if not (isinstance(record, dict) and record.get("nets") and "analyses" in record):
            raise FileError(f"{self.url} lists no networks under {collection!r}. Check the name.")
        networks = [str(each) for each in record["nets"]]
        if not network and len(networks) == 1:
            network = networks[0]
        if network not in networks:
            choices = _listed([f"{collection}/{each}" for each in networks])
            raise OptionError(f"{self.entry!r} does not name one network. Choose from: {choices}.")
        return collection, network, record["analyses"].get(network, record["analyses"])

    def _graph(self, nodes: DataFrame, edges: DataFrame, facts: dict[str, Any]) -> Any:
        import numpy as np

        from commdetect import Graph

        numeric = edges.drop(columns=["source", "target"]).select_dtypes("number")
        column = self.weights or next((name for name in _WEIGHTS if name in numeric), None)
        if column is not None and column not in numeric:
            raise OptionError(
                f"{self.entry} has no edge weights called {column!r}. It has: {_listed(numeric)}."
            )
        sources, targets = (nodes.index.get_indexer(edges[end]) for end in ("source", "target"))
        if (sources < 0).any() or (targets < 0).any():
            raise ValueError("an edge ends at a node that nodes.csv lacks")
        weights = None if column is None else numeric[column]
        graph = Graph.from_edges(
            nodes.index.tolist(), sources, targets, weights, directed=bool(facts["is_directed"])
        )
        # The catalogue calls any tree bipartite, so also require that no node is in both columns.
        is_target = np.bincount(targets, minlength=len(nodes)) > 0
        has_sides = facts.get("is_bipartite") and not is_target[sources].any()
        described = nodes.drop(columns="_pos", errors="ignore").reset_index(drop=True)
        return replace(
            graph,
            sides=is_target if has_sides else None,
            attributes=described if described.shape[1] else None,
        )

    def _communities(self, nodes: DataFrame) -> list[set[Hashable]]:
        if self.truth not in nodes:
            known = _listed(name for name in nodes if name != "_pos")
            raise OptionError(
                f"{self.entry} has no node attribute {self.truth!r}. It has: {known}."
            )
        labels = nodes[self.truth].dropna()
        if labels.empty or labels.str.startswith(("array(", "[")).any():
            raise OptionError(
                f"The attribute {self.truth!r} of {self.entry} does not give nodes one label each. "
                "Choose another."
            )
        return [set(members.index.tolist()) for _, members in labels.groupby(labels)]


def _table(archive: Path, name: str, text_column: str | None = None) -> DataFrame:
    """Read a table whose header is like ``# index, name, _pos``. A label such as NA stays text."""
    from zipfile import ZipFile

    import pandas as pd

    with ZipFile(archive) as files, files.open(name) as file:
        table = pd.read_csv(
            file,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=["", "nan"],
            dtype={text_column: str},
            low_memory=False,
        )
    return table.rename(columns=lambda column: column.lstrip("# "))


def _listed(names: Any) -> str:
    names = list(names)
    return ", ".join(names[:_MAX_LISTED] + (["…"] if names[_MAX_LISTED:] else [])) or "none"
