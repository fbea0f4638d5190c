"""Tables of features on the command line: points alone, or beside a graph."""

from __future__ import annotations

import shlex
from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Annotated, Any

from ..base.errors import GraphError, OptionError, suggest
from .common import GraphFile, TableFile, load_sample, panel_option

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..data.tabular.columns import Column
    from ..data.views import Features
    from ..plugin.datasets import Sample


@dataclass(frozen=True)
class FeatureOptions:
    """Where features come from, and the options of :class:`Features`."""

    points: Annotated[
        bool | None, panel_option("Features", "", "The file is a table of points, one in each row.")
    ] = None
    features: Annotated[
        str | None,
        panel_option("Features", "FILE", "A table with a row for each node of the graph."),
    ] = None
    id_column: Annotated[
        str | None, panel_option("Features", "NAME", "The column that names the rows, or none.")
    ] = None
    skip_columns: Annotated[
        str | None, panel_option("Features", "A,B", "Columns of the table that are not features.")
    ] = None
    use_rep: Annotated[
        str | None,
        panel_option("Features", "NAME", "X or a name in obsm, of an h5ad file. By default X_pca."),
    ] = None
    n_neighbors: Annotated[
        int | None, panel_option("Features", "N", "How many nearest neighbours each row has.")
    ] = None
    distance: Annotated[
        str | None,
        panel_option(
            "Features", "NAME", "euclidean, cosine, correlation, manhattan or precomputed."
        ),
    ] = None
    scale_columns: Annotated[
        bool | None, panel_option("Features", "", "Whether to scale each column on its own.")
    ] = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def load(
        self, source: str, reading: GraphFile, options: dict[str, Any], directed: bool | None
    ) -> Sample:
        """Load the graph argument as :func:`load_sample` does, with any features as a view."""
        from ..data.alignment import as_data, has_views, named_views
        from ..data.views import Features
        from ..plugin.datasets import Sample

        if self.points:
            of_tables = {field.name for field in fields(TableFile)}
            if others := sorted(
                {*reading.given(), *self.given().keys() & {"features"}} - of_tables
            ):
                raise OptionError(f"--{others[0]} is for a graph, and not for --points.")
            return Sample(self._configured(self._read(source, reading.given(), [])))
        sample = load_sample(source, reading, options, directed)
        if not self.given():
            return sample
        views = named_views(sample.graph) if has_views(sample.graph) else {"links": sample.graph}
        if self.features is not None:
            views["features"] = self._read(self.features, {}, as_data(sample.graph).nodes)
        tables = {name: self._configured(v) for name, v in views.items() if isinstance(v, Features)}
        if not tables:
            raise OptionError(f"{source} has no features. Add --points, or --features FILE.")
        return replace(sample, graph=views | tables)

    def _configured(self, table: Features) -> Features:
        metric: Any = self.distance
        return replace(table, n_neighbors=self.n_neighbors, metric=metric, scale=self.scale_columns)

    def _read(self, path: str, reading: dict[str, Any], nodes: list[Hashable]) -> Features:
        """Read a table. A row is the node that is written the same way, if there is one."""
        from ..data.tabular import names
        from ..data.tabular.labels import as_text
        from ..data.vectors import with_vectors_spread
        from ..data.views import Features
        from ..files.reading.points import read_points

        skipped = [name.strip() for name in (self.skip_columns or "").split(",") if name]

        def is_text(column: Column) -> bool:
            if column.name in (self.id_column, *skipped):
                return True
            if self.id_column or self.distance == "precomputed":
                return False
            return column.plain_name in names.NODES or _numbers_rows(column, bool(nodes))

        table = read_points(path, is_text, self.use_rep, **reading)
        if isinstance(table, Features):
            if self.id_column or skipped:
                raise OptionError(f"{path} takes --use-rep, and no --id-column or --skip-columns.")
            return Features(table.table, _as_nodes(table.nodes, nodes))
        ids = None if self.id_column == "none" else self.id_column
        for name in filter(None, (ids, *skipped)):
            if name not in table:
                raise OptionError(f"{path} has no column {name!r}. {suggest(name, table.columns)}")
        table = with_vectors_spread(table.drop(columns=[name for name in skipped if name != ids]))
        ids = ids if self.id_column else _id_column(table, is_needed=bool(nodes))
        table = table if ids is None else table.set_index(ids)
        _require_features(path, table, skipped)
        labels = list(map(as_text, table.index)) if ids is None else table.index.tolist()
        return Features(table, _as_nodes(labels, nodes))


def _as_nodes(labels: Any, nodes: list[Hashable]) -> list[Hashable]:
    from ..data.tabular.labels import appearance, as_text

    known = {appearance(as_text(node)): node for node in nodes}
    return [known.get(appearance(as_text(x)), x) for x in labels]


def _require_features(path: str, table: DataFrame, skipped: list[str]) -> None:
    """Refuse the columns that :class:`Features` would, with advice that works in a shell."""
    from ..data.features import table_view
    from ..data.tabular.names import is_id_name
    from ..data.views import Features

    refused = []
    for name, column in table.items():
        if column.dtype.kind in "iuf" and not is_id_name(name):
            continue
        try:
            table_view(name, Features(column.reset_index(drop=True)))
        except GraphError:
            refused.append(str(name))
    if refused:
        raise OptionError(
            f"In {path}, the column {refused[0]!r} holds neither numbers nor a few categories, but "
            f"values such as {table[refused[0]].dropna().iloc[0]!r}. Pass --skip-columns "
            f"{shlex.quote(','.join(skipped + refused))}, or --id-column if it names the rows."
        )


def _numbers_rows(column: Column, is_needed: bool) -> bool:
    """Whether an unnamed first column of distinct integers holds ids. Raise if it is ambiguous."""
    if column.name != "V1" or not all(map(str.isdecimal, column.cells)):
        return False
    numbers = set(map(int, column.cells))
    if len(numbers) < len(column.cells):
        return False
    if not is_needed and max(numbers) - min(numbers) >= len(numbers):
        raise OptionError(
            "The first column may hold ids or a feature. Pass --id-column V1 or --id-column none."
        )
    return True


def _id_column(table: DataFrame, is_needed: bool) -> str | None:
    """Return the column with a name such as "id", or else a first column of distinct texts."""
    import pandas as pd

    from ..data.tabular import names

    if table.empty or not isinstance(table.index, pd.RangeIndex):
        return None
    first = table.iloc[:, 0]
    likely = [name for name in table if names.plain(name) in names.NODES and table[name].is_unique]
    if likely or (first.dtype.kind not in "biuf" and first.is_unique):
        return likely[0] if likely else str(first.name)
    if is_needed:
        raise OptionError("No column of --features seems to name the nodes. Add --id-column NAME.")
    return None
