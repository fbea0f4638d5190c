"""The pages as files. test_browser.py has what they do once they are open."""

import gzip
import json
import re
from base64 import b64decode
from dataclasses import replace
from html import unescape

import matplotlib
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import commdetect
from commdetect import FileError, OptionError, indicator
from commdetect.cli import main
from commdetect.reporting import result_page, write_comparison_report, write_report
from commdetect.reporting.payload import pack
from commdetect.reporting.summary import describe_input, describe_level
from commdetect.reporting.tables import bridge_table, community_table


def unpacked(block):
    return json.loads(gzip.decompress(b64decode(block)))


def edges_of(payload):
    labels, edges = unpacked(payload.nodes)["labels"], unpacked(payload.edges)
    rows = np.split(edges["steps"], np.cumsum(edges["counts"])[:-1])
    ends = [(u, u + int(v)) for u, steps in enumerate(rows) for v in np.cumsum(steps)]
    return [frozenset([labels[u], labels[v]]) for u, v in ends]


def test_the_summary_states_the_facts(case):
    result = case("isolated")
    assert describe_input(result) == "9 nodes and 9 weighted edges, 1 of them negative"
    assert describe_level(result, 0) == [
        "The method “dictated” found 4 communities of 1 to 4 nodes.",
        "1 node belongs to more than one: bridge.",
        "80% of the positive edge weight lies inside a community.",
        "2 nodes have no edge and stand alone.",
        "The hierarchy has 2 levels, from 4 communities to 3, and this one is recommended.",
    ]


def test_a_community_lists_its_own_nodes_before_shared_ones(case):
    first, second = community_table(case("signed"), 0, 10).rows
    assert (first["size"], first["inside"]) == (4, pytest.approx(10 / 12))
    assert second["leading"] == [4, 5, 6, 3]


def test_the_strongest_bridge_is_listed_although_others_share_more(fit):
    graph = nx.complete_bipartite_graph(30, 30)
    graph.edges[29, 59]["weight"] = 50
    scores = np.repeat([[0.7, 0.3], [1, 0], [0.3, 0.7], [0, 1]], [29, 1, 29, 1], axis=0)
    table = bridge_table(fit(graph, scores), 0)
    assert [row["node"] for row in table.rows[-2:]] == [29, 59]
    assert len(table.rows) < table.total == 60


def test_a_large_page_holds_every_node_and_edge_if_they_fit(case):
    result = case("large")
    payload = pack(result, None, 1_000_000)
    assert set(edges_of(payload)) == set(map(frozenset, result.graph.to_networkx().edges))
    assert payload.remarks == []


def test_what_does_not_fit_is_left_out_and_said(case):
    result, room = case("large"), 12_000
    payload = pack(result, None, room)
    assert len(payload.scenes + payload.nodes + payload.edges) <= room

    nodes, edges = unpacked(payload.nodes), edges_of(payload)
    assert set(nodes["levels"][1]["primary"]) == {0, 1, 2, 3}
    assert set(edges) < set(map(frozenset, result.graph.to_networkx().edges))
    assert f"holds {len(nodes['labels']):,} of the 2,400 nodes" in payload.remarks[1]
    assert f"{len(edges):,} of the 11,040 edges" in payload.remarks[2]
    held = {result.nodes[at]: number for at, number in enumerate(payload.numbers) if number >= 0}
    assert held == {label: number for number, label in enumerate(nodes["labels"])}


def test_weak_ties_go_before_any_node(fit):
    weak = np.random.default_rng(0).random((2400, 12)) / 4
    result = fit(nx.path_graph(2400), indicator(np.arange(2400) // 200).toarray() + weak)
    payload = pack(result, None, 20_000)
    assert unpacked(payload.nodes)["levels"][0]["counts"] == [1] * 2400
    assert ["weak ties" in remark for remark in payload.remarks] == [True]


def test_figures_count_towards_the_size_of_a_page(fit, tmp_path, monkeypatch):
    monkeypatch.setattr(result_page, "_MAX_BYTES", 400_000)
    rng = np.random.default_rng(0)
    graph = nx.relabel_nodes(nx.path_graph(5000), lambda _: rng.bytes(60).hex())
    fit(graph, indicator(np.arange(5000) // 500)).report(path := tmp_path / "page.html")
    assert 250_000 < path.stat().st_size < 400_000


def test_the_settings_repeat_the_run(tmp_path):
    data = nx.karate_club_graph()
    result = commdetect.detect(data, "leiden", seed=7, weight=None, resolution=3)
    result.report(path := tmp_path / "page.html")
    call = re.search(r'<pre id="call">(.*?)</pre>', path.read_text("utf-8"), re.DOTALL)[1]
    again = eval(unescape(call), {"commdetect": commdetect, "data": data})
    assert (again.labels, again.options, again.seed) == (result.labels, result.options, 7)


def test_equal_results_give_equal_files_whatever_the_users_style(case, report_of, tmp_path):
    with matplotlib.rc_context({"text.color": "pink", "font.size": 30}):
        case("features").report(path := tmp_path / "page.html")
        assert matplotlib.rcParams["font.size"] == 30
    assert path.read_bytes() == report_of("features").read_bytes()


def test_bad_arguments_are_refused_and_the_old_file_stays(case, tmp_path):
    (path := tmp_path / "page.html").write_text("old")
    with pytest.raises(OptionError, match="not int"):
        case("signed").report(path, stability=100)
    with pytest.raises(OptionError, match="not DataFrame"):
        write_report(pd.DataFrame(), path)
    with pytest.raises(OptionError, match=r"commdetect\.compare returns"):
        write_comparison_report(case("signed").to_frame(), path)
    with pytest.raises(FileError, match="nowhere"):
        case("signed").report(tmp_path / "nowhere" / "page.html")
    assert path.read_text() == "old"


def test_a_notebook_shows_any_result_without_a_script(any_result):
    html = any_result._repr_html_()
    assert describe_level(any_result, any_result.best_index)[0] in unescape(html)
    assert not re.search("<script|<style|<b>|<img src=x", html)
    assert len(html) < 250_000


def test_a_notebook_shows_members_notes_and_a_failure_to_converge(case):
    html = replace(case("hostile"), converged=False)._repr_html_()
    for expected in "&lt;b&gt;a&amp;b&lt;/b&gt;", "Mind the &lt;gap&gt;.", "did not converge":
        assert expected in html


def test_the_command_reports_a_saved_result(case, tmp_path):
    case("features").save(saved := tmp_path / "flowers.result")
    assert main(["report", str(saved)]) == 0
    assert "<h1>Communities of flowers</h1>" in (tmp_path / "flowers.html").read_text("utf-8")


def test_the_command_never_overwrites_the_result(case, tmp_path, capsys):
    case("features").save(saved := tmp_path / "saved.html")
    assert main(["report", str(saved)]) != 0
    assert "is an input" in capsys.readouterr().err
    assert commdetect.load(saved).labels == case("features").labels
