"""Every public name can be reached, is in the reference, and explains how to call it."""

import inspect
import re
import subprocess
import sys

import pytest

import commdetect
from support import ROOT

SUBPACKAGES = [
    value for name in commdetect.__all__ if inspect.ismodule(value := getattr(commdetect, name))
]
PUBLIC = {
    module.__name__: {
        name: value
        for name in module.__all__
        if not inspect.ismodule(value := getattr(module, name))
    }
    for module in (commdetect, *SUBPACKAGES)
}
# As the manual of 0.1.0 writes them, after "commdetect.".
RELEASED = """
    Assigner CommdetectError Context Dataset Evaluator Factorizer Factors.from_labels Features Graph
    Layer Method Preset Sample Stability.of Stages bridge_nodes compare components detect evaluate
    hookimpl load load_dataset partial_correlation_network read_graph read_table read_truth register
    stability unregister
"""


@pytest.mark.parametrize(
    "paths",
    [
        RELEASED,
        "plot.adjacency plot.community_colours plot.network",
        "reporting.write_comparison_report reporting.write_report",
        "testing.check_component",
        "comparison.summary",
    ],
    ids=lambda paths: paths.split()[0],
)
def test_released_paths_work_after_a_plain_import(paths):
    lines = ["import commdetect", *(f"commdetect.{path}" for path in paths.split())]
    subprocess.run([sys.executable, "-c", "\n".join(lines)], check=True)


def test_the_reference_lists_exactly_the_public_names():
    """``make docs`` gives each listed name a page, and fails on a link to one that has none."""
    page = (ROOT / "docs/api.md").read_text("utf-8")
    lists = re.findall(r"^- .*(?:\n  .*)*", page, re.M)
    listed = [f"commdetect.{name}" for name in re.findall(r"`(.*?)`", " ".join(lists))]
    expected = {f"{module}.{name}" for module, names in PUBLIC.items() for name in names}
    expected.remove("commdetect.comparison.compare")  # It stands once, at the top level.
    assert sorted(listed) == sorted(expected)


def public_functions():
    for names in PUBLIC.values():
        for value in names.values():
            if inspect.isfunction(value):
                yield value
            elif inspect.isclass(value):
                for name, member in dict(vars(value)).items():
                    if name.startswith("_") or name in inspect.get_annotations(value):
                        continue
                    if inspect.isfunction(method := getattr(member, "__func__", member)):
                        yield method


@pytest.mark.parametrize(
    "function", list(public_functions()), ids=lambda function: function.__qualname__
)
def test_a_docstring_names_each_parameter_and_the_return_value(function):
    text, signature = inspect.getdoc(function), inspect.signature(function)
    assert text
    entries = re.findall(r"^(\*{0,2}\w+(?:, \w+)*)(?: : .*)?$", text, re.M)
    named = {*re.findall(r"\w+", " ".join(entries)), *re.findall(r"``(\w+)``", text)}
    assert set(signature.parameters) - {"self", "cls"} <= named
    if signature.return_annotation not in (None, "None"):
        assert re.search(r"^Returns?\b|\band return\b|\. Return\b", text, re.M)
