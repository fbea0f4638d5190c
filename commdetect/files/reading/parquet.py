"""Reads Parquet: a file, or the files of a folder or pattern as one table."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from pandas import DataFrame
from pyarrow import parquet

from ...base.errors import ContentError
from ...data.edges import EdgeTable
from ...data.foreign import from_arrow
from ...data.tabular import names
from ...data.tabular.frames import frame_edges, sample_columns
from ...data.tabular.roles import EdgeOptions, choose_roles
from ..limits import require_room_for_rows
from .source import Source


def read_frame(source: Source) -> DataFrame:
    """Return the table, with an index that holds more than row numbers as its first columns."""
    try:
        frame = from_arrow(_joined(source) if source.parts else parquet.read_table(source.stream))
    except MemoryError:  # Arrow's own is an ArrowException too.
        raise
    except pa.ArrowException as error:
        raise ContentError(f"It cannot be read as one Parquet table. {error}") from None
    if not any(frame.index.names) and frame.index.dtype.kind in "iu":
        return frame
    return frame.reset_index(names=[x or "" for x in frame.index.names], allow_duplicates=True)


def _joined(source: Source) -> pa.Table:
    """Partitions, such as day=3, become the last columns, unless the files have them too."""
    tables: list[pa.Table] = []
    for file, partitions in source.parts.items():
        table = parquet.read_table(file, partitioning=None)
        for key in [key for key in partitions if key not in table.column_names]:
            table = table.append_column(key, pa.repeat(partitions[key], len(table)))
        tables.append(table)
        first, own = tables[0].column_names, table.column_names
        if any(not name.startswith("__") for name in {*first} ^ {*own}):  # Not pandas' index.
            raise ContentError(
                f"{file} has the columns {own}, but the first file has {first}. Name the files of "
                "one table with a pattern, such as 'edges/part-*.parquet'."
            )
    return pa.concat_tables(tables, promote_options="permissive")


def read_parquet_edges(source: Source, options: EdgeOptions) -> EdgeTable:
    with suppress(pa.ArrowException):  # Reading it says which file is damaged.
        files = source.parts or [source.stream]
        require_room_for_rows(sum(parquet.read_metadata(file).num_rows for file in files))
    frame = read_frame(source).rename(columns=str)
    if frame.empty:
        raise ContentError("It holds no data.")
    frame = frame.drop(columns=idle_keys(list(frame), source.parts, options))
    try:
        return frame_edges(frame, choose_roles(sample_columns(frame), options), options)
    except ContentError as error:
        row = "" if error.line is None else f"Row {error.line + 1}: "
        raise ContentError(f"{row}{error}") from None


def idle_keys(header: list[str], parts: Mapping[Path, Any], options: EdgeOptions) -> list[str]:
    """Return the partition keys to drop: all but those named as an end, weight or layer."""
    keys: Mapping[str, Any] = next(iter(parts.values()), {})
    if options.columns is not None or len(header) - len(keys) < 2:
        return []
    roles = {*names.LAYERS, *names.WEIGHTS, *map(names.plain, options.named().values())}
    roles |= {names.plain(header[at]) for x in names.pairs(header) for at in x.ends}
    return [key for key in keys if names.plain(key) not in roles]
