"""Reads tables whose labels must stay text: of attributes, names or timed edges."""

from __future__ import annotations

from typing import Any

from pandas import DataFrame, Index

from ...base.atomic import FilePath
from ...data.dtypes import with_types
from ...data.ids import NodeIndex
from ...data.node_tables import id_column
from ...data.tabular.columns import Column
from ..writing import typed_text
from .cells import Row, Table, require_distinct
from .frames import numbers_of, refuse_summaries
from .h5ad import read_observations
from .headers import take_header
from .parquet import read_frame
from .source import UTF8, Source, opened


def read_text_table(path: FilePath, *, encoding: str = UTF8, **options: Any) -> DataFrame:
    """Return a table's cells as text, by line, under its header or the names in ``columns``."""
    with opened(path, encoding) as source:
        if source.is_parquet:
            return read_frame(source).rename(lambda row: row + 1)
        return _as_text(*_named_columns(source, **options))


def read_keyed_table(
    path: FilePath, nodes: NodeIndex | None = None, *, encoding: str = UTF8, **options: Any
) -> DataFrame:
    """Return a table with pandas' types, indexed by the text of the column with the ``nodes``."""
    with opened(path, encoding) as source:
        if source.is_parquet:
            return read_frame(source)
        if source.is_hdf5:
            return read_observations(source)
        table, columns = _named_columns(source, **options)
        texts = _as_text(table, columns)
        keys = columns.pop(id_column(texts, nodes, str(path), False) or 0 if nodes else 0)
        numeric = [column for column in columns if not column.has_words]
        for column in numeric:
            table.numbers.settle(zip(texts.index, column.cells, strict=True))
        refuse_summaries(table, numeric)
        numbers = {str(column.name): numbers_of(table, column) for column in numeric}
    return with_types(texts.set_index(keys.name), numbers, source.suffix == ".xlsx")


def _named_columns(
    source: Source, header: bool | None = None, columns: str | None = None, **options: Any
) -> tuple[Table, list[Column]]:
    table = Table(source, **options, whole=True)
    top = take_header(table, True if header is None and not columns else header)
    if columns:
        top = Row(0, [name.strip() for name in columns.split(",")])
    elif top is None:
        top = Row(0, [f"V{at + 1}" for at in range(table.width())])
    require_distinct((name for name in top.cells[: top.width] if name != "-"), top.line)
    table.require_width(0, top.width)
    return table, [column for column in table.columns(top, top.width) if column.name != "-"]


def _as_text(table: Table, columns: list[Column]) -> DataFrame:
    cells = {x.name: [typed_text(cell) or None for cell in x.cells] for x in columns}
    return DataFrame(cells, Index([row.line for row in table.head], name="line"), dtype=object)
