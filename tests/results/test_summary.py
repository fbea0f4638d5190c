"""Summaries, names and the graph of communities, checked against networkx and scipy."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact, hypergeom

import commdetect
from commdetect import OptionError, indicator
from commdetect.base.text import short_labels
from commdetect.cli import main
from commdetect.results.traits import _hypergeometric_tail


@pytest.fixture(scope="module")
def cliques(fit):
    return fit(nx.ring_of_cliques(10, 20), indicator(np.arange(200) // 20))


def test_the_figures_are_those_of_networkx(fit):
    graph = nx.les_miserables_graph()
    result = fit(graph, np.random.default_rng(0).random((77, 4)) ** 3)
    assert result.best.overlapping
    for number, row in result.summary(top=3).iterrows():
        members = result.communities[number]
        inside = graph.subgraph(members)
        assert row["size"] == len(members)
        assert row["density"] == pytest.approx(nx.density(inside))
        assert row["conductance"] == pytest.approx(nx.conductance(graph, members, weight="weight"))
        own = sorted(dict(inside.degree(result.partition[number], "weight")).values())
        assert [inside.degree(node, "weight") for node in row["leaders"]] == own[:-4:-1]
        assert row["name"] == ", ".join(row["leaders"])


def test_any_result_has_a_summary_and_a_graph_that_can_be_written(any_result, tmp_path):
    for depth, level in enumerate(any_result.levels):
        assert any_result.summary(depth)["size"].tolist() == list(map(len, level.communities))
        nx.write_graphml(any_result.community_graph(depth), tmp_path / "graph.graphml")


def test_the_community_graph_keeps_all_the_weight(case):
    graph = case("signed").community_graph()
    assert list(graph.edges(data="weight")) == [(0, 1, 1.5)]
    assert dict(graph.nodes(data="internal_weight")) == {0: 5, 1: 3}


def test_traits_have_exact_corrected_p_values_and_name_the_community(cliques):
    team = pd.Series(["red"] * 16 + ["blue"] * 180 + ["red"] * 4, name="team")
    summary = cliques.summary(attributes=team[::-1])
    [trait] = summary.loc[0, "attributes"]
    assert (trait.label, trait.inside, trait.outside) == ("team = red", 0.8, 4 / 180)
    assert trait.p_value == pytest.approx(20 * fisher_exact([[16, 4], [4, 176]], "greater").pvalue)
    assert summary.loc[0, "name"].startswith("team = red (")
    assert not any(summary["attributes"][1:])


@pytest.mark.parametrize("n", [5, 200, 100_000])
def test_the_tail_is_scipys(n):
    rng = np.random.default_rng(0)
    size, total = rng.integers(1, n, (2, 100))
    mean = size * total / n
    hits = np.minimum(np.ceil(mean + 3 * rng.random(100) * mean**0.5), np.minimum(size, total))
    expected = hypergeom.sf(hits - 1, n, size, total)
    np.testing.assert_allclose(_hypergeometric_tail(n, hits, size, total), expected, rtol=1e-8)


def test_numbers_tags_and_gaps(cliques):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"age": rng.uniform(20, 40, 200), "tags": [["a"]] * 180 + [["a", "b"]] * 20}
    )
    table.loc[:19, "age"] += 50
    table.loc[25, "age"] = np.nan
    traits = cliques.summary(attributes=table.drop(index=30))["attributes"]
    assert [(t.attribute, t.relation, t.inside) for t in traits[0]] == [("age", ">", 0.95)]
    assert [t.label for t in traits[9]] == ["tags = b"]


def test_noise_is_not_reported(cliques):
    rng = np.random.default_rng(0)
    noise = np.hstack([rng.integers(4, size=(200, 20)), rng.pareto(1, (200, 20)).round()])
    assert not any(cliques.summary(attributes=pd.DataFrame(noise))["attributes"])


def test_the_graphs_own_attributes_are_the_default(cliques):
    table = pd.DataFrame({"half": np.arange(200) < 40, "one": 1})
    result = replace(cliques, data=replace(cliques.data, attributes=table))
    assert result.summary().loc[1, "name"].startswith("half = True")
    assert not any(result.summary(attributes=["one"])["attributes"])


def test_layers_that_carry_a_community(planted):
    layers, truth = planted()
    result = commdetect.detect(layers, "leiden")
    carriers = result.summary()["layers"]
    found = [carriers[result.labels[min(group)]] for group in truth]
    assert found == [["layer 1"], ["layer 1"], ["layer 2"], ["layer 2"]]


def test_names_are_saved_drawn_and_taken_back(cliques, tmp_path, ax):
    cliques.rename({3: "$ales"}).save(tmp_path / "saved")
    loaded = commdetect.load(tmp_path / "saved")
    assert loaded.summary().loc[3, "name"] == "$ales"
    assert commdetect.plot.network(loaded, ax).get_legend().get_texts()[3].get_text() == "3: $ales"
    assert loaded.rename({3: None}).summary().equals(cliques.summary())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda result: result.rename({10: "x"}), "no community 10"),
        (lambda result: result.rename(["x"]), "a list of 10"),
        (lambda result: result.summary(top=0), "from 1 up"),
        (lambda result: result.summary(attributes="age"), "no attribute 'age'"),
        (lambda result: result.summary(attributes={"x": "y"}), "has a node such as"),
    ],
)
def test_bad_arguments(cliques, call, message):
    with pytest.raises(OptionError, match=message):
        call(cliques)


def test_long_labels_stay_distinct():
    labels = [
        f"{kind} of the old city, {x}, north wing, second floor"
        for kind in ("University", "College")
        for x in "AB"
    ]
    assert len(set(short_labels(labels))) == 4


def test_the_command_takes_attributes_and_edited_names(cliques, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cliques.save("saved")
    pd.DataFrame({"pay": np.where(np.arange(200) < 20, 9.5, 1)}).to_csv(
        "a.csv", sep=";", decimal=","
    )
    assert main(["summary", "saved", "--attributes", "a.csv", "-o", "t.csv", "--save", "two"]) == 0
    assert "attributes: pay = 9.5 (100% against 0%" in capsys.readouterr().out
    table = pd.read_csv("t.csv")
    table.loc[2, "name"] = "007"
    table.to_csv("t.csv", index=False)
    assert main(["summary", "two", "--names", "t.csv", "--save", "three", "-o", "g.gexf"]) == 0
    assert commdetect.load("three").best.given_names == {2: "007"}
    assert nx.read_gexf("g.gexf").nodes["2"]["name"] == "007"


def test_detect_takes_a_node_table_for_its_export(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    nx.write_edgelist(nx.ring_of_cliques(3, 10), "edges.txt", data=False)
    pd.DataFrame({"team": np.repeat(list("abc"), 10)}).to_csv("people.csv", index_label="id")
    assert main(["detect", "edges.txt", "--nodes", "people.csv"]) == 1
    assert "--attributes" in capsys.readouterr().err
    assert main(["detect", "edges.txt", "--attributes", "people.csv", "-o", "g.gexf"]) == 0
    assert "team = b" in capsys.readouterr().out
    assert nx.read_gexf("g.gexf").nodes["25"]["team"] == "c"


def test_a_category_comes_before_a_running_number_that_fits_as_well(cliques):
    table = pd.DataFrame(
        {"badge": np.arange(200) + 1000, "team": np.repeat(list("abcdefghij"), 20)}
    )
    assert cliques.summary(attributes=table)["name"].str.startswith("team = ").all()


def test_a_value_of_half_the_members_is_a_trait_and_no_name(cliques):
    summary = cliques.summary(attributes=pd.Series(["n"] * 11 + ["c"] * 189, name="value"))
    assert [trait.label for trait in summary.loc[0, "attributes"]] == ["value = n"]
    assert "value" not in summary.loc[0, "name"]
