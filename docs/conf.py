"""Sphinx's settings for the manual. ``make docs`` builds it into docs/_build/html."""

import sys
from importlib import metadata
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "_extensions"))

project = "commdetect"
release = metadata.version(project)

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "plain_markdown",
    "reference",
]
exclude_patterns = ["_build"]

myst_heading_anchors = 4  # The anchors that GitHub gives headings, so links work in both places.
nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_raise_on_error = True
nb_execution_show_tb = True
nb_execution_timeout = 300  # The first cell to call a kernel may have to compile it.
nb_merge_streams = True

autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_copy_source = False
html_show_copyright = False
html_static_path = ["_static"]
html_css_files = ["manual.css"]
