"""Lets the pages be plain Markdown, which reads well in the repository too.

Sphinx needs directives for navigation and for code that runs. They are added as a page is read.
"""

import re

from sphinx.application import Sphinx

_NOTEBOOK_HEADER = "---\nfile_format: mystnb\nkernelspec:\n  name: python3\n---\n"


def hidden_toctree(pages: list[str], caption: str = "") -> str:
    """Return the directive that puts these pages into the sidebar."""
    options = [":hidden:", f":caption: {caption}"] if caption else [":hidden:"]
    return "\n".join(["", "```{toctree}", *options, "", *pages, "```", ""])


def _with_navigation(index: str) -> str:
    """Give the sidebar a group for each section, with the pages that start its list items."""
    for section in index.split("\n## ")[1:]:
        pages = re.findall(r"^- \[.*?\]\(([^)#]+)\.md\)", section, re.M)
        if pages:
            index += hidden_toctree(pages, caption=section.partition("\n")[0])
    return index


def _add_directives(app: Sphinx, page: str, source: list[str]) -> None:
    if page.startswith("tutorials/"):
        source[0] = _NOTEBOOK_HEADER + source[0].replace("```python", "```{code-cell} python")
    elif page == "index":
        source[0] = _with_navigation(source[0].replace("../CHANGELOG.md", "generated/changelog.md"))


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", _add_directives)
    return {"parallel_read_safe": True}
