"""Entry points, broken plugins, name clashes, register, and the plugins command."""

import subprocess
import sys

import networkx as nx
import pytest

import commdetect
from commdetect import OptionError, PluginError, components, detect
from commdetect.cli import main
from commdetect.plugin.contracts import KINDS
from commdetect.plugin.registry import registry

PATH = nx.path_graph(6)
PLUGIN = '''
class Stripes(Method):
    """Deal the nodes out in turn."""

    name = "stripes"

    count: int = 2
    """How many piles."""

    def run(self, data, context):
        return Factors.from_labels([at % self.count for at in range(data.n_nodes)])

@hookimpl
def commdetect_methods():
    return [Stripes]
'''
BROKEN = {
    "a missing import": ("import absent_library", "No module named 'absent_library'"),
    "a syntax error": ("def (", "SyntaxError"),
    "an exit": ("raise SystemExit('no licence')", "SystemExit: no licence"),
    "no hook": ("", "announces no component"),
    "a misspelt hook": (
        PLUGIN.replace("commdetect_methods", "commdetect_method"),
        "Unknown hook 'commdetect_method'. Did you mean 'commdetect_methods'?",
    ),
    "a hook without its prefix": (PLUGIN.replace("commdetect_methods", "methods"), "'methods'"),
    "an unmarked hook": (PLUGIN.replace("@hookimpl", ""), "commdetect_methods is never called"),
    "a hook with arguments": (PLUGIN.replace("_methods()", "_methods(graph)"), "'graph'"),
    "a hook that raises": (PLUGIN.replace("[Stripes]", "1 / 0"), "ZeroDivisionError"),
    "no list": (PLUGIN.replace("[Stripes]", "Stripes"), "Return a list of classes"),
    "an instance": (PLUGIN.replace("[Stripes]", "[Stripes()]"), "must be a class derived"),
    "the wrong hook": (PLUGIN.replace("_methods", "_assigners"), "commdetect's Assigner"),
    "one name twice": (PLUGIN.replace("[Stripes]", "[Stripes] * 2"), "names two methods"),
    "no name": (PLUGIN.replace('name = "stripes"', ""), "Stripes needs a name"),
    "a misspelt method": (PLUGIN.replace("def run", "def fit"), "Stripes must implement run()"),
    "a reserved option": (PLUGIN.replace("count", "seed"), "'seed', which detect keeps"),
}


def listing(capsys, *args):
    assert main(["plugins", *args]) == 0
    return " ".join(capsys.readouterr().out.split())


def striped(label, count=2):
    class Striped(commdetect.Method):
        name = label

        def run(self, data, context):
            return commdetect.Factors.from_labels([at % count for at in range(data.n_nodes)])

    return Striped


def test_every_built_in_loads():
    assert registry().failures == []
    assert registry().clashes() == []
    expected = {"auto", "dssnmf", "dsnmf", "mulnmf", "fkm", "ism", "louvain", "leiden", "infomap"}
    assert expected <= set(components("method"))


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_plugin_is_named_with_its_fault_and_stops_no_other(install, capsys, fault):
    source, reason = BROKEN[fault]
    found = install(bad=source, good=PLUGIN)
    assert [entry.qualified_name for entry in found.entries] == ["good:stripes"]
    assert len(detect(PATH, "stripes", count=3).partition) == 3
    failures = listing(capsys).partition("Failed to load ")[2]
    assert failures.startswith("bad (bad_plugin): ")
    assert reason in failures


def test_an_unknown_name_points_at_the_plugin_that_failed(install):
    install(bad="import absent_library\n" + PLUGIN)
    with pytest.raises(OptionError, match=r"Unknown method 'stripes'.*bad .*absent_library"):
        detect(PATH, "stripes")


def test_a_built_in_keeps_its_name(install, capsys):
    install(rival=PLUGIN.replace('"stripes"', '"leiden"'))
    assert detect(PATH, "leiden").partition == detect(PATH, "commdetect:leiden").partition
    theirs = detect(PATH, "rival:leiden")
    assert (theirs.method, theirs.partition) == ("rival:leiden", [{0, 2, 4}, {1, 3, 5}])
    assert "'leiden' from rival clashes with that from commdetect" in listing(capsys)


def test_an_ambiguous_name_raises_with_both_providers(install):
    install(first=PLUGIN, second=PLUGIN.replace("= 2", "= 3"))
    with pytest.raises(OptionError, match="'first:stripes' or 'second:stripes'"):
        detect(PATH, "stripes")
    assert len(detect(PATH, "second:stripes").partition) == 3


def test_register_replaces_and_unregister_removes():
    first = striped("mine")
    assert commdetect.register(first) is first
    assert len(detect(PATH, "mine").partition) == 2
    second = commdetect.register(striped("mine", 3))
    assert len(detect(PATH, "mine").partition) == 3
    commdetect.unregister(second)
    assert "mine" not in components("method")


def test_register_warns_of_a_clash():
    with pytest.warns(UserWarning, match="Select it as 'registered:leiden'"):
        commdetect.register(striped("leiden", 6))
    assert len(detect(PATH, "leiden").partition) < 6
    assert len(detect(PATH, "registered:leiden").partition) == 6


@pytest.mark.parametrize("given", [len, dict, striped("mine")()])
def test_register_refuses_what_is_no_component_class(given):
    with pytest.raises(PluginError, match="must be a class derived"):
        commdetect.register(given)


def test_a_registered_component_works_in_parallel_runs():
    commdetect.register(striped("mine", 3))
    frame = commdetect.compare([PATH], ["mine"], seeds=2, n_jobs=2, quiet=True)
    assert frame["status"].tolist() == ["ok", "ok"]
    assert frame["n_communities"].tolist() == [3, 3]


def test_an_unknown_kind_gets_the_nearest():
    with pytest.raises(OptionError, match="Did you mean 'method'"):
        components("methods")


@pytest.mark.parametrize("kind", KINDS)
def test_the_listing_has_every_component_with_every_option(capsys, kind):
    everything = listing(capsys)
    for name, component in components(kind).items():
        own = listing(capsys, name)
        assert " ".join(component.__doc__.split("\n\n")[0].split()) in everything
        for option, field in component.model_fields.items():
            assert f"--{option.replace('_', '-')} (" in own
            assert " ".join(field.description.split()) in everything


def test_the_listing_shows_provider_defaults_and_bounds(install, capsys):
    install(good=PLUGIN)
    assert listing(capsys, "stripes") == (
        "Methods stripes (from good 1.2, no ranks) Deal the nodes out in turn. "
        "--count (default 2) How many piles."
    )
    assert "--p (default 1.4; > 1 and < 2)" in listing(capsys, "dssnmf")
    assert "leiden" not in listing(capsys, "evaluators")


def test_the_listing_refuses_an_unknown_name(capsys):
    assert main(["plugins", "liden"]) == 1
    assert "Did you mean 'leiden'?" in capsys.readouterr().err


def test_the_listing_loads_no_numerical_library():
    script = "import sys, commdetect.cli as c; c.main(['plugins']); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    loaded = set(run.stdout.splitlines()[-1].split())
    assert "commdetect_plugins.evaluators" in loaded
    heavy = {"numpy", "scipy", "numba", "pandas", "networkx", "igraph", "sklearn", "matplotlib"}
    assert not heavy & loaded
