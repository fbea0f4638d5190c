"""Fills the templates, and writes a page that needs no other file."""

from __future__ import annotations

import json
import warnings
from base64 import b64encode
from collections.abc import Callable, Sequence
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from io import BytesIO
from math import isfinite
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import style
from matplotlib.figure import Figure
from pandas import DataFrame

from ..base.atomic import FilePath, replacing
from ..base.text import short_labels
from ..base.wording import counted

# Text stays text, for the browser's fonts and for editors, and equal figures give equal bytes.
_SVG = {"svg.fonttype": "none", "svg.hashsalt": "commdetect", "savefig.dpi": 200, "font.size": 9}


def _rows(table: DataFrame) -> str:
    """Return a table's header and rows as JSON, with numbers as numbers and null for a gap."""

    def cell(value: Any) -> Any:
        if value is None:
            return None
        is_number = type(value) is int or (isinstance(value, float) and isfinite(value))
        return value if is_number else str(value)

    cells = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    return json.dumps([list(map(cell, row)) for row in (table.columns, *cells)])


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    counted=counted,
    rows=_rows,
    short_labels=short_labels,
    fixed=lambda value: "–" if value != value else f"{value:z.2f}",
    thousands="{:,}".format,
)


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(**values)


def write_page(path: FilePath, template: str, scripts: Sequence[str] = (), **values: Any) -> None:
    """Write a page with its style and scripts inside, under a policy that lets nothing else in."""
    script = "\n".join(map(_static, ["page.js", *scripts]))
    page = render(
        template,
        css=_static("report.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        version=version("commdetect"),
        **values,
    )
    with replacing(path) as draft:
        draft.write_bytes(page.encode(errors="backslashreplace"))


def picture(draw: Callable[..., object], size: tuple[float, float]) -> str:
    """Return as an SVG data address what ``draw(ax=...)`` draws, whatever the user's style is."""
    drawing = BytesIO()
    with style.context(["default", _SVG]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size)
        draw(ax=figure.add_axes((0, 0, 1, 1)))
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(drawing, format="svg", bbox_inches="tight", metadata=metadata)
    return "data:image/svg+xml;base64," + b64encode(drawing.getvalue()).decode()


def _static(name: str) -> str:
    return files(__package__).joinpath("static", name).read_text(encoding="utf-8")
