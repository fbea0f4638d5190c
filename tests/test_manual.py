"""The guide's examples run, the README's output is true, and links work in the repository.

``make docs`` runs the tutorials, and checks the links of the site.
"""

import doctest
import re

import networkx as nx
import pytest
from matplotlib import pyplot

from commdetect.plugin.registry import registry
from support import ROOT

pytestmark = pytest.mark.usefixtures("_shared_workers")
README = ROOT / "README.md"
GUIDE = sorted((ROOT / "docs").glob("*.md"))
PAGES = [README, ROOT / "CHANGELOG.md", *GUIDE, *sorted((ROOT / "docs/tutorials").glob("*.md"))]
EXAMPLES = {
    page.name: "\n".join(blocks)
    for page in GUIDE
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_a_pages_examples_run_as_one_script(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry(), "entries", list(registry().entries))
    pyplot.switch_backend("agg")
    try:
        exec(compile(EXAMPLES[page], page, "exec"), {"__name__": "__main__"})
    finally:
        nx.config.backend_priority = []
        pyplot.close("all")


def test_the_readme_shows_real_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [session] = re.findall(r"^```pycon\n(.*?)^```", README.read_text("utf-8"), re.M | re.S)
    examples = doctest.DocTestParser().get_doctest(session, {}, README.name, str(README), 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.attempted > 0
    assert outcome.failed == 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
