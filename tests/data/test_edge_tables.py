"""A DataFrame or a list of edges is read as its CSV file would be."""

import io

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import commdetect
from commdetect import CommdetectError, GraphError, as_graph, detect, read_graph

RNG = np.random.default_rng(0)
PAIRS = [(u, v) for u, v in RNG.integers(100, 130, size=(200, 2)).tolist() if u != v]
PAIRS = list(dict.fromkeys(PAIRS))
N = len(PAIRS)
COLUMNS = {
    "u": [u for u, _ in PAIRS],
    "v": [v for _, v in PAIRS],
    "U": [f"p{u}" for u, _ in PAIRS],
    "V": [f"p{v}" for _, v in PAIRS],
    "w": RNG.integers(1, 9, N),
    "f": RNG.random(N).round(3) + 0.001,
    "kind": RNG.choice(["kin", "peer"], N),
    "t": 20 * (np.arange(N) // 3) + 28800,
    "date": [f"2024-01-{10 + n % 9}" for n in range(N)],
    "m": 100 + np.arange(N) % 30,
    "title": [f"title {n}" for n in range(N)],
    "row": np.arange(N),
    "cu": [f"class {u % 3}" for u, _ in PAIRS],
    "cv": [f"class {v % 3}" for _, v in PAIRS],
}


def table(layout):
    """Build a table from "name=column" pairs."""
    return pd.DataFrame(
        {n: COLUMNS[c] for n, _, c in (x.rpartition("=") for x in layout.split(","))}
    )


def weights(graph):
    found = zip(*(part.tolist() for part in graph.edges()), strict=True)
    return {frozenset(str(graph.nodes[x]).lstrip("p") for x in (u, v)): w for u, v, w in found}


def expected(weight=None):
    values = COLUMNS[weight] if weight else [1] * N
    return weights(
        as_graph(nx.MultiGraph([(*x, {"weight": w}) for x, w in zip(PAIRS, values, strict=True)]))
    )


def both_ways(frame, tmp_path, **options):
    frame.to_csv(tmp_path / "t.csv", index=False, header=frame.columns[0] != 0)
    yield lambda: as_graph(frame, **options)
    yield lambda: read_graph(tmp_path / "t.csv", **options)


@pytest.mark.parametrize(
    ("layout", "weight"),
    [
        ("Source=u,Destination=v,Type=kind,Source Label=U,Target Label=V", None),
        (":START_ID=u,role=kind,since=date,:END_ID=v", None),
        ("id=row,from_person=u,to_person=v,Weight=f", "f"),
        ("protein1=U,protein2=V,textmining=w,combined_score=f", "f"),
        ("relation=kind,giver=u,taker=v", None),
        ("giver=U,how=kind,taker=V,count=w", "w"),
        ("a.name=U,r.type=kind,b.name=V", None),
        ("day=date,giver=u,taker=v", None),
        ("second=t,giver=u,taker=v", None),
        ("value=w,to=V,from=U", "w"),
        ("Unnamed: 0=row,a=u,b=v", None),
        ("No.=row,pupil=u,friend=v", None),
        ("class=cu,friend's class=cv,pupil=U,friend=V", None),
    ],
)
def test_names_or_values_settle_the_columns(layout, weight, tmp_path):
    from_frame, from_file = (read() for read in both_ways(table(layout), tmp_path))
    assert weights(from_frame) == pytest.approx(expected(weight))
    assert list(map(str, from_frame.nodes)) == from_file.nodes
    assert (from_frame.adjacency != from_file.adjacency).nnz == 0


@pytest.mark.parametrize(
    ("layout", "weight"),
    [("t,U,V", None), ("u,v,w", "w"), ("date,u,v,f", "f"), ("kind,u,v,w", "w")],
)
def test_values_settle_columns_without_names(layout, weight, tmp_path):
    frame = pd.DataFrame(dict(enumerate(COLUMNS[name] for name in layout.split(","))))
    for read in both_ways(frame, tmp_path, layer=None):
        assert weights(read()) == pytest.approx(expected(weight))


@pytest.mark.parametrize("layout", ["t,u,v", "row,u,v,w", "w,u,v"])
def test_unnamed_numbers_in_another_order_are_asked_for(layout, tmp_path):
    frame = pd.DataFrame(dict(enumerate(COLUMNS[name] for name in layout.split(","))))
    for read in both_ways(frame, tmp_path):
        with pytest.raises(CommdetectError, match="give each column's role"):
            read()
    roles = [{"u": "source", "v": "target"}.get(name, "-") for name in layout.split(",")]
    for read in both_ways(frame, tmp_path, columns=roles):
        assert weights(read()) == expected()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("ends", ["uv", "vu"])
def test_weights_between_or_before_the_ends_of_a_tree_are_asked_for(ends, seed, tmp_path):
    rng, children = np.random.default_rng(seed), np.arange(1, 30)
    columns = {"u": rng.integers(children), "v": children, "w": rng.integers(1, 10, 29)}
    roles = {ends[0]: "source", ends[1]: "target", "w": "weight"}

    def read(layout, **options):
        np.savetxt(tmp_path / "t.txt", np.column_stack([columns[x] for x in layout]), "%d")
        return weights(read_graph(tmp_path / "t.txt", **options))

    tree = {frozenset([str(u), str(v)]): w for u, v, w in zip(*columns.values(), strict=True)}
    assert read(f"{ends}w") == tree
    for layout in "w".join(ends), f"w{ends}":
        with pytest.raises(CommdetectError, match="give each column's role"):
            read(layout)
        assert read(layout, columns=[roles[x] for x in layout]) == tree


def test_the_index_of_pandas_is_no_column_of_unnamed_numbers(tmp_path):
    pd.DataFrame(dict(enumerate(COLUMNS[name] for name in "uvw"))).to_csv(tmp_path / "t.csv")
    assert weights(read_graph(tmp_path / "t.csv")) == expected("w")


@pytest.mark.parametrize(
    ("layout", "options", "weight"),
    [
        ("caller=u,minutes=m,callee=v", {"source": "caller", "target": "callee"}, None),
        ("giver=U,taker=V,calls=w", {"weight": "calls"}, "w"),
        ("person1=U,person2=V,from=w,to=t", {"source": "person1", "target": "person2"}, None),
        ("from=date,to=date,caller=U,callee=V", {"source": "caller", "target": "callee"}, None),
        ("sender=U,receiver=V,amount=w,currency=kind", {"weight": "amount"}, "w"),
        ("source=U,target=V,source_score=w", {"weight": None}, None),
        ("name=U,shared name=U,weight=w", None, None),
        ("Id=row,Label=title", None, None),
        ("class1=cu,class2=cv,pupil1=U,pupil2=V", {"source": "pupil1", "target": "pupil2"}, None),
        ("id=row,boss=U,deputy=V,witness=V", {"source": "boss", "target": "deputy"}, None),
    ],
)
def test_a_doubt_shows_the_columns(layout, options, weight, tmp_path):
    frame = table(layout)
    for read in both_ways(frame, tmp_path):
        with pytest.raises(CommdetectError, match=rf"The columns are '{frame.columns[0]}' \('"):
            read()
    for read in both_ways(frame, tmp_path, **options) if options else ():
        assert weights(read()) == expected(weight)


def test_of_several_amounts_none_is_suggested_as_the_weight():
    with pytest.raises(GraphError, match=r"'age' or 'calls' may or may not.*its name as weight="):
        as_graph(table("from=U,to=V,age=m,calls=w"))


def test_the_ids_of_two_spaces_in_neo4j_are_not_merged():
    frame = table(":START_ID(Cat)=u,:END_ID(Dog)=v")
    with pytest.raises(GraphError, match="bipartite=True"):
        as_graph(frame)
    assert as_graph(frame, bipartite=True).n_nodes == 60


def test_times_after_the_ends_are_not_taken_for_weights():
    frame = pd.DataFrame(dict(enumerate(COLUMNS[name] for name in "UVt")))
    with pytest.raises(GraphError, match=r"Column 3 may hold weights, times.*columns="):
        detect(frame)
    assert weights(detect(frame, "louvain", columns="source,target,-").graph) == expected()


def test_user_seven_is_not_film_seven():
    frame = pd.DataFrame({"user": [1, 1, 2, 3], "film": [1, 2, 3, 1], "weight": [5, 3, 4, 2]})
    with pytest.raises(GraphError, match="bipartite=True"):
        as_graph(frame)
    graph = as_graph(frame, bipartite=True)
    assert graph.nodes == [1, 2, 3, "target 1", "target 2", "target 3"]
    assert (graph.n_edges, graph.sides.sum(), graph.loops.any()) == (4, 3, False)


def test_detect_takes_the_options_and_a_layer_column():
    frame = table("a=U,b=V,calls=w,layer=kind")
    result = detect(frame, source="a", target="b", weight="calls")
    assert {view.name for view in result.data.views} == {"kin", "peer"}
    merged = detect(frame, "louvain", weight="calls", layer=None)
    assert weights(merged.graph) == expected("w")
    renamed = detect(frame.rename(columns={"layer": "tie"}), layer="tie", weight="calls")
    assert renamed.communities == result.communities
    assert detect(frame, start=result).data.views[0].name == result.data.views[0].name


def test_the_options_of_a_result_repeat_its_layers():
    frame = table("from=U,to=V,layer=kind")
    for result in detect(frame), detect(frame, layer=None):
        assert type(detect(frame, **result.options).data) is type(result.data)
        assert type(detect(frame, start=result).data) is type(result.data)


def test_the_columns_of_the_ends_carry_over():
    frame = table("boss=m,p=u,q=v")
    result = detect(frame, source="p", target="q", weight=None)
    given = commdetect.from_labels(frame, result.labels, source="p", target="q", weight=None)
    for again in detect(frame, **result.options), detect(frame, start=result), given:
        assert weights(again.graph) == weights(result.graph)
    assert detect(nx.Graph(PAIRS), start=result).labels.keys() == result.labels.keys()


def test_continuing_keeps_the_direction_of_rows():
    frame = table("from=U,to=V")
    result = detect(frame, directed=True)
    assert (detect(frame, start=result).data.arcs != result.data.arcs).nnz == 0
    assert detect(frame, start=result, directed=False).data.arcs is None


@pytest.mark.parametrize("ends", [{}, {"source": "user", "target": "item"}])
def test_users_and_items_with_the_same_numbers_stay_apart(ends):
    frame = table("user=u,item=v")
    with pytest.raises(GraphError, match="Pass bipartite=True"):
        detect(frame, **ends)
    result = detect(frame, bipartite=True, **ends)
    assert len(result.row_labels) == len(result.column_labels) == 30
    assert detect(frame, start=result).nodes == result.nodes
    assert len(detect(frame, bipartite=False, **ends).nodes) == 30


def test_attributes_go_with_a_matrix_and_with_a_converted_graph():
    bought = commdetect.Bipartite(pd.DataFrame(np.eye(2), index=["a", "b"], columns=["x", "y"]))
    graph = detect(bought, nodes=pd.DataFrame({"name": ["b", "z", "a"], "age": [2, 9, 1]})).graph
    graph = as_graph(graph, nodes=pd.DataFrame({"price": [5]}, index=["y"]))
    assert graph.attributes.fillna(0).to_dict("list") == {
        "age": [1, 2, 0, 0],
        "price": [0, 0, 0, 5],
    }
    assert graph.sides.tolist() == [False, False, True, True]


def test_counts_from_groupby():
    counts = table("giver=U,taker=V").value_counts().to_frame()
    assert weights(as_graph(counts)) == expected()


@pytest.mark.parametrize(
    ("layout", "options"),
    [
        ("from=u,to=v,weight=w", {}),
        ("giver=U,taker=V", {}),
        ("p=u,q=v", {}),
        ("p=u,q=v", {"source": "p", "target": "q"}),
    ],
)
def test_stability_does_not_take_edges_for_ratings(layout, options):
    found = commdetect.stability(table(layout), 2, method="louvain", n_jobs=1, **options)
    assert len(found.result.nodes) == 30


def test_directions_are_kept_on_request():
    graph = as_graph([("b", "a", 2), ("a", "b", 1)], directed=True)
    assert graph.arcs.toarray().tolist() == [[0, 2], [1, 0]]


@pytest.mark.parametrize(
    "edges",
    [
        [((0, 0), "b", 2), ("b", 7, 1)],
        [[(0, 0), "b", 2.0], ["b", 7]],
        [((0, 0), "b", {"weight": 2, "age": 3}), ("b", 7, {})],
        nx.Graph([((0, 0), "b", {"weight": 2}), ("b", 7)]).edges(data=True),
    ],
)
def test_tuples(edges):
    graph = detect(edges, "louvain").graph
    assert graph.nodes == [(0, 0), "b", 7]
    assert graph.adjacency.toarray().tolist() == [[0, 2, 0], [2, 0, 1], [0, 1, 0]]


def test_a_graph_whose_nodes_are_pairs_is_no_list_of_edges():
    assert as_graph(nx.grid_2d_graph(2, 3)).n_edges == 7


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_any_type_of_column_gives_the_same_graph(dtype):
    frame = table("from=U,to=V")
    graph = as_graph(frame.astype(dtype))
    assert graph.nodes == list(dict.fromkeys(frame.to_numpy().ravel()))
    assert weights(graph) == expected()


def test_a_label_is_one_node_whatever_type_pandas_gave_its_column():
    frame = pd.read_csv(io.StringIO("from,to\n1,2\n2,x\n3, 1\n"))
    assert as_graph(frame).nodes == [1, "2", "x", 3]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["c", None, 1], "Row 11: The target is empty"),
        (["#N/A", "c", 1], "Row 11: The source is #N/A"),
        (["c", "a", "heavy"], "Row 11: The weight 'heavy'"),
    ],
)
def test_a_bad_row_is_named(cells, message):
    with pytest.raises(GraphError, match=message):
        as_graph(pd.DataFrame([["a", "b", 1], cells], [10, 11], ["from", "to", "weight"]))


@pytest.mark.parametrize("shape", [(30, 2), (30, 3), (30, 8)])
@pytest.mark.parametrize("draw", [RNG.random, lambda shape: RNG.integers(3, size=shape)])
@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame])
def test_a_bare_rectangular_matrix_is_no_table_of_edges(shape, draw, wrap):
    with pytest.raises(GraphError, match=r"commdetect\.Bipartite.*commdetect\.Features"):
        detect(wrap(draw(shape)))


@pytest.mark.parametrize("indexed", [False, True])
def test_a_table_of_nodes_gives_attributes_and_lone_nodes(indexed):
    people = pd.DataFrame({"age": [0, 1, 2], "id": [2, 9, 0], "team": ["x", "y", None]})
    graph = as_graph([(0, 1), (1, 2)], nodes=people.set_index("id") if indexed else people)
    assert graph.nodes == [0, 1, 2, 9]
    assert graph.attributes.astype(object).fillna("").to_dict("list") == {
        "age": [2, "", 0, 1],
        "team": ["", "", "x", "y"],
    }
    with pytest.raises(GraphError, match="has a node such as 'a'"):
        as_graph([("a", "b")], nodes=people)


def test_parquet(tmp_path):
    table("from=u,to=v,weight=f").to_parquet(tmp_path / "edges")
    graph = read_graph(tmp_path / "edges")
    assert graph.nodes[0] == PAIRS[0][0]
    assert weights(graph) == pytest.approx(expected("f"))
    assert commdetect.read_table(tmp_path / "edges")["from"].tolist() == COLUMNS["u"]


@pytest.mark.parametrize("name", ["Weight", "weights", "value"])
def test_an_attribute_named_like_a_weight_is_one(name):
    network = nx.Graph([(0, 1, {name: 3}), (1, 2, {"colour": "red"})])
    for given in network, igraph.Graph.from_networkx(network):
        graph = as_graph(given)
        assert graph.edges()[2].tolist() == [3, 1]
        assert name in graph.notes[0]
        assert not as_graph(given, weight=None).is_weighted
    assert as_graph(nx.Graph([(0, 1, {"value": "high"})])).notes == ()


def test_the_default_that_networkx_read_from_graphml_counts():
    network = nx.Graph([(0, 1), (1, 2, {"weight": 2})], edge_default={"weight": 3})
    assert as_graph(network).edges()[2].tolist() == [3, 2]


def numbered_edges(shape):
    rng, rows = np.random.default_rng(1), np.arange(300)
    return {
        "sparse": rng.integers(1, 10**6, (2, 300)),
        "sorted": (rows // 40, rng.integers(1, 3000, 300)),
        "tree": (rng.integers(rows + 1), rows + 1),
        "two-mode": (rng.integers(1, 2000, 300), rng.integers(5000, 5400, 300)),
    }[shape]


@pytest.mark.parametrize("shape", ["sparse", "sorted", "tree", "two-mode"])
@pytest.mark.parametrize("most", [5, 99])
def test_amounts_may_follow_ends_that_share_few_labels(shape, most):
    u, v = numbered_edges(shape)
    amounts = np.random.default_rng(2).integers(1, most + 1, 300)
    assert set(as_graph(pd.DataFrame({0: u, 1: v, 2: amounts})).nodes) == {*u, *v}


@pytest.mark.parametrize("n", [10, 30, 100, 1000])
@pytest.mark.parametrize("most", [5, 99])
@pytest.mark.parametrize("seed", range(3))
def test_a_weighted_edge_list_of_numbers_needs_no_options(n, most, seed):
    rng = np.random.default_rng(seed)
    children = [(child, rng.integers(child)) for child in range(1, n)]
    for edges in (list(nx.barabasi_albert_graph(n, 2, seed).edges), children):
        weights = rng.integers(1, most + 1, len(edges))
        graph = as_graph(pd.DataFrame(np.column_stack([edges, weights])))
        assert (graph.n_edges, graph.adjacency.sum()) == (len(edges), 2 * weights.sum())


@pytest.mark.parametrize("shape", ["sparse", "tree", "two-mode"])
@pytest.mark.parametrize(
    "layout", ["weight,source,target", "source,weight,target", "-,source,target"]
)
def test_numbered_ends_that_do_not_lead_are_asked_for(shape, layout, tmp_path):
    u, v = numbered_edges(shape)
    cells = {"source": u, "target": v, "weight": 1 + v % 5, "-": np.arange(300)}
    frame = pd.DataFrame(dict(enumerate(cells[role] for role in layout.split(","))))
    for read in both_ways(frame, tmp_path):
        with pytest.raises(CommdetectError, match="The columns are 1 "):
            read()
    assert set(as_graph(frame, columns=layout).nodes) == {*u, *v}


@pytest.mark.parametrize(
    "rows",
    [
        [(50, 1, 2), (70, 2, 3), (90, 3, 4), (60, 4, 1)],
        [(1, 1, 2), (7, 2, 3), (5, 3, 4), (7, 4, 5)],
    ],
)
def test_so_they_are_in_a_tiny_table(rows):
    with pytest.raises(GraphError, match="The columns are 1 "):
        as_graph(pd.DataFrame(rows))


@pytest.mark.parametrize("shape", ["sparse", "two-mode"])
def test_two_columns_of_classes_are_not_the_ends(shape):
    u, v = (pd.Series(x) for x in numbered_edges(shape))
    frame = pd.DataFrame({"dept": u % 3, "unit": v % 3, "giver": u, "taker": v}).map("x{}".format)
    with pytest.raises(GraphError, match="The columns are 'dept'"):
        as_graph(frame)


@pytest.mark.parametrize("n", [100, 1000])
@pytest.mark.parametrize("weight_at", [0, 1])
def test_varied_weights_before_an_end_are_not_taken_for_one(n, weight_at):
    edges = np.array(nx.gnm_random_graph(n, 4 * n, seed=0).edges)
    weights = np.random.default_rng(0).integers(1, 100, len(edges))
    with pytest.raises(GraphError, match="The columns are 1 "):
        as_graph(pd.DataFrame(np.insert(edges, weight_at, weights, axis=1)))
