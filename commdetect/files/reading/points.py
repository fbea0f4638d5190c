"""Reads a table of points, which may be a file of embeddings."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...base.errors import ContentError
from ...data.tabular.columns import Column
from ...data.views import Features
from .cells import Table
from .frames import log_size, table_frame
from .h5ad import read_representation
from .parquet import read_frame
from .source import UTF8, Source, opened

_WORD2VEC = r"\d+ [1-9]\d* *\n\S+ \S+ \S"
# A word and fractions, then only lines that end in numbers and quote no label.
_GLOVE = r'(?=[^-+.\d"#%]\S*( -?\d+\.[-+\de]+){3})((?!"\S.*" ).+( -?\d[-+.\de]*){3} *\n)++.*\Z'


def read_points(
    path: str, stays_text: Callable[[Column], bool], use_rep: str | None, **options: Any
) -> pd.DataFrame | Features:
    """As ``read_table``, but keep Parquet's own types, and read word2vec's and GloVe's text.

    An h5ad file has no columns to choose from, and gives features at once.
    """
    header, remarks = options.pop("header", None), []
    with opened(path, options.pop("encoding", UTF8)) as source:
        if source.is_hdf5:
            return Features(*read_representation(source, use_rep))
        if use_rep is not None:
            raise ContentError("It is no h5ad file, so leave --use-rep out.")
        if source.is_parquet:
            frame = read_frame(source).rename(columns=str)
        elif not (header or options) and re.match(f"{_WORD2VEC}|{_GLOVE}", source.opening_text()):
            frame = _word_vectors(source)
        else:
            table = Table(source, **options, whole=True)
            frame, remarks = table_frame(table, header, [], None, stays_text), table.remarks
    log_size(source.name, frame, remarks)
    return frame


def _word_vectors(source: Source) -> pd.DataFrame:
    """Nothing is quoted or a comment here, since " and # are words too."""
    lines = [(n, x.rstrip(" ")) for n, x in enumerate(source.text().split("\n"), 1) if x.strip()]
    height, width = len(lines), lines[0][1].count(" ")
    if width == 1:
        height, width = map(int, lines.pop(0)[1].split())
    if len(lines) != height:
        raise ContentError(f"It declares {height:,} vectors, but has {len(lines):,}.", 1)
    labels, rows = [], []
    for number, line in lines:
        label, *cells = line.rsplit(" ", width)
        labels.append(label)
        cells += re.findall(r" (-?\d+\.\d+)$", label)  # Catch a line with one number too many.
        try:
            rows.append(np.array(cells, dtype=np.float64).reshape(width))
        except ValueError:
            raise ContentError(f"Expected a label and {width} numbers.", number) from None
    frame = pd.DataFrame(np.array(rows), columns=[f"V{at + 2}" for at in range(width)])
    frame.insert(0, "V1", labels)
    return frame
