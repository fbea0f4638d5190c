"""Writes the generated pages, and expands the lists of api.md into tables that link to them.

Sphinx warns of a page that nothing lists, so a public name that api.md lacks fails the build.
"""

import inspect
import re
import shutil
import textwrap
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.ext.napoleon import NumpyDocstring
from sphinx.pycode import ModuleAnalyzer

import commdetect
import plugin_tables
from plain_markdown import hidden_toctree

_CLASS_OPTIONS = """\
   :members:
   :undoc-members:
   :inherited-members: BaseModel, BaseEstimator, ClusterMixin, BaseException, tuple
   :exclude-members: model_config, get_metadata_routing
"""
_CHANGELOG = "```{include} ../../CHANGELOG.md\n:relative-docs: docs/\n```\n"


def _public_names() -> dict[str, Any]:
    """Return what each name stands for. One that a subpackage repeats is listed once."""
    names = {}
    for name in commdetect.__all__:
        value = getattr(commdetect, name)
        if not inspect.ismodule(value):
            names[name] = value
            continue
        for member in value.__all__:
            if getattr(commdetect, member, None) is not getattr(value, member):
                names[f"{name}.{member}"] = getattr(value, member)
    return names


def _docstring(name: str, value: Any) -> str:
    if inspect.isclass(value) or inspect.isfunction(value):
        return inspect.getdoc(value)
    # Python keeps no docstring for a type alias or an instance, so read it from the source.
    stub = Path(commdetect.__file__).with_suffix(".pyi").read_text("utf-8")
    module = "commdetect" + re.search(rf"^from (\S+) import {name} ", stub, re.M)[1]
    return "\n".join(ModuleAnalyzer.for_module(module).find_attr_docs()["", name])


def _page_of(name: str, value: Any) -> str:
    module, _, member = f"commdetect.{name}".rpartition(".")
    if inspect.isclass(value) and issubclass(value, BaseException):
        directive = f".. autoexception:: {member}\n   :members:\n   :show-inheritance:\n"
    elif inspect.isclass(value):
        directive = f".. autoclass:: {member}\n{_CLASS_OPTIONS}"
    elif inspect.isfunction(value):
        directive = f".. autofunction:: {member}\n"
    else:
        directive = f".. data:: {member}\n\n{textwrap.indent(_docstring(name, value), '   ')}\n"
    return f"{name}\n{'=' * len(name)}\n\n.. currentmodule:: {module}\n\n{directive}"


def _write_pages(app: Sphinx) -> None:
    pages = {f"{name}.rst": _page_of(name, value) for name, value in _public_names().items()}
    pages |= {f"{page}.md": plugin_tables.details(page) for page in plugin_tables.PAGES}
    pages["changelog.md"] = _CHANGELOG
    folder = Path(app.srcdir, "generated")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, text in pages.items():
        (folder / name).write_text(text, "utf-8")


def _table_of_names(listed: re.Match[str]) -> str:
    names = re.findall(r"`([\w.]+)`", listed[0])
    public, lines = _public_names(), ["```{eval-rst}", ".. list-table::", ""]
    for name in names:
        summary = " ".join(_docstring(name, public[name]).partition("\n\n")[0].split())
        lines += [f"   * - :obj:`{name} <commdetect.{name}>`", f"     - {summary}"]
    table = "\n".join([*lines, "```"])
    return table + hidden_toctree([f"generated/{name}" for name in names])


def _table_of_components(marker: re.Match[str]) -> str:
    return plugin_tables.overview(marker[1]) + "\n" + hidden_toctree([f"generated/{marker[1]}"])


def _expand_index(app: Sphinx, page: str, source: list[str]) -> None:
    if page == "api":
        text = re.sub(r"^- (`[\w.]+`,\s+)*`[\w.]+`$", _table_of_names, source[0], flags=re.M)
        source[0] = re.sub(r"<!-- table: (\S+) -->", _table_of_components, text)


def _convert_docstring(
    app: Sphinx, what: str, name: str, value: Any, options: Any, lines: list[str]
) -> None:
    """Turn numpy-style sections into reStructuredText.

    The napoleon extension would also take the words before a colon in an attribute's docstring
    for its type.
    """
    if lines and lines[0].startswith("Alias for field number"):  # NamedTuple's placeholder.
        lines.clear()
    lines[:] = NumpyDocstring(lines).lines()


def _check_docstring_links(app: Sphinx, doctree: nodes.document) -> None:
    """Warn of a role such as :func:`detect` that leads nowhere.

    Sphinx's own ``nitpicky`` would also warn of each annotation with another library's type.
    """
    for link in doctree.findall(pending_xref):
        is_role = isinstance(link[0], nodes.literal)
        if is_role and link.get("refdomain") == "py":
            link["refwarn"] = link["refspecific"] = True


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", _write_pages)
    app.connect("source-read", _expand_index)
    app.connect("autodoc-process-docstring", _convert_docstring)
    app.connect("doctree-read", _check_docstring_links)
    return {"parallel_read_safe": True}
