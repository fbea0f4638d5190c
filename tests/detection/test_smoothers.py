"""What `track` hands to a smoother, and what it accepts in return."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import commdetect
from commdetect import OptionError, PluginError, Smoother, track
from commdetect.cli import main

SERIES = [nx.ring_of_cliques(count, 6) for count in (3, 4, 5)]


def smoother(function):
    class Probe(Smoother):
        """A probe."""

        name = "probe"

        def smooth(self, windows, memory, alone, previous):
            return function(windows, memory, alone, previous)

    return Probe


def test_a_smoother_sees_each_window_alone_and_the_previous_answer():
    seen = []

    def last_for_all(windows, memory, alone, previous):
        for step in range(len(windows)):
            before = previous().n_communities if step else None
            seen.append((memory, alone(step).n_communities, before))
            yield windows[-1]

    results = track(SERIES, memory=0.5, smoother=smoother(last_for_all)).results
    assert seen == [(0.5, 3, None), (0.5, 4, 5), (0.5, 5, 5)]
    assert [len(result.nodes) for result in results] == [18, 24, 30]


def test_a_layer_is_a_series_of_the_windows_that_have_it():
    sizes = []

    def unchanged(windows, *_):
        sizes.append([window.n_nodes for window in windows])
        return windows

    first, second, third = SERIES
    series = [{"a": first, "b": first}, {"a": second, "c": second}, {"a": third, "b": third}]
    track(series, smoother=smoother(unchanged))
    assert sorted(sizes) == [[18, 24, 30], [18, 30]]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda windows, *_: 1 / 0, "raised ZeroDivisionError"),
        (lambda windows, *_: (windows[at] for at in (0, 9)), "raised IndexError"),
        (lambda windows, *_: windows[:2], "returned fewer graphs"),
        (lambda windows, *_: SERIES, "returned a networkx"),
        (lambda windows, *_: windows[:1] * 3, "returned a graph without the window's node"),
        (
            lambda windows, *_: [replace(x, adjacency=x.adjacency * np.nan) for x in windows],
            "returned an adjacency matrix with NaN",
        ),
    ],
)
def test_a_faulty_smoother_is_blamed(function, message):
    with pytest.raises(PluginError, match=f"The smoother 'probe' from .* {message}"):
        track(SERIES, smoother=smoother(function))


def test_a_smoother_is_chosen_by_name(capsys):
    with pytest.raises(OptionError, match="Did you mean 'fading'"):
        track(SERIES, smoother="fadin")
    broken = commdetect.register(smoother(lambda *_: []))
    try:
        assert main(["track", "planted-events", "--smoother", "probe"]) == 1
        assert "The smoother 'probe'" in capsys.readouterr().err
        assert len(track(SERIES, smoother="probe", memory=0).results) == 3
    finally:
        commdetect.unregister(broken)
