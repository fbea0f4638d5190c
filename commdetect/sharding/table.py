"""Opens a table of edges on a cluster, and finds what its columns hold."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..base.errors import ContentError, FileError, GraphError, OptionError, one_line
from ..base.wording import option
from ..data.sharded import Session
from ..data.tabular.columns import SAMPLE_ROWS
from ..data.tabular.frames import names_edges, sample_columns
from ..data.tabular.roles import EdgeOptions, Roles, choose_roles
from ..files.folders import partitioned_parts
from ..files.reading.parquet import idle_keys


def open_frame(edges: Any, options: EdgeOptions) -> dd.DataFrame:
    """Return a Dask frame as it is, and a Parquet file, folder or glob as one."""
    if isinstance(edges, str | PathLike):
        edges = _read_parquet(str(edges), options)
    if not isinstance(edges, dd.DataFrame):
        raise OptionError(
            "A scheduler takes a Dask DataFrame or the path of Parquet files, not this "
            f"{type(edges).__name__}. Write it to Parquet, or leave scheduler out."
        )
    index, bare = edges._meta.index, edges._meta.reset_index(drop=True)
    holds_ends = index.nlevels == 2 or (index.name is not None and not names_edges(bare))
    return edges.reset_index() if holds_ends else edges


def _read_parquet(path: str, options: EdgeOptions) -> dd.DataFrame:
    """Take the files that one machine would. Only Dask can list those of a URL."""
    where, parts = path, {}
    if "://" not in path:  # The workers have another working directory.
        parts = partitioned_parts(where := str(Path(path).expanduser().absolute()))
    try:
        frame = dd.read_parquet(list(map(str, parts)) or where, split_row_groups=True)
    except (OSError, ValueError) as error:
        reason = one_line(error.__cause__ or error)
        raise FileError(f"A scheduler takes Parquet, and cannot read {path}. {reason}") from None
    return frame.drop(columns=idle_keys(list(frame.columns), parts, options), errors="ignore")


def roles_in(session: Session, frame: dd.DataFrame, options: EdgeOptions) -> Roles:
    """Choose the columns by the first rows, as for any table."""
    heads: list[pd.DataFrame] = []
    for part in frame.to_delayed():
        head = dask.delayed(pd.DataFrame.head, pure=False)(part, SAMPLE_ROWS)
        heads += filter(len, session.gather(session.client.compute([head])))
        if sum(map(len, heads)) >= SAMPLE_ROWS:
            break
    if not heads or len(frame.columns) < 2:
        raise GraphError("The table has no edges. Give each edge a row, and each end a column.")
    try:
        roles = choose_roles(sample_columns(pd.concat(heads)), options)
    except ContentError as error:
        raise GraphError(str(error)) from None
    if roles.width > len(frame.columns):
        raise GraphError(f"columns gives {roles.width} roles for {len(frame.columns)} columns.")
    if roles.layer is not None:
        raise OptionError(
            f"The column {frame.columns[roles.layer]!r} holds layers, and a cluster takes one "
            f"graph. Pass {option('layer', None)} to add them up."
        )
    return roles


@dataclass(frozen=True)
class Rows:
    """The table on the workers, in Arrow tables with the columns source, target and any weight."""

    parts: list[Any]
    counts: list[int]
    """The number of rows in each part."""
    heaviest: float
    lightest: float
    n_unweighted: int
    """The number of rows in a column of weights that have none."""

    @classmethod
    def of(cls, session: Session, frame: dd.DataFrame, roles: Roles) -> Rows:
        used = [x for x in (roles.source, roles.target, roles.weight) if x is not None]
        frame = frame[[frame.columns[at] for at in used]]
        id_type, read = _id_type(frame.dtypes.iloc[:2]), dask.delayed(_as_arrow, pure=False)
        parts = session.own(session.client.compute([read(x, id_type) for x in frame.to_delayed()]))
        facts = session.gather([session.submit(_facts, part) for part in parts])
        counts, heaviest, lightest, unweighted = zip(*facts, strict=True)
        return cls(parts, list(counts), max(heaviest), min(lightest), sum(unweighted))

    def gathered(self, session: Session) -> pd.DataFrame:
        return pa.concat_tables(session.gather(self.parts)).to_pandas()


def _id_type(dtypes: pd.Series) -> pa.DataType:
    """Return the one type that holds the ids of both ends."""
    plain = [x.categories.dtype if isinstance(x, pd.CategoricalDtype) else x for x in dtypes]
    kinds = {dtype.kind for dtype in plain}
    if not kinds <= set("iufOU"):
        raise GraphError(
            f"On a cluster, ids are numbers or text, not {' and '.join(map(str, plain))}. "
            "Convert the two columns with astype(str)."
        )
    if kinds & set("OU"):
        return pa.large_string()
    return pa.float64() if "f" in kinds else pa.uint64() if kinds == {"u"} else pa.int64()


def _as_arrow(part: pd.DataFrame, id_type: pa.DataType) -> pa.Table:
    columns = {}
    for role, (name, column) in zip(("source", "target", "weight"), part.items(), strict=False):
        is_weight = role == "weight"
        try:
            values = pa.array(column, from_pandas=True)
            columns[role] = values.cast(pa.float64() if is_weight else id_type, safe=not is_weight)
        except pa.ArrowException as error:
            raise GraphError(f"The column {name!r} cannot be read as {role}s: {error}") from None
        if not is_weight and values.null_count:
            raise GraphError(f"A {role} in the column {name!r} is empty. Drop such rows.")
    return pa.table(columns)


def weights_of(table: pa.Table) -> np.ndarray:
    """Return the weights, with 1 where there is none."""
    return np.nan_to_num(table["weight"].to_numpy(), nan=1, posinf=np.inf, neginf=-np.inf)


def _facts(table: pa.Table) -> tuple[int, float, float, int]:
    if "weight" not in table.column_names:
        return len(table), 1.0, 1.0, 0
    weights, unset = weights_of(table), pc.is_null(table["weight"], nan_is_null=True)
    return len(table), weights.max(initial=0), weights.min(initial=0), pc.sum(unset).as_py() or 0
