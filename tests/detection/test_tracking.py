"""`track`: events, memory, windows, and what becomes of a timeline."""

import re
from datetime import date
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import commdetect
from commdetect import Bipartite, CommdetectError, load_dataset, track
from commdetect.cli import main


@pytest.fixture(scope="module")
def timeline():
    return track(load_dataset("planted-events", gap=3).series)


@pytest.fixture
def contacts():
    edges = pd.DataFrame(list(nx.ring_of_cliques(3, 5).edges), columns=["from", "to"])
    hours = ["2024-01-31 09:10", "2024-01-31 09:50", "2024-01-31 12:00", "2024-02-05 10:00"]
    return edges.merge(pd.DataFrame({"when": hours[::-1]}), how="cross")


@pytest.mark.parametrize("turnover", [True, False])
@pytest.mark.parametrize("name", ["auto", "leiden"])
def test_planted_events_are_found_at_their_steps(name, turnover):
    sample = load_dataset("planted-events", turnover=turnover, absence=0.1)
    events = track(sample.series, name).events
    assert list(zip(events["step"], events["event"], strict=True)) == sample.events


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        ("WP", [[1, "split"]]),
        ("PW", [[1, "merged"]]),
        ("WWWP", [[3, "split"]]),
        ("PPPW", [[3, "merged"]]),
        ("WPPP", [[1, "split"]]),
        ("PP", []),
    ],
)
def test_a_change_at_either_end_of_the_series_is_found(states, expected):
    sizes = {"W": [60, 50, 40, 30, 20], "P": [30, 30, 50, 40, 30, 20]}
    series = [
        nx.random_partition_graph(sizes[x], 0.3, 0.015, seed=at) for at, x in enumerate(states)
    ]
    timeline = track(series)
    assert timeline.events[["step", "event"]].to_numpy().tolist() == expected
    assert [len(x.partition) for x in timeline.results] == [len(sizes[x]) for x in states]


@pytest.mark.parametrize("seeds", [(0, 1), (0, 0, 0, 1), (0, 0, 1, 0, 0), range(6)])
def test_a_window_that_plainly_has_other_communities_keeps_them(seeds):
    labels = [np.random.default_rng(seed).permutation(120) for seed in seeds]
    graphs = [nx.random_partition_graph([30] * 4, 0.3, 0.02, seed=at) for at in range(len(seeds))]
    series = [nx.relabel_nodes(x, dict(enumerate(y))) for x, y in zip(graphs, labels, strict=True)]
    for result, graph in zip(track(series).results, series, strict=True):
        assert commdetect.evaluate(result, dict(graph.nodes(data="block")), "ari")["ari"] > 0.95


@pytest.mark.parametrize("seeds", [(0, 1), (0, 0, 0, 1, 1)])
def test_communities_that_only_the_weights_show_can_change(seeds):
    rng = np.random.default_rng(0)
    truths = [np.random.default_rng(seed).permutation(120) // 30 for seed in seeds]
    weights = [rng.gamma(4, 1 + 4 * (truth[:, None] == truth)) for truth in truths]
    results = track([np.triu(x, 1) + np.triu(x, 1).T for x in weights]).results
    for result, truth in zip(results, truths, strict=True):
        assert commdetect.evaluate(result, truth, "ari")["ari"] > 0.95


def test_the_first_window_borrows_from_the_second():
    sample = load_dataset("planted-events", events=(), steps=2, degree=4)
    firsts = (track(sample.series, memory=memory).results[0] for memory in (0.8, 0))
    steady, alone = (commdetect.evaluate(x, sample.truth, "ami")["ami"] for x in firsts)
    assert steady > alone + 0.1


@pytest.mark.parametrize("steady", [1, 4])
def test_a_split_is_found_in_a_series_without_any_noise(steady):
    whole = nx.ring_of_cliques(4, 12)
    parted = nx.restricted_view(whole, [], [(u, v) for u in range(6) for v in range(6, 12)])
    assert track([whole] * steady + [parted] * 2).events["event"].tolist() == ["split"]


def test_memory_steadies_a_stationary_series():
    sample = load_dataset("planted-events", events=(), steps=8, degree=5)
    steady, alone = (track(sample.series, memory=memory) for memory in (0.8, 0))
    assert steady.events.empty
    scores = [
        commdetect.evaluate(x.results[-1], sample.truth, "ami")["ami"] for x in (steady, alone)
    ]
    assert scores[0] > max(0.98, scores[1])


def test_a_group_that_noise_suggests_in_one_window_is_no_event():
    graphs = [nx.random_partition_graph([30] * 4, 0.12, 0.015, seed=at) for at in range(60)]
    assert not (track(graphs).events["step"] > 2).any()


def test_every_method_gives_valid_results_on_each_windows_own_nodes(method, valid):
    whole = nx.ring_of_cliques(4, 8)
    series = [whole.subgraph(range(first, 32)) for first in (0, 1, 8, 0)]
    timeline = track(series, method)
    for result, graph in zip(timeline.results, series, strict=True):
        assert valid(result, graph).graph.n_edges == graph.number_of_edges()
    # The first clique is away for a window, and comes back with its id.
    assert timeline.to_frame().query("primary").groupby("node")["id"].nunique().max() == 1
    assert timeline.events.empty


def test_layers_and_empty_windows(planted):
    layers, truth = planted()
    assert track([layers] * 3).results[-1].best.n_communities == len(truth)
    ring = nx.ring_of_cliques(3, 5)
    assert track([ring, nx.Graph(), ring, nx.Graph(), ring]).events.empty
    assert track([nx.Graph(), ring]).events["event"].tolist() == ["born"] * 3


@pytest.mark.parametrize(
    ("window", "starts"),
    [
        ("1h", ["2024-01-31 09:00", "2024-01-31 12:00", "2024-02-05 10:00"]),
        ("1W", ["2024-01-29", "2024-02-05"]),
        ("1M", ["2024-01-01", "2024-02-01"]),
    ],
)
def test_a_table_is_cut_into_windows(contacts, window, starts):
    timeline = track(contacts, "leiden", time="when", window=window)
    assert timeline.times == list(map(pd.Timestamp, starts))
    assert sum(result.graph.adjacency.sum() for result in timeline.results) == 2 * len(contacts)


def test_numeric_times_and_attributes(contacts):
    contacts["when"] = np.tile([0, 3599, 3600, 9000], len(contacts) // 4)
    people = pd.DataFrame({"team": list("aaaaabbbbbcccccd")})
    timeline = track(contacts, "leiden", time="when", window="1h", nodes=people)
    assert timeline.times == [0, 3600, 7200]
    assert timeline.summary()["name"].str.startswith("team = ").all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Name the column of times"),
        ({"time": "wen"}, "Did you mean 'when'"),
        ({"time": "when", "window": "often"}, "must be a length"),
        ({"time": "when", "window": 5}, "must be a length"),
        ({"time": "when", "memory": 2}, "from 0 to 1"),
        ({"time": "when", "ranks": 99}, "At time 2024-01-31 09:10:00: ranks asks for 99"),
    ],
)
def test_bad_options(contacts, options, message):
    with pytest.raises(CommdetectError, match=message):
        track(contacts, **options)


@pytest.mark.parametrize("series", [nx.path_graph(3), np.eye(3), [], [(0, 1), (1, 2)]])
def test_what_is_no_series_is_refused(series):
    with pytest.raises(commdetect.GraphError, match=r"list of graphs|is empty"):
        track(series)


def test_a_timeline_is_saved_drawn_and_reported(timeline, tmp_path, ax):
    timeline.rename({0: "<b>$ales"}).save(tmp_path / "saved")
    loaded = commdetect.load(tmp_path / "saved")
    pd.testing.assert_frame_equal(loaded.events, timeline.events)
    pd.testing.assert_frame_equal(loaded.to_frame(), timeline.to_frame())
    commdetect.plot.timeline(loaded, ax)
    bars = [len(drawn.get_paths()) for drawn in ax.collections if drawn.get_gid() == "bars"]
    assert bars == [result.best.n_communities for result in timeline.results]
    assert "0 <b>$ales" in [text.get_text() for text in ax.texts]
    assert main(["report", str(tmp_path / "saved")]) == 0
    assert "&lt;b&gt;$ales" in (tmp_path / "saved.html").read_text("utf-8")


def test_the_commands(contacts, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    contacts.map(lambda x: f"{x:03}" if isinstance(x, int) else x).to_csv("c.csv", index=False)
    assert (
        main(
            [
                "track",
                "c.csv",
                "--time",
                "when",
                "--window",
                "1D",
                "-o",
                "ids.csv",
                "--save",
                "saved",
            ]
        )
        == 0
    )
    assert "2 windows of 3 communities; no events" in capsys.readouterr().out
    assert "1,2024-02-05,007," in Path("ids.csv").read_text()
    assert main(["summary", "saved"]) == 1

    for count in 3, 4:
        nx.write_edgelist(nx.ring_of_cliques(count, 6), f"{count}.txt", data=False)
    main(["detect", "3.txt", "--save", "three"])
    main(["detect", "4.txt", "--start", "three", "--save", "four"])
    capsys.readouterr()
    assert main(["track", "3.txt", "4.txt", "--events-out", "-"]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == ["1,4.txt,born,,3"]
    assert main(["changes", "three", "four"]) == 0
    assert capsys.readouterr().out.split() == ["born", "3"]


def test_two_mode_matrices_whose_labels_shift_are_refused():
    matrix = np.kron(np.eye(4), np.ones((10, 6)))
    series = [matrix, np.vstack([matrix, matrix[:9]])]
    with pytest.raises(CommdetectError, match="At time 1: Node 40 was on the other side"):
        track([Bipartite(x) for x in series])
    assert track([Bipartite(pd.DataFrame(x).add_prefix("item ")) for x in series]).events.empty


def test_users_and_items_keep_their_labels_in_every_window(tmp_path):
    users, items = np.nonzero(np.kron(np.eye(3), np.ones((5, 5))))
    table = pd.DataFrame({"user": users, "item": (items + 5) % 15, "time": 0})
    # In the second window no user has the number of an item.
    table = pd.concat([table, table[table["user"] < 5].assign(time=1)])
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(CommdetectError, match="bipartite=True"):
        track(table)
    assert main(["track", f"{tmp_path}/t.csv", "--bipartite", "--save", f"{tmp_path}/saved"]) == 0
    parts = [part[["user", "item"]] for _, part in table.groupby("time")]
    found = [track(series, bipartite=True) for series in (table, parts)]
    for timeline in *found, commdetect.load(tmp_path / "saved"):
        first, second = timeline.results
        assert first.graph.sides.sum() == 15
        assert second.partition[0] in first.partition


@pytest.mark.parametrize("memory", [0, 0.8])
def test_a_known_node_need_only_be_in_some_window(memory):
    small, large = nx.ring_of_cliques(3, 6), nx.ring_of_cliques(4, 6)
    results = track([small, large, small], known={0: "old", 20: "new"}, memory=memory).results
    assert results[1].summary()["name"][results[1].labels[20]] == "new"
    assert all(x.summary()["name"][x.labels[0]] == "old" for x in results)
    with pytest.raises(CommdetectError, match="lacks: 99"):
        track([small, large], known={20: "new", 99: "never"}, memory=memory)


@pytest.mark.parametrize(
    ("option", "value", "n_kept", "words"),
    [("ranks", 4, 18, "3 communities, not 4"), ("min_size", 5, 21, "1 community is smaller")],
)
def test_a_window_that_falls_short_says_so(option, value, n_kept, words, tmp_path, capsys):
    whole = nx.ring_of_cliques(4, 6)
    series = [whole, whole, whole.subgraph(range(n_kept)), whole]
    timeline = track(series, **{option: value})
    notes = [" ".join(x.notes) for x in timeline.results]
    assert ["remembered" in text for text in notes] == [False, False, True, False]
    assert words in notes[2]
    timeline.report(tmp_path / "page.html")
    for text in repr(timeline), (tmp_path / "page.html").read_text():
        assert re.search(f"At time 2: .*{words}", text)
    paths = [f"{tmp_path}/{step}.txt" for step in range(4)]
    for graph, path in zip(series, paths, strict=True):
        nx.write_edgelist(graph, path, data=False)
    assert main(["track", *paths, f"--{option.replace('_', '-')}", str(value)]) == 0
    assert words in capsys.readouterr().out


@pytest.mark.parametrize("options", [{"ranks": 4}, {"method": "leiden"}])
def test_communities_that_have_left_take_no_room(options):
    whole = nx.random_partition_graph([20] * 16, 0.5, 0.03, seed=0)
    series = [whole.subgraph(range(first, first + 80)) for first in range(0, 241, 40)]
    for result, graph in zip(track(series, **options).results, series, strict=True):
        assert commdetect.evaluate(result, dict(graph.nodes(data="block")), "ari")["ari"] > 0.95


@pytest.mark.parametrize(
    ("keys", "order"),
    [
        ([2021, 2020], [1, 0]),
        (["2024-02", "2024-01"], [1, 0]),
        ([date(2024, 2, 1), date(2024, 1, 1)], [1, 0]),
        (["January", "February"], [0, 1]),
        ([("spring", 1), ("autumn", 1)], [0, 1]),
    ],
)
def test_a_dict_is_taken_in_order_of_time(keys, order):
    assert track(dict.fromkeys(keys, nx.ring_of_cliques(3, 5))).times == [keys[x] for x in order]


def test_days_are_local(contacts):
    stamps = ["01-31T09:00-08:00", "01-31T20:00-08:00", "07-01T00:00-07:00", "07-01T22:00-07:00"]
    contacts["when"] = np.tile([f"2024-{x}" for x in stamps], len(contacts) // 4)
    times = track(contacts, time="when", window="1D").times
    assert [str(x.date()) for x in times] == ["2024-01-31", "2024-07-01"]


def test_a_file_without_a_header_gets_advice_that_works(tmp_path, capsys):
    path = tmp_path / "contacts.txt"
    path.write_text("".join(f"{u} {v} 3600\n" for u, v in nx.ring_of_cliques(3, 5).edges))
    assert main(["track", str(path)]) == 1
    assert "pass --columns" in capsys.readouterr().err
    assert main(["track", str(path), "--columns", "source,target,time"]) == 0
    assert "3 communities" in capsys.readouterr().out


@pytest.mark.parametrize("directed", [False, True])
def test_the_notes_say_what_became_of_directions(directed):
    notes = " ".join(track([nx.ring_of_cliques(3, 5).to_directed()] * 2, directed=directed).notes)
    assert "opposite arcs add up" in notes
    assert ("used the direction" in notes) == directed


def test_correlations_keep_their_weights_when_the_groups_change():
    rng, first = np.random.default_rng(1), np.arange(300) // 60
    groups = [first, first, rng.permutation(first)]
    signals = (rng.normal(size=(5, 200))[x] + rng.normal(size=(300, 200)) for x in groups)
    last = track([np.corrcoef(x) - np.eye(300) for x in signals]).results[-1]
    assert len(set(zip(last.best.primary, groups[-1], strict=True))) == len(last.partition) == 5
