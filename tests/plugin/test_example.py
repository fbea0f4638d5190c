"""The example distribution, built and installed as a stranger's would be."""

import os
import subprocess
import sys

import pytest

from support import ROOT

EXAMPLE = ROOT / "plugins" / "example"


@pytest.fixture(scope="module")
def python_with_example(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--disable-pip-version-check"]
    install = [sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", target]
    subprocess.run([*install, EXAMPLE], check=True)

    def run(script, *args):
        environment = os.environ | {"PYTHONPATH": str(target), "COLUMNS": "200"}
        command = [sys.executable, "-c", script, *args]
        done = subprocess.run(command, env=environment, cwd=target, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_example_appears_in_plugins_detect_and_compare(python_with_example):
    def command(*args):
        return python_with_example("import sys, commdetect.cli as c; sys.exit(c.main())", *args)

    assert "propagation (from commdetect-example 0.1.0" in command("plugins")
    detected = command("detect", "karate", "--method", "propagation", "--max-sweeps", "50")
    assert "Result of propagation on 34 nodes" in detected
    compared = python_with_example(
        "import commdetect\n"
        "settings = dict(seeds=1, metrics=['modularity'], quiet=True)\n"
        "frame = commdetect.compare(['karate'], ['propagation'], **settings)\n"
        "print(*frame.loc[0, ['method', 'status']], frame.loc[0, 'modularity'] > 0.2)"
    )
    assert compared.split() == ["propagation", "ok", "True"]


def test_the_example_conforms_and_finds_cliques(python_with_example):
    printed = python_with_example(
        "import commdetect, networkx as nx\n"
        "commdetect.testing.check_component(commdetect.components('method')['propagation'])\n"
        "print(*map(len, commdetect.detect(nx.ring_of_cliques(3, 10), 'propagation').partition))"
    )
    assert printed.split() == ["10", "10", "10"]


def test_the_example_is_short_and_is_what_the_tutorial_shows():
    source = (EXAMPLE / "commdetect_example.py").read_text()
    assert len(source.splitlines()) < 50
    assert source in (ROOT / "docs" / "plugins.md").read_text()
