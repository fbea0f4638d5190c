import gzip
import io
import logging
import sys
from datetime import date

import networkx as nx
import numpy as np
import openpyxl
import pytest

from commdetect import FileError, OptionError, read_graph
from commdetect.files.reading import blocks, source

CLEAN = "Source,Target,Weight\nZoë,Bob,1.5\nBob,Cat,2\nCat,Zoë,1200.25\n"
EXPECTED = {"Bob|Zoë": 1.5, "Bob|Cat": 2, "Cat|Zoë": 1200.25}
BODY = CLEAN.partition("\n")[2]
SAME_TABLE = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bare cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "no header": BODY,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": BODY.replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas without header": BODY.replace(",", ";").replace(".", ","),
    "decimal commas between spaces": BODY.replace(",", " ").replace(".", ","),
    "thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.split()),
    "title": "Who knows whom,,\n,,\n" + CLEAN,
    "title above spaces": "Who knows whom\n" + CLEAN.replace(",", " "),
    "title without header": "Who knows whom\n" + BODY,
    "delimiter hint": "sep=;\n" + BODY.replace(",", ";"),
    "comments": "# one\n% two\n" + BODY.replace("\n", "\n# more, and more\n", 1),
    "comments after edges": BODY.replace(",", " ").replace("\n", " # checked\n"),
    "commented header": "# weight source target\n1.5 Zoë Bob\n2 Bob Cat\n1200.25 Cat Zoë\n",
    "other order": "WEIGHT,target,Type,source\n1.5,Bob,x,Zoë\n2,Cat,x,Bob\n1200.25,Zoë,x,Cat\n",
    "unknown names": "giver,taker,count\n" + BODY,
    "pandas index": ",a,b,weight\n" + "".join(f"{n},{x}\n" for n, x in enumerate(BODY.split())),
    "R": '"from" "to" "weight"\n"1" "Zoë" "Bob" 1.5\n"2" "Bob" "Cat" 2\n"3" "Cat" "Zoë" 1200.25\n',
    "times": "".join(f"{x},170000001{n}\n" for n, x in enumerate(BODY.split())),
    "dates": "".join(f"{x},2024-01-1{n}\n" for n, x in enumerate(BODY.split())),
    "joined files": CLEAN.replace("Cat,Zoë", "Source,Target,Weight\nCat,Zoë"),
    "accent typed two ways": CLEAN.replace("Cat,Zoë", "Cat,Zoe\u0308"),
    "rule below the header": CLEAN.replace("Weight\n", "Weight\n------,------,------\n"),
    "types in the header": ":START_ID,:END_ID,weight:float\n" + BODY,
    "names from pandas": ",0,1,2\n" + "".join(f"{n},{x}\n" for n, x in enumerate(BODY.split())),
    "networkx, with blanks": "".join(
        "{} {} {{'weight': {}}} \n".format(*line.split(",")) for line in BODY.split()
    ),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(form, write, edges):
    graph = read_graph(write(SAME_TABLE[form]))
    assert graph.nodes == ["Zoë", "Bob", "Cat"]
    assert edges(graph) == EXPECTED
    assert graph.notes == ()


def test_standard_input(monkeypatch, edges):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAME_TABLE["gzip"])))
    assert edges(read_graph("-")) == EXPECTED


def test_a_workbook_and_its_sheets(tmp_path, edges):
    book, path = openpyxl.Workbook(), tmp_path / "ties.xlsx"
    for row in (["Ties"], [], ["Source", "Target", "Weight"], [7, "007", 1.234], [7, "NA", 2]):
        book.active.append(row)
    book.create_sheet("Empty")
    book.save(path)
    assert edges(read_graph(path)) == {"007|7": 1.234, "7|NA": 2}
    book.create_sheet("More").append(["a", "b"])
    book.save(path)
    with pytest.raises(FileError, match=r"several sheets.*'More'.*--sheet"):
        read_graph(path)
    assert edges(read_graph(path, sheet="More")) == {"a|b": 1}


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("007 7\nNA null\nnan 7\n7.0 True\n", ["007", "7", "NA", "null", "nan", "7.0", "True"]),
        ("NA null\n007 7\n7 1\n", ["NA", "null", "007", "7", "1"]),
        ('"Doe, J","Li ""B"""\n"a\nb","Doe, J"\n', ["Doe, J", 'Li "B"', "a\nb"]),
        ("Doe, J;Li, B\nLi, B;Ng, C\n", ["Doe, J", "Li, B", "Ng, C"]),
        ("Jon Snow\tArya Stark\nJon Snow\tSam Tarly\n", ["Jon Snow", "Arya Stark", "Sam Tarly"]),
        ('"Doe, J" "Li B"\n"Li B" C#\n', ["Doe, J", "Li B", "C#"]),
        ("1\t2\n2 3\n3 \t4\n", ["1", "2", "3", "4"]),
        ("node1 node2\nnode3 node4\nnode4 node5\n", [f"node{n}" for n in range(1, 6)]),
        ("a b\nc d\n", list("abcd")),
        ("a,b,weight\na,b,1\nb,c,2\n", list("abc")),
        ("Network of friends\n1 2\n2 3\n3 1\n", list("123")),
        ("1 2 3\n2 3 1\n3 1 2\n", list("123")),
    ],
)
def test_labels_stay_what_was_typed(text, nodes, write):
    assert read_graph(write(text)).nodes == nodes


@pytest.mark.parametrize(
    "header", ["from,to", "node1,node2", "person,knows", "ID_A,ID_B", "u,v", "FromNodeId,ToNodeId"]
)
@pytest.mark.parametrize("ends", [("Ann", "Bob", "Cat"), ("1", "2", "3")])
def test_a_header_never_becomes_an_edge(header, ends, write):
    text = "{}\n{a},{b}\n{b},{c}\n".format(header, **dict(zip("abc", ends, strict=True)))
    assert read_graph(write(text)).nodes == list(ends)


LAYERED = {"work": {"1|2": 1, "2|3": 1}, "lunch": {"1|3": 1}}


@pytest.mark.parametrize(
    "text",
    [
        "work 1 2\nwork 2 3\nlunch 1 3\n",
        "1,2,work\n2,3,work\n1,3,lunch\n",
        "work 1 2 1\nwork 2 3 1.0\nlunch 1 3 1\n",
        "Source,Target,Layer\n1,2,work\n2,3,work\n1,3,lunch\n",
    ],
)
def test_layers(text, write, edges):
    layers = read_graph(write(text))
    assert edges(layers) == LAYERED
    assert layers["lunch"].nodes == ["1", "3"]
    assert edges(read_graph(write(text), layer=None)) == LAYERED["work"] | LAYERED["lunch"]


def test_named_columns_that_are_no_weights_are_left_out(write, edges):
    path = write("source,target,timestamp,calls\na,b,1700000001,4\nb,c,1700000002,5\n")
    assert edges(graph := read_graph(path, source="source")) == {"a|b": 1, "b|c": 1}
    assert "weight='calls'" in graph.notes[0]
    assert edges(read_graph(path, weight="Calls")) == {"a|b": 4, "b|c": 5}
    assert list(read_graph(write("source,target,layer\na,b,1\nb,c,2\n"))) == ["1", "2"]
    with pytest.raises(FileError, match="Did you mean 'layer'"):
        read_graph(path, weight="lair")


RING = [(n, (n + 1) % 12) for n in range(12)]


@pytest.mark.parametrize(
    ("text", "option", "settled", "edge", "weight"),
    [
        ("a b 1700000000\nb c 1700000555\n", "--columns", {"columns": "source,target"}, "a|b", 1),
        ("a b 1700000001\nb c 1700000555\n", "--columns", {"columns": "source,target"}, "a|b", 1),
        ("a b 2019\nb c 2020\n", "--columns", {"columns": "source,target,weight"}, "a|b", 2019),
        ("a b 1\nb c 1\na c 1\na b 2\nb c 2\na c 2\n", "layer", {"weight": None}, "a|b", 2),
        (
            "".join(f"{1 + u % 2} {u} {v}\n" for u, v in RING),
            "--columns",
            {"columns": "-,source,target"},
            "0|1",
            1,
        ),
        ("1 1 2 5\n1 2 3 6\n", "--columns", {"columns": "-,source,target,weight"}, "1|2", 5),
        ("a;b;1,234\nb;c;2\n", "--decimal", {"decimal": ","}, "a|b", 1.234),
        ("a;b;1.234\nb;c;2\n", "--decimal", {"decimal": ","}, "a|b", 1234),
        ("wer,wen\na,b\nb,c\nc,a\n", "--no-header", {"header": False}, "wen|wer", 1),
        (
            "12 12\n" + "".join(f"{u} {v}\n" for u, v in RING),
            "--header",
            {"header": True},
            "0|1",
            1,
        ),
        (
            "12 12 12\n" + "".join(f"{u} {v} 2\n" for u, v in RING),
            "--header",
            {"header": True, "columns": "source,target,weight"},
            "0|1",
            2,
        ),
        ("ann,#vote\n#vote,bob\n", "--comments none", {"comments": None}, "#vote|bob", 1),
        ("from,to\n#a,b\nc,d\n", "--comments none", {"comments": None}, "#a|b", 1),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(
    text, option, settled, edge, weight, write, edges
):
    path = write(text)
    with pytest.raises(FileError, match=rf"file\.txt, line \d: .*{option}"):
        read_graph(path)
    assert edges(read_graph(path, **settled))[edge] == weight


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for(encoding, write):
    path = write("Zoë\tBob\r\n".encode(encoding))
    with pytest.raises(FileError, match=rf"file\.txt is not UTF-8.*{encoding}"):
        read_graph(path)
    assert read_graph(path, encoding=encoding).nodes == ["Zoë", "Bob"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("c", "Expected 3 cells"),
        ("c,d", "Expected 3 cells"),
        ("c,d,1,2", "has 4"),
        ("c,,1", "target is empty"),
        ("c,d,heavy", "'heavy' is not a finite number"),
        ("c,d,nan", "'nan' is not a finite number"),
        ("c,d,1e999", "'1e999' is not a finite number"),
        ("c,d,1_0", "'1_0' is not a finite number"),
        ('c,"d"e,1', "quote"),
        ("c,d\0,1", "NUL"),
    ],
)
@pytest.mark.parametrize("above", [1, 300], ids=["first block", "later block"])
def test_a_bad_line_gets_its_file_name_and_number(line, message, above, write, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_SIZE", 200)
    text = '# note\n\n"x\ny",b,1.5\n' + "a,b,1.5\n" * above + line + "\na,b,2.5\n" * 2
    with pytest.raises(FileError, match=rf"file\.txt, line {above + 5}: .*{message}"):
        read_graph(write(text.replace("\n\na,b,2.5", "\na,b,2.5")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no data"),
        ("source,target\n", "no rows"),
        ("#a #b\n", "--comments none"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut off"),
        (b"PK\x03\x04 and no more", "not a readable xlsx"),
    ],
)
def test_a_file_without_a_graph(content, message, write):
    with pytest.raises(FileError, match=message):
        read_graph(write(content))


@pytest.mark.parametrize(
    "options",
    [{"format": "csv"}, {"columns": "a,b"}, {"decimal": ";"}, {"encoding": "x"}, {"labels": "id"}],
)
def test_a_bad_option_is_named(options, write):
    with pytest.raises(OptionError, match=repr(*options.values())):
        read_graph(write(CLEAN), **options)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("a,b,2\nb,c,\n", "Weight 1 was given to 1 edge"),
        ("1 2\n#2 3\n3 4\n", "1 comment in the shape of an edge, from line 2"),
        ("1,2.0\n2,3.0\n", "'2.0' and '2' are two nodes"),
        ("source,target,type\na,b,Directed\n", "directed"),
        ("% asym positive\n1 2\n", "directed"),
    ],
)
def test_what_was_assumed_is_noted(text, note, write):
    assert note in read_graph(write(text)).notes[0]


def test_the_log_says_what_was_read(write, caplog):
    with caplog.at_level(logging.INFO, "commdetect"):
        read_graph(path := write("Ties\nfrom,to,weight,year\na,b,2,1999\nb,b,0.5,2001\n"))
    assert caplog.messages == [
        f"Read {path}: 2 nodes, 2 edges (1 self-loop), weights 0.5 to 2, undirected; skipped the "
        "title 'Ties' above line 2; took 'from' as source, 'to' as target; did not use 'year'."
    ]


def test_what_networkx_writes_by_default(tmp_path, edges):
    graph = nx.Graph([("a", "b", {"weight": np.float64(2.5), "k": "x, y"}), ("b", "c", {})])
    nx.write_edgelist(graph, tmp_path / "edges")
    assert edges(read_graph(tmp_path / "edges")) == {"a|b": 2.5, "b|c": 1}


@pytest.mark.parametrize(
    "line",
    [
        "{} {} {}\n",
        "  {}\t {} {} \n",
        "{}\t{} {}\n",
        '"é {}";"é; {}";{}\n',
        '"a ""{}""" "{}" {}\n',
        "{} ,{}\xa0, {}\n",
    ],
)
def test_a_large_file_reads_like_a_small_one(line, write, edges, monkeypatch):
    rng = np.random.default_rng(0)
    rows = [(u, v, w / 4) for u, v, w in rng.integers(1, 90, size=(400, 3)).tolist()]
    rows[300] = "long" * 100, "007", 1.5
    lines = [line.format(*row) for row in rows]
    lines[150] += "\n# a comment\n"
    path = write("".join(lines).replace(".", "," if ";" in line else "."))
    small = read_graph(path)

    split, regular = [], blocks._regular
    monkeypatch.setattr(blocks, "_regular", lambda *a: split.append(regular(*a)) or split[-1])
    monkeypatch.setattr(source, "BLOCK_SIZE", 500)
    monkeypatch.setattr(blocks, "_BATCH_BYTES", 2000)
    large = read_graph(path)
    assert sum(part is not None for part in split) > len(split) / 2
    assert large.nodes == small.nodes
    assert edges(large) == edges(small)
    assert sum(edges(large).values()) == sum(row[2] for row in rows)


@pytest.mark.parametrize("names", ["0,1", "V1,V2", '"X1","X2"'])
def test_the_column_names_that_pandas_and_r_make_up_are_no_edge(names, write):
    assert read_graph(write(f"{names}\nAna,Bo\nBo,Cy\n")).nodes == ["Ana", "Bo", "Cy"]


@pytest.mark.parametrize("text", ["0,1\n2,3\n3,4\n", "V1,V2\nV3,V4\nV4,V5\n"])
def test_such_names_are_nodes_above_their_like(text, write):
    assert read_graph(write(text)).n_nodes == 5


@pytest.mark.parametrize("name", ["sign", "Weight (calls)", "strength [0-5]"])
def test_further_names_of_the_weight(name, write, edges):
    assert edges(read_graph(write(f"from,to,{name}\na,b,1\nb,c,-1\n"))) == {"a|b": 1, "b|c": -1}


def test_an_adjacency_list_is_not_taken_for_edges(write):
    with pytest.raises(FileError, match=r"\.lgl files cannot be read"):
        read_graph(write("# a\nb 2\nc 1\n# b\nc 3\n", "graph.lgl"))


def test_a_formula_without_a_value_is_not_taken_for_an_empty_cell(tmp_path, edges):
    book, path = openpyxl.Workbook(), tmp_path / "ties.xlsx"
    for row in ("from", "to", "weight"), ("a", "b", 2), ("b", "c"):
        book.active.append(row)
    book.active["C3"].number_format = "0.00"
    book.save(path)
    assert edges(read_graph(path)) == {"a|b": 2, "b|c": 1}
    book.active["C3"] = "=C2*3"
    book.save(path)
    with pytest.raises(FileError, match="line 3: The formula in C3"):
        read_graph(path)


@pytest.mark.parametrize(
    "top", ["#node1\tnode2\tcombined_score", "# giver\ttaker\tweight", "%from\tto\tvalue"]
)
def test_a_header_may_start_like_a_comment(top, write, edges):
    graph = read_graph(write(f"{top}\n" + BODY.replace(",", "\t")))
    assert (edges(graph), graph.notes) == (EXPECTED, ())


@pytest.mark.parametrize("remark", ["# time of contact", "# a weighted graph"])
def test_a_remark_is_no_header(remark, write, edges):
    assert edges(read_graph(write(f"{remark}\n" + BODY.replace(",", " ")))) == EXPECTED


def workbook(tmp_path, rows):
    book = openpyxl.Workbook()
    for row in [("from", "to", "weight"), *rows]:
        book.active.append(row)
    book.save(tmp_path / "ties.xlsx")
    return tmp_path / "ties.xlsx"


def test_a_workbook_follows_the_rules_of_csv(tmp_path, edges):
    path = workbook(tmp_path, [("a", "b"), ("b", "c", "0,5"), ("c", "d", 1.25)])
    assert edges(read_graph(path, decimal=",")) == {"a|b": 1, "b|c": 0.5, "c|d": 1.25}


def test_a_failed_lookup_is_no_node(tmp_path, write):
    rows = [("a", "b", 1), ("#N/A", "c", 1)]
    for path in workbook(tmp_path, rows), write("from,to\na,b\n#N/A,c\n"):
        with pytest.raises(FileError, match="cell A3, the source is #N/A"):
            read_graph(path)


def test_the_bare_na_of_r_is_no_node(write):
    text = '"from","to"\n"a","b"\n"b",NA\n'
    with pytest.raises(FileError, match="cell B3, the target is NA"):
        read_graph(write(text))
    assert read_graph(write(text.replace("NA", '"NA"'))).nodes == ["a", "b", "NA"]


def test_a_remark_below_the_table_is_no_edge(write):
    text = "From,To\na,b\nb,c\nc,a\n,\nSource:,our survey\n"
    with pytest.raises(FileError, match="line 6: 'Source:,our survey' stands apart"):
        read_graph(write(text))
    assert read_graph(write(text.replace("Source:", "a"))).n_edges == 4


def test_numbered_nodes_may_be_written_as_floats_in_one_column(write, edges):
    text = "".join(f"{u},{v}.0\n" for u, v in RING)
    assert edges(read_graph(write(text))) == edges(read_graph(write(text.replace(".0", ""))))


def test_two_spellings_of_a_typed_label_are_pointed_out(write):
    assert "'Cat' and 'CAT' are two nodes" in read_graph(write("Ann,Cat\nCAT,Ann\n")).notes[0]


@pytest.mark.parametrize("top", ["", '"from","to","weight"\n', '"giver","taker","weight"\n'])
def test_a_round_number_from_r_is_one_node(top, write, edges):
    graph = read_graph(write(top + "1e+05,7,2\n7,1.2e+07,3\n12000000,100000,4\n"))
    assert edges(graph) == {"100000|7": 2, "12000000|7": 3, "100000|12000000": 4}


def test_numbers_after_a_column_of_words_may_be_weights_too(write, edges):
    path = write("sourceNodeId,targetNodeId,relationshipType,propertyValue\n0,1,R,2.0\n1,2,R,.5\n")
    with pytest.raises(FileError, match="Pass weight='propertyValue'"):
        read_graph(path)
    assert edges(read_graph(path, weight="propertyValue")) == {"0|1": 2, "1|2": 0.5}


@pytest.mark.parametrize("gap", [",", " ", "\t"])
def test_later_blocks_may_hold_longer_labels_and_the_header_again(gap, write, edges, monkeypatch):
    rows = [f"{'n' * (1 + n // 3)}{gap}m{n}{gap}x\n" for n in range(200)]
    top = f"from{gap}to{gap}note\n"
    path = write(top + "".join(rows[:150]) + top + "".join(rows[150:]))
    monkeypatch.setattr(source, "BLOCK_SIZE", 500)
    assert edges(read_graph(path)) == {f"m{n}|{'n' * (1 + n // 3)}": 1 for n in range(200)}


@pytest.mark.parametrize("filler", ["# a remark\n", "\n", " , \n"])
def test_a_whole_block_may_hold_no_edge(filler, write, edges, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_SIZE", 50)
    monkeypatch.setattr(blocks, "_BATCH_BYTES", 0)
    path = write("from,to,weight\n" + "é,007,1\n" * 20 + filler * 200 + "007,7,2\n" * 20)
    assert edges(read_graph(path)) == {"007|é": 20, "007|7": 40}


def test_the_attributes_that_networkx_writes_are_chosen_as_in_its_other_formats(write, edges):
    ties = [("a", "b", {"value": 2, "calls": 5, "tie": "kin", "since": date(2020, 1, 1)})]
    ties += [("b", "c", {"value": -3, "calls": np.int64(6), "tie": "pal"})]
    nx.write_edgelist(nx.Graph(ties), path := write(""))
    assert edges(read_graph(path)) == {"a|b": 2, "b|c": -3}
    assert edges(read_graph(path, columns="source,target,-")) == {"a|b": 1, "b|c": 1}
    layers = read_graph(path, weight="calls", layer="tie")
    assert edges(layers) == {"kin": {"a|b": 5}, "pal": {"b|c": 6}}


@pytest.mark.parametrize("text", ["1 2\n2 3\n3 1 0.5\n", "3 1 0.5\n1 2 1\n2 3\n"])
def test_lines_may_lack_their_weight_on_request(text, write, edges):
    with pytest.raises(FileError, match="--columns source,target,weight"):
        read_graph(write(text))
    graph = read_graph(write(text), columns="source,target,weight")
    assert edges(graph) == {"1|2": 1, "2|3": 1, "1|3": 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(0, 1)\n(1, 2)\n", "in brackets"),
        ("[['a', 'b'],\n ['b', 'c']]\n", "in brackets"),
        ("c roads\np sp 3 2\na 1 2 4\na 2 3 5\n", "DIMACS"),
        ("\n".join(["#script.py", "# GMT Sat Jan  2 08:00:00 2021", "# ", "a 1", "b {}"]), "lists"),
        ("date,price\n2020-01-01,1.5\n2020-01-02,2.5\n", "which two columns"),
        ("a 0.5\nb 1.5\n", "which two columns"),
    ],
)
def test_what_only_looks_like_two_ends_is_refused(text, message, write):
    with pytest.raises(FileError, match=message):
        read_graph(write(text))


def test_labels_may_have_brackets_or_points(write):
    assert read_graph(write("(a),(b)\n(b),(c)\n")).nodes == ["(a)", "(b)", "(c)"]
    assert read_graph(write("1.1 1.2 0.5\n1.2 2.1 0.7\n")).nodes == ["1.1", "1.2", "2.1"]


def test_the_numbers_that_numpy_saves_are_the_same_nodes(write, edges):
    np.savetxt(path := write(""), [(0, 12, 0.5), (12, 123456, 2)])
    assert edges(read_graph(path)) == {"0|12": 0.5, "12|123456": 2}
