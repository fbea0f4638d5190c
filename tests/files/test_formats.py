import gzip
import json
import logging

import networkx as nx
import pandas as pd
import pytest

from commdetect import FileError, GraphError, read_graph, read_truth
from support import shared

EXPECTED = {"A & B|Zoë": 1.5, "007|Zoë": 2, "007|A & B": 1}
NODES = ["A & B", "Zoë", "007", "alone"]
TRIANGLE = {"1|2": 1, "1|3": 2, "2|3": 3}


@pytest.fixture
def graph():
    graph = nx.empty_graph(NODES)
    graph.add_weighted_edges_from((*pair.split("|"), weight) for pair, weight in EXPECTED.items())
    return graph


@pytest.mark.parametrize("format", ["gml", "graphml", "gexf", "pajek"])
@pytest.mark.parametrize("packing", [bytes, gzip.compress, lambda x: x.replace(b"\n", b"\r\n")])
def test_what_networkx_writes_is_recognised_by_content(format, packing, graph, write, edges):
    path = write("", "graph")
    getattr(nx, f"write_{format}")(graph, path)
    read = read_graph(write(packing(path.read_bytes())))
    assert (read.nodes, edges(read), read.notes) == (NODES, EXPECTED, ())


@pytest.mark.parametrize(
    "save",
    [
        lambda frame: frame.to_csv(),
        lambda frame: frame.to_csv(index_label="name"),
        lambda frame: frame.to_csv(index=False),
        lambda frame: frame.to_csv(sep=" ", index_label=False),
        lambda frame: frame.iloc[::-1].to_csv(quoting=1),
        lambda frame: frame.mask(frame == 0).to_csv(),
        lambda frame: "\ufeffTies;;;;\r;;;;\r" + frame.to_csv(sep=";", decimal=","),
    ],
)
def test_labelled_matrices(save, graph, write, edges):
    read = read_graph(write(save(nx.to_pandas_adjacency(graph))))
    assert (read.nodes, edges(read), read.notes) == (NODES, EXPECTED, ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 1 1\n1 0 0\n1 0 0\n", {"0|1": 1, "0|2": 1}),
        (",1,2,3\n1,-,2,0\n2,2,-,1\n3,0,1,-\n", {"1|2": 2, "2|3": 1}),
        (",a,b,c\na\nb,2\nc,0,1\n", {"a|b": 2, "b|c": 1}),
        ("source,0,1,2\n0,,2,1\n1,,,3\n2,,,\n", {"0|1": 2, "0|2": 1, "1|2": 3}),
        (",a,b\na,0,2\nb,3,0\n", {"a|b": 5}),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n% c\n3 3 1\n2 1\n", {"1|2": 1}),
        (
            "%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 2\n1 1 4\n",
            {"1|2": 2, "1|1": 4},
        ),
        ("%%MatrixMarket matrix array real general\n2 2\n0\n3\n3\n0\n", {"1|2": 3}),
        (
            '% c\r\n*vertices 2\r\n1 "a b" 0.1 0.2\r\n2 "c"\r\n*Arcs\r\n*Edges\r\n1 2 3\r\n',
            {"a b|c": 3},
        ),
        (
            'Creator "x"\ngraph [ directed 1 node [ id 1 ] node [ id 2 ]\n'
            "edge [ source 1 target 2 value 2 ] edge [ source 1 target 2 value 3 ] ]",
            {"1|2": 5},
        ),
        (
            '<gexf xmlns="http://www.gexf.net/1.3"><graph><nodes><node id="0" label="a"/>'
            '<node id="1" label="b"/></nodes><edges><edge source="0" target="1" type="directed"/>'
            '<edge source="1" target="0" weight="2"/></edges></graph></gexf>',
            {"a|b": 3},
        ),
        (
            '<graphml><key id="w" for="edge" attr.name="Weight"><default>4</default></key><graph>'
            '<node id="a"><graph><node id="c"/><edge source="c" target="a"/></graph></node>'
            "</graph></graphml>",
            {"a|c": 4},
        ),
        (
            "#LAYERS\r\nwork,UNDIRECTED\r\n\r\n#EDGE ATTRIBUTES\r\nweight, NUMERIC\r\n#EDGES\r\n"
            "a,b,work,2\r\nb,a,work,2\r\nb,c,lunch,3\r\n",
            {"work": {"a|b": 2}, "lunch": {"b|c": 3}},
        ),
    ],
)
def test_small_files(text, expected, write, edges):
    assert edges(read_graph(write(text))) == expected


def test_attributes_choose_labels_weights_and_layers(write, edges):
    graph = nx.MultiGraph([(0, 1, {"calls": 3, "tie": "work"}), (0, 1, {"calls": 4, "tie": "fun"})])
    graph.add_nodes_from([(0, {"name": "a"}), (1, {"name": "b"}), (2, {"name": "alone"})])
    nx.write_graphml(graph, path := write(""))
    assert edges(read_graph(path, labels="id")) == {"0|1": 2}
    layers = read_graph(path, weight="calls", layer="tie")
    assert edges(layers) == {"work": {"a|b": 3}, "fun": {"a|b": 4}}
    assert "alone" in layers["work"].nodes
    with pytest.raises(FileError, match="Did you mean 'calls'"):
        read_graph(path, weight="cals")


@pytest.mark.parametrize("format", ["gml", "graphml", "gexf"])
@pytest.mark.parametrize("weight", [float("nan"), float("inf")])
def test_a_weight_that_is_no_number_names_its_edge(format, weight, write):
    getattr(nx, f"write_{format}")(nx.Graph([("a", "b", {"weight": weight})]), path := write(""))
    with pytest.raises(FileError, match=r"Edge \('a', 'b'\) has the weight"):
        read_graph(path)
    assert read_graph(path, weight=None).n_edges == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b,c\na,0,1,1\nb,1,0,x\nc,1,1,0\n", "line 3: In the column 'c', 'x'"),
        (",a,b,c\na,0,1,1\nd,1,0,1\nc,1,1,0\n", "line 3: The row 'd'.*stands 'b'"),
        (",a,b,c,d,e\na,0,1,1,0,0\nb,1,0,1,0,0\n", "column 'c' has no row"),
        ("graph [\nnode [ id 1 ]\nedge [ source 1 target 3 ] ]", "the end '3', but no node"),
        ("*Vertices 2\n*Edges\n1 2 heavy\n", "line 3"),
        ("<graphml>\n<graph>\n<node id='a'>", "line 3: This is not valid XML"),
        ("<?xml version='1.0'?><html/>", "no GraphML or GEXF"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 5 1\n", "Line 3"),
        ("%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 2 2.7\n", "line 3: '1 2 2.7'"),
        ("%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n2 1 3\n", "cancel out"),
        ("%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 3 1\n", "complex"),
        ("%%MatrixMarket matrix coordinate real symmetric\n2 3 1\n2 1 3\n", "must be square"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n2 1 1.5-102\n", "line 3"),
        ("%%MatrixMarket matrix array real general\n2 2\n0 9\n1\n1\n0\n", "line 3: '0 9'"),
        ("<graphml><graph><locator/></graph></graphml>", "has a locator"),
        ("*Vertices 2\n*Edges\n1 2\n*Arcs\n\n1 3\n", "line 6: Expected a vertex from 1 to 2"),
        ("*Multilayer\n1 1 1 2\n1 1 2 2\n", "line 3: Edges between layers"),
        ("*Vertices 4\n*Bipartite 3\n1 2\n", "line 2: It declares two modes"),
        (
            "*Vertices\n1 a\n*States\n1 1\n*Links\n1 1\n",
            "line 3: .states is not a supported section",
        ),
        ("*Vertices\n*Matrix\n0 1\n1 0\n", "line 2: The matrix must have 0 × 0"),
        (",a,b,All\na,0,2,2\nb,3,0,3\nAll,3,2,5\n", "'All' sums up"),
        ("#TYPE\nmultiplex\n#EDGES\na,b\n", "line 4: Expected actor,actor,layer"),
    ],
)
def test_a_broken_file(text, message, write):
    with pytest.raises(FileError, match=rf"file\.txt.*{message}"):
        read_graph(write(text))


@pytest.mark.parametrize(
    "text",
    [
        "*Vertices 9000000000\n*Edges\n1 2\n",
        "%%MatrixMarket matrix coordinate real general\n9000000000 9000000000 1\n1 2 1\n",
        "%%MatrixMarket matrix array real general\n3000000 3000000\n1\n",
    ],
)
def test_a_vast_declared_size_is_refused_with_the_estimate(text, write):
    with pytest.raises(GraphError, match=r"000,000 nodes.*GB of memory.*list only the edges"):
        read_graph(write(text))


PUBLISHED = [
    ("football.gml", 115, 613, False, 613),
    ("polbooks.gml", 105, 441, False, 441),
    ("polblogs.gml", 1490, 19090, True, 16715),
    ("power-grid.gml", 4941, 6594, False, 6594),
    ("got-network.graphml", 107, 352, False, 352),
    ("quakers-network.graphml", 96, 162, False, 162),
    ("les-miserables.gexf", 77, 254, False, 254),
    ("us-airports.gexf", 235, 1297, False, 1297),
    ("dolphins.net", 62, 159, False, 159),
    ("USAir97.net", 332, 2126, False, 2126),
    ("soc-dolphins.mtx", 62, 159, False, 159),
    ("Ragusa16.mtx", 24, 81, True, 58),
    ("wiki-Vote.txt", 7115, 103689, True, 100762),
    ("foodweb-baydry.konect", 128, 2137, True, 2106),
    ("asoiaf-book1-edges.csv", 187, 684, False, 684),
    ("got-edges.csv", 107, 352, False, 352),
    ("lopho_network.csv", 21, 52, False, 52),
    ("GCSPspaceoverlap3.csv", 27, 306, False, 306),
    ("aucs.mpx", 61, 620, False, 353),
    ("florentine.mpx", 15, 35, False, 27),
]


@pytest.mark.parametrize(("name", "nodes", "listed", "directed", "pairs"), PUBLISHED)
def test_published_files(name, nodes, listed, directed, pairs, caplog):
    with caplog.at_level(logging.INFO, "commdetect"):
        graph = read_graph(shared(f"data/formats/{name}"), layer=None)
    assert (graph.n_nodes, graph.n_edges) == (nodes, pairs)
    assert f"{nodes:,} nodes, {listed:,} edges" in caplog.text
    assert (", directed" in caplog.text) == directed


def test_published_weights_equal_those_that_pandas_reads(edges):
    path = shared("data/formats/got-edges.csv")
    expected = {"|".join(sorted((u, v))): w for u, v, w in pd.read_csv(path).to_numpy()}
    assert edges(read_graph(path)) == expected
    assert edges(read_graph(path.with_name("got-network.graphml"))) == expected


def graphml(keys, graph):
    return f'<graphml>{keys}<graph edgedefault="undirected">{graph}</graph></graphml>'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("NAME,A B,C,D\nA b,0,1.5,0\nc,1.5,0,2\nd,0,2,0\n", {"A b|c": 1.5, "c|d": 2}),
        (",node1,node2\nnode1,0,2\nnode2,2,0\n", {"node1|node2": 2}),
        ("node1,node2,node3\n0,2,0\n2,0,0\n0,0,0\n", {"node1|node2": 2}),
        ('"","A.b","X7"\n"A b",0,3\n"7",3,0\n', {"7|A b": 3}),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 +1.5D+02\n", {"1|2": 150}),
        (
            "by hand\n*Vertices 4\n*Arcslist\n1 2 -3\n*Edges\n3 4 2 c Red\n",
            {"1|2": 1, "1|3": 1, "3|4": 2},
        ),
        ("*Vertices 2\n*Matrix\n0 2\n1 0\n*Partition x\n*Vertices 2\n1\n2\n", {"1|2": 3}),
        (
            '*Vertices 2\n*Arcs :1 "likes"\n1 2\n*Arcs :2\n2 1 4\n',
            {"likes": {"1|2": 1}, "2": {"1|2": 4}},
        ),
        (
            'graph [ node [ id "a" label "x" ] node [ id "Jos&eacute; &T" ] # remark\n'
            'edge [ source "a" target "Jos&#233; &T" graphics [ weight 9 ] ] ]',
            {"José &T|a": 1},
        ),
        (
            graphml(
                '<key id="weight" for="edge" attr.name="Edge Weight"/>',
                '<edge source="a" target="b"><data key="weight">7</data></edge>',
            ),
            {"a|b": 7},
        ),
        (
            graphml(
                "",
                '<node id="n0"><data><NodeLabel>Team</NodeLabel></data><graph><node id="n0::n0">'
                "<data><NodeLabel>Bo</NodeLabel></data></node></graph></node>"
                '<edge source="n0" target="n0::n0"/>',
            ),
            {"Bo|Team": 1},
        ),
        (
            '<gexf><graph><edge source="a" target="b" type="mutual"/><edge source="b" target="c">'
            '<attvalues><attvalue for="weight" value="9"/><attvalue for="weight" value="0"/>'
            "</attvalues></edge></graph></gexf>",
            {"a|b": 2, "b|c": 4.5},
        ),
        (
            "#EDGE ATTRIBUTES\nyear,numeric\nwork,weight,numeric\n#EDGES\na,b,work,5,2020\n",
            {"work": {"a|b": 5}},
        ),
        (
            '{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0, '
            '"value": 4}]}',
            {"a|b": 4},
        ),
        (
            "*Vector\n*Vertices 3\n1\n1\n2\n*Network\n*Vertices 3\n*Edges\n1 2\n1 3 2\n2 3 3",
            TRIANGLE,
        ),
        (
            '<gexf><graph><attributes class="edge"><attribute id="0" title="Weight"/></attributes>'
            '<edges><edge source="a" target="b" weight="1.0"><attvalues>'
            '<attvalue for="0" value="4"/></attvalues></edge></edges></graph></gexf>',
            {"a|b": 4},
        ),
        (
            graphml(
                '<key id="s" for="edge" attr.name="stringdb::score"/>',
                '<edge source="x" target="y"><data key="s">0.5</data></edge>',
            ),
            {"x|y": 0.5},
        ),
        ("%%MatrixMarket MATRIX Array Real Symmetric\n3 3\n0\n1\n2\n0\n3\n0\n", TRIANGLE),
        ('"","V1","V2","V3"\n"1",0,1,2\n"2",1,0,3\n"3",2,3,0\n', TRIANGLE),
        ('"1" "2" "3"\n"1" 0 1 2\n"2" 1 0 3\n"3" 2 3 0\n', TRIANGLE),
        ("1,2,3\n0,1,2\n1,0,3\n2,3,0\n", TRIANGLE),
        ("% sym positive\n1 2\n1 3 2\n2 3 3 1700000000\n", TRIANGLE),
        ("% sym dynamic\n1 2 +1 10\n2 3 +1 11\n1 2 -1 12\n", {"2|3": 1}),
        ("*Vertices 3\n*Edges\n1 2\n*Edges\n% more\n1 3 2\n2 3 3\n", TRIANGLE),
        (
            'comment "x" graph [ node [ id -1 label "&notes;&#9;&#xe9;" ] node [ label "alone" ]\n'
            'node [ id +2 label "b" ] edge [ source -1 target 2 weight 1.5E1 ] ]',
            {"&notes;\té|b": 15},
        ),
        (
            graphml(
                '<key id="a" attr.name="weight" attr.type="int"><default>3</default></key>'
                '<key id="b" for="graph" attr.name="weight"><default>9</default></key>',
                '<node id="x"><port name="p"/><data key="a">8</data></node>'
                '<edge source="x" sourceport="p" target="y"/><node id="y"/>',
            ),
            {"x|y": 3},
        ),
    ],
)
def test_each_format_is_read_by_its_own_rules(text, expected, write, edges):
    assert edges(read_graph(write(text))) == expected


def test_an_edge_or_a_nested_graph_may_have_its_own_direction(write):
    inner = '<graph edgedefault="directed"><edge source="a" target="b"/></graph>'
    others = '<edge source="b" target="c"/><edge source="c" target="a" directed="true"/>'
    others += '<node id="b"/><node id="c"/>'
    graph = read_graph(write(graphml("", f'<node id="a">{inner}</node>{others}')))
    assert graph.nodes == ["a", "b", "c"]
    assert graph.arcs.toarray().tolist() == [[0, 1, 0], [0, 0, 0.5], [1, 0.5, 0]]


def test_node_link_json(graph, write, edges):
    read = read_graph(write(json.dumps(nx.node_link_data(graph, edges="edges"))))
    assert (read.nodes, edges(read)) == (NODES, EXPECTED)


def test_sif(write, edges):
    read = read_graph(write("a b\tpp\tc\td\na b\tpp\tc\nalone\n", "graph.sif"))
    assert (read.nodes, edges(read)) == (["a b", "c", "d", "alone"], {"a b|c": 1, "a b|d": 1})


def test_pajek_keeps_arcs_apart_from_edges(write):
    arcs = read_graph(write("*Vertices 3\n*Arcs\n2 1 3\n*Edges\n2 3 4\n")).arcs
    assert arcs.toarray().tolist() == [[0, 0, 0], [3, 0, 2], [0, 2, 0]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("% bip positive\n1 1 1 1700000000\n1 2 2 1700000005\n2 3 3 1700000009\n", {}),
        ("*Vertices 5 2\n*Edges\n1 3\n1 4 2\n2 5 3\n", {}),
        ("*Vertices 5\n*Bipartite 3\n1 3\n4 1 2\n2 5 3\n", {}),
        ("*Bipartite 10\n0 10 1\n0 11 2\n1 20 3\n", {}),
        ("*Vertices 5 2\n*Matrix\n1 2 0\n0 0 3\n", {}),
        ("%%MatrixMarket matrix coordinate integer general\n2 3 3\n1 1 1\n1 2 2\n2 3 3\n", {}),
        (",x,y,z\na,1,2,0\nb,0,0,3\n", {"bipartite": True, "format": "matrix"}),
        ("1,1,1\n1,2,2\n2,3,3\n", {"bipartite": True}),
    ],
)
def test_two_mode_files(text, options, write):
    graph = read_graph(write(text), **options)
    block = graph.adjacency.toarray()[~graph.sides][:, graph.sides]
    assert block.tolist() == [[1, 2, 0], [0, 0, 3]]


def test_a_table_of_attendance_is_not_taken_for_edges(write):
    path = write("who,E1,E2,E3,E4\nAna,1,0,1,1\nBo,0,1,1,0\nCy,1,1,0,0\n")
    with pytest.raises(FileError, match=r"'Ana' has no column.*'E1'.*--bipartite"):
        read_graph(path)
    assert read_graph(path, bipartite=True).nodes == ["Ana", "Bo", "Cy", "E1", "E2", "E3", "E4"]


@pytest.mark.parametrize("format", ["gml", "graphml", "gexf"])
def test_the_attributes_of_nodes_are_kept(format, write):
    getattr(nx, f"write_{format}")(nx.complete_bipartite_graph(18, 14), path := write(""))
    assert read_graph(path).sides.sum() == 14
    getattr(nx, f"write_{format}")(nx.karate_club_graph(), path)
    assert read_graph(path).attributes["club"].value_counts().tolist() == [17, 17]


@pytest.mark.parametrize("tag", ["graphml", "gexf"])
def test_an_edge_to_an_undeclared_node_is_refused(tag, write):
    body = '<node id="a"/><node id="b"/><edge source="a" target="B"/>'
    with pytest.raises(FileError, match="An edge has the end 'B', but no node has that id"):
        read_graph(write(f"<{tag}><graph>{body}</graph></{tag}>"))


def test_the_cardinal_of_early_gexf_is_the_weight(write, edges):
    body = '<edge source="a" target="b" cardinal="3"/><edge source="b" target="c"/>'
    assert edges(read_graph(write(f"<gexf><graph>{body}</graph></gexf>"))) == {"a|b": 3, "b|c": 1}


def test_pajek_as_infomap_writes_it(write, edges):
    text = '# v2\n*Vertices 2\n# id name\n1 "a"\n2 "b"\n*Links\n# source target weight\n2 1 0.5\n'
    assert edges(read_graph(write(text))) == {"a|b": 0.5}


def test_the_attributes_of_multinet_are_kept(write, caplog):
    path = write(
        "#ACTOR ATTRIBUTES\nname,STRING\nage,NUMERIC\ngroup,STRING\n"
        "#EDGE ATTRIBUTES\nrank,NUMERIC\n"
        "#ACTORS\n1,Ana,30,x\n2,Bo,NA,x\n3,Cy,50,y\n#EDGES\n1,2,work,3\n2,3,work,1\n"
    )
    with caplog.at_level(logging.INFO, "commdetect"):
        graph = read_graph(path)["work"]
    assert "did not use 'rank'" in caplog.text
    assert graph.nodes == ["1", "2", "3"]
    assert graph.attributes["age"].fillna(0).tolist() == [30, 0, 50]
    assert read_truth(path) == [{"1", "2"}, {"3"}]


@pytest.mark.parametrize("index", [[], ["source"], ["source", "target"]])
@pytest.mark.parametrize("kind", ["category", "Int64", "string[pyarrow]"])
def test_parquet_columns_of_any_type_may_be_the_index(index, kind, tmp_path, edges):
    frame = pd.DataFrame({"source": [1, 1, 2], "target": [2, 3, 3]}).astype(kind)
    frame = frame.assign(weight=pd.array([None, 2, 3]), when=pd.Timestamp("2020-01-01", tz="UTC"))
    (frame.set_index(index) if index else frame).to_parquet(tmp_path / "edges")
    assert edges(read_graph(tmp_path / "edges")) == TRIANGLE


@pytest.mark.parametrize("name", ["node", None])
def test_the_index_of_a_parquet_truth_holds_its_nodes(name, tmp_path):
    pd.DataFrame({"group": [0, 0, 1]}, pd.Index(list("abc"), name=name)).to_parquet(tmp_path / "t")
    assert read_truth(tmp_path / "t") == [{"a", "b"}, {"c"}]


@pytest.mark.parametrize(
    ("titles", "ids"),
    [
        (("weight", "Weight"), ("d0", "d1")),
        (("weight", "capacity"), ("d0", "weight")),
        (("Poids", "cost"), ("weight", "d1")),
    ],
)
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_each_key_of_graphml_keeps_its_name(titles, ids, order, write, edges):
    keys = "".join(f'<key id="{ids[n]}" for="edge" attr.name="{titles[n]}"/>' for n in order)
    data = "".join(f'<data key="{ids[n]}">{2 + n}</data>' for n in order)
    path = write(graphml(keys, f'<edge source="a" target="b">{data}</edge>'))
    assert edges(read_graph(path)) == {"a|b": 2}
    assert [edges(read_graph(path, weight=title))["a|b"] for title in titles] == [2, 3]


@pytest.mark.parametrize(
    "inside",
    [
        '<data key="d"><x:tree><x:node id="z"/><x:hyperedge/></x:tree></data>',
        '<data key="d"><graph><node id="z"/><edge source="z" target="a"/></graph></data>',
        '<x:graph><x:edge source="b" target="a"/><node id="z"/></x:graph>',
        '<x:data key="name">z</x:data><node xmlns="urn:y" id="z"/>',
    ],
)
@pytest.mark.parametrize("namespace", ["", 'xmlns="http://graphml.graphdrawing.org/xmlns"'])
def test_only_the_elements_of_graphml_itself_make_the_graph(inside, namespace, write, edges):
    body = f'<node id="a">{inside}</node><node id="b"/><edge source="a" target="b"/>'
    read = read_graph(
        write(f'<graphml {namespace} xmlns:x="urn:x"><graph>{body}</graph></graphml>')
    )
    assert (read.nodes, edges(read)) == (["a", "b"], {"a|b": 1})


@pytest.mark.parametrize(
    ("name", "text"), [("g.sif", "1 pd 2 3\n2 pd 1\n"), ("g", "*Intra\n1 1 2\n1 1 3\n1 2 1\n")]
)
def test_the_user_says_whether_undeclared_edges_are_arcs(name, text, write):
    assert read_graph(write(text, name), layer=None).arcs is None
    arcs = read_graph(write(text, name), layer=None, directed=True).arcs
    assert arcs.toarray().tolist() == [[0, 1, 1], [1, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '# v2\n*Vertices\n#id name weight\n0 "a "b" c" 0\n5 "e" 0\n*Edges\n#source\n0 5 2\n',
            {'a "b" c|e': 2},
        ),
        ('*Vertices 2\n0 "a"\n1 "b"\n*Edges\n0 1\n', {"a|b": 1}),
        ("*Vertices\n*Arcs\n9000000000 7\n", {"7|9000000000": 1}),
        ("# links alone\n*Links\n1 2\n1 3 2\n2 3 3\n", TRIANGLE),
        ("*Intra\n1 1 2\n2 2 3 4\n*Inter\n1 2 2 0.4\n", {"1": {"1|2": 1}, "2": {"2|3": 4}}),
        (
            '*Vertices 2\n1 "a"\n2 "b"\n*Multilayer\n1 1 1 2 3\n1 1 2 1 1\n2 2 2 1\n',
            {"1": {"a|b": 3}, "2": {"a|b": 1}},
        ),
    ],
)
def test_the_dialects_of_infomap(text, expected, write, edges):
    assert edges(read_graph(write(text))) == expected
