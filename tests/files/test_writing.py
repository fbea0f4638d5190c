import csv
import json
import re

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import commdetect
from commdetect import Factors, FileError, Layer, Method, read_graph, read_truth
from commdetect.base.atomic import replacing
from commdetect.cli import main

AWKWARD = ['Doe, "J"', "two\nlines", "=1+1", "+a", "-a", "@a", "'=b", "<é&>", "#tag", "a;=b", "NA"]


class Soft(Method):
    """Two levels with overlap, whatever the graph."""

    name = "soft"
    signed = multiview = True

    def run(self, data, context):
        fine = context.rng.random((data.n_nodes, 2)) * (np.arange(data.n_nodes) % 3 == 0)[:, None]
        fine[np.arange(data.n_nodes), np.arange(data.n_nodes) % 2] += 1
        return Factors([Layer(fine), Layer(np.ones((data.n_nodes, 1)))], best=0)


@pytest.fixture(scope="module")
def result():
    return commdetect.detect(nx.cycle_graph(AWKWARD), Soft)


def test_csv_has_every_level_and_membership_and_no_formula(result, tmp_path):
    result.export(path := tmp_path / "out.CSV", confidence=True)
    exact = dict.fromkeys(["membership", "confidence"], float)
    read = pd.read_csv(path, keep_default_na=False, converters=exact)
    expected = result.to_frame(confidence=True)
    pd.testing.assert_frame_equal(
        read[expected.columns[1:]], expected.iloc[:, 1:], check_exact=True
    )
    guarded = {"=1+1", "+a", "-a", "@a", "'=b"}
    assert read.node.tolist() == ["'" * (node in guarded) + node for node in expected.node]
    assert set(zip(read.level, read.parent, strict=True)) == {(0, "0"), (1, "")}
    with path.open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=";") for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert read_truth(path) == result.communities


def test_json(result, tmp_path):
    result.export(tmp_path / "out.json")
    read = json.loads((tmp_path / "out.json").read_bytes())
    assert (read["nodes"], read["best_level"]) == (AWKWARD, 0)
    for level, written in zip(result.levels, read["levels"], strict=True):
        assert list(map(set, written["communities"])) == level.communities
        assert (written["primary"], written["parents"]) == (level.primary.tolist(), level.parents)
        table = pd.DataFrame(written["memberships"]).sort_index(axis=1).fillna(0)
        assert np.array_equal(table, level.memberships.toarray())


@pytest.mark.parametrize("format", ["graphml", "gexf"])
def test_networkx_reads_every_level_from_a_graph_file(format, result, tmp_path):
    result.export(path := tmp_path / f"out.{format}", confidence=True)
    graph = getattr(nx, f"read_{format}")(path)
    graph = nx.relabel_nodes(graph, dict(graph.nodes(data="label")))
    assert list(graph) == AWKWARD
    assert nx.utils.edges_equal(graph.edges, nx.cycle_graph(AWKWARD).edges)
    for suffix, level in zip(("", "_0", "_1"), (result.best, *result.levels), strict=True):
        assert dict(graph.nodes(data=f"community{suffix}")) == level.labels
        assert [*dict(graph.nodes(data=f"confidence{suffix}")).values()] == [*level.confidence]
    shares = result.memberships.toarray()[0].tolist()
    assert graph.nodes[AWKWARD[0]]["communities"] == "0 1"
    assert graph.nodes[AWKWARD[0]]["memberships"] == f"0:{shares[0]} 1:{shares[1]}"


def test_igraph_reads_the_graphml(result, tmp_path):
    result.export(tmp_path / "out.graphml")
    assert igraph.Graph.Read_GraphML(str(tmp_path / "out.graphml")).vs["name"] == AWKWARD


@pytest.mark.parametrize("odd", ["Ana Ruiz", "", " ", "m²", "n1 ", "Zoë", "日本"])
def test_graphml_has_valid_ids_whatever_the_labels_and_attributes(odd, tmp_path):
    graph = nx.path_graph([odd, "n1", "b"])
    own = {"weight": 1, "node_weight": 2, "my age": 3, "d1": 4, "layer": 5, "node_layer": 6}
    graph.add_nodes_from(graph, **own, name="same", label="same")
    commdetect.detect(graph, Soft).export(path := tmp_path / "out.graphml")
    ids = re.findall(r' id="(.*?)"', path.read_text("utf-8"))
    assert len(set(ids)) == len(ids)
    assert all(re.fullmatch("[a-zA-Z0-9ë日本]+", each) for each in ids)
    assert (odd in ids) == (odd in ("Zoë", "日本"))
    assert own.items() <= igraph.Graph.Read_GraphML(str(path)).vs[0].attributes().items()
    assert read_graph(path).nodes == [odd, "n1", "b"]


@pytest.mark.parametrize("format", ["graphml", "gexf"])
def test_layers_stay_apart(format, tmp_path, edges):
    views = {"a&b": nx.path_graph("xyz"), "c": nx.path_graph("yx")}
    commdetect.detect(views, Soft).export(path := tmp_path / f"out.{format}")
    assert edges(read_graph(path)) == {"a&b": {"x|y": 1, "y|z": 1}, "c": {"x|y": 1}}


def test_labels_that_print_alike_or_that_xml_cannot_hold_stay_distinct(tmp_path):
    result = commdetect.detect(nx.path_graph([1, "1", (2, 3), "\x1b"]), Soft)
    result.export(tmp_path / "out.graphml")
    assert read_graph(tmp_path / "out.graphml").nodes == ["1", "'1'", "(2, 3)", "\\x1b"]


def test_a_failed_write_leaves_the_old_file(result, write):
    path = write("old", "out.xyz")
    with pytest.raises(FileError, match=r"\.csv, \.json"):
        result.export(path)

    def interrupted():
        with replacing(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


LETTERS = st.sampled_from(list("ab07é日 ,;\t\n\"'=+-@#%<>&\\{}|."))
LABELS = st.text(LETTERS, min_size=1, max_size=5).filter(lambda text: text == text.strip())
WEIGHTS = st.floats(-1e12, 1e12).filter(lambda weight: abs(weight) > 1e-12)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(LABELS, LABELS, WEIGHTS), min_size=1, max_size=8))
def test_write_then_read_changes_nothing(tmp_path_factory, edges, listed):
    graph = nx.path_graph(["first", "second", "third"])
    graph.add_weighted_edges_from(listed)
    result, folder = commdetect.detect(graph, Soft), tmp_path_factory.mktemp("trip")
    for name in ("out.graphml", "out.gexf"):
        result.export(folder / name)
        read = read_graph(folder / name)
        assert (read.nodes, edges(read)) == (result.nodes, edges(result.graph))

    result.export(folder / "out.csv")
    assert set(map(frozenset, read_truth(folder / "out.csv"))) == set(
        map(frozenset, result.communities)
    )
    for delimiter in ",;\t":
        table = nx.to_pandas_edgelist(graph).fillna(1)
        table.to_csv(folder / "edges.csv", sep=delimiter, index=False, quoting=csv.QUOTE_NONNUMERIC)
        assert edges(read_graph(folder / "edges.csv", decimal=".")) == edges(result.graph)

    result.save(folder / "saved")
    commdetect.load(folder / "saved").export(folder / "again.gexf")
    assert (folder / "again.gexf").read_bytes() == (folder / "out.gexf").read_bytes()


@pytest.fixture(scope="module")
def described():
    graph = nx.DiGraph([("b", "a", {"weight": 2}), ("a", "b"), ("c", "a")])
    graph.add_node("a", team="R&D", age=31.5, senior=True, community="north", place=(0, 1))
    graph.add_node(
        "b",
        team="Sales",
        age=40,
        senior=False,
        weight=80,
        since=pd.Timestamp("2020-01-01", tz="UTC"),
    )
    return commdetect.detect(graph, "louvain")


@pytest.mark.parametrize("format", ["graphml", "gexf"])
def test_exports_keep_directions_and_attributes(format, described, tmp_path):
    described.export(path := tmp_path / f"out.{format}")
    read = getattr(nx, f"read_{format}")(path)
    assert sorted(read.edges(data="weight")) == [("a", "b", 1), ("b", "a", 2), ("c", "a", 1)]
    own = {"team": "R&D", "age": 31.5, "senior": True, "input_community": "north"}
    assert own.items() <= read.nodes["a"].items()
    assert read.nodes["b"]["weight"] == 80
    assert "team" not in read.nodes["c"]
    assert commdetect.read_graph(path).attributes["age"].tolist()[:2] == [40, 31.5]


def test_attributes_are_saved(described, tmp_path):
    described.save(tmp_path / "saved")
    assert commdetect.load(tmp_path / "saved").graph.attributes.equals(described.graph.attributes)


@pytest.mark.parametrize("format", ["graphml", "gexf"])
def test_networkx_can_write_an_annotated_graph(format, described, tmp_path):
    getattr(nx, f"write_{format}")(described.annotate(), tmp_path / "out")
    read = getattr(nx, f"read_{format}")(tmp_path / "out")
    assert read.is_directed()
    assert read.nodes["a"]["team"] == "R&D"
    assert read.nodes["a"]["communities"] == str(described.labels["a"])


def test_networkx_can_write_an_annotated_network_from_ratings(tmp_path):
    network = commdetect.partial_correlation_network(
        commdetect.load_dataset("questionnaire").ratings
    )
    nx.write_graphml(commdetect.detect(network, ranks=2).annotate(network), tmp_path / "out")
    assert nx.read_graphml(tmp_path / "out").graph["people"] == network.graph["people"]
    assert "notes" in network.graph


def test_sides_survive_an_export(tmp_path):
    commdetect.detect(commdetect.Bipartite([[1, 1, 0]]), "louvain").export(tmp_path / "out.graphml")
    assert commdetect.read_graph(tmp_path / "out.graphml").sides.tolist() == [0, 1, 1, 1]


def test_the_command_takes_the_rows_of_an_edge_list_as_arcs(write, tmp_path):
    out = tmp_path / "out.graphml"
    assert main(["detect", str(write("b,a\na,c\nc,b\n")), "--directed", "--out", str(out)]) == 0
    assert sorted(nx.read_graphml(out).edges) == [("a", "c"), ("b", "a"), ("c", "b")]


@pytest.mark.parametrize("kind", [nx.Graph, igraph.Graph.from_networkx])
def test_annotating_keeps_an_attribute_of_the_same_name(kind):
    graph = nx.barbell_graph(3, 0)
    graph.add_nodes_from(graph, community="north")
    result = commdetect.detect(graph).rename({0: "left"})
    copy = result.annotate(result.annotate(kind(graph)))
    first = copy.nodes[0] if kind is nx.Graph else copy.vs[0].attributes()
    own = {"community": 0, "community_name": "left", "input_community": "north"}
    assert own.items() <= first.items()
    assert "input_membership" not in first


@pytest.fixture(scope="module")
def continued():
    """A result whose ids are not its numbers, with an isolated node and a user's own ``role``."""
    graph = nx.karate_club_graph()
    graph.add_node(34, role="guest")
    return commdetect.from_labels(graph, [7 + 2 * (n % 17 > 8) for n in range(34)] + [3])


@pytest.mark.parametrize("format", ["csv", "json", "graphml", "gexf"])
def test_an_export_has_the_ids_and_how_far_to_trust_each_part(format, continued, tmp_path):
    continued.export(path := tmp_path / f"out.{format}", confidence=True)
    figures = continued.summary(significance=True)[["stability", "p_value"]]
    expected = continued.node_summary().join(figures, "community")
    expected = expected[["id", "confidence", "role", "outlier_score", *figures]]
    if format == "csv":
        read = pd.read_csv(path).query("primary")
    elif format == "json":
        level = json.loads(path.read_bytes())["levels"][0]
        shared = pd.DataFrame({name: level[name] for name in figures} | {"id": level["ids"]})
        read = shared.loc[level["primary"]].assign(**{x: level[x] for x in expected.columns[1:4]})
    else:
        read = pd.DataFrame(dict(getattr(nx, f"read_{format}")(path).nodes).values())
        assert read.pop("role")[34] == "guest"
        read = read.rename(columns=lambda name: name.removeprefix("community_"))
    assert set(expected["id"]) == {3, 7, 9}
    read = read[expected.columns].set_axis(expected.index)
    pd.testing.assert_frame_equal(read, expected, rtol=1e-3)
    if format != "json":
        assert sorted(read_truth(path, continued), key=min) == sorted(
            continued.communities, key=min
        )


def test_annotating_adds_ids_and_on_request_confidence(continued):
    graph = continued.annotate(confidence=True)
    table = continued.node_summary()
    assert dict(graph.nodes(data="lasting_id")) == table["id"].to_dict()
    assert dict(graph.nodes(data="community_confidence")) == table["confidence"].to_dict()
    assert "community_confidence" not in continued.annotate(graph).nodes[0]
