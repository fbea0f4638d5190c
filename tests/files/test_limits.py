"""Small files that would take gigabytes are read in their own size, or refused."""

import gzip
import zipfile

import openpyxl
import pytest

import commdetect
from commdetect import FileError, read_graph
from commdetect.files import limits
from commdetect.files.reading import source


def test_formatted_empty_cells_far_to_the_right_are_no_columns(tmp_path):
    book = openpyxl.Workbook()
    for n in range(1, 2500):
        book.active.append([n, n + 1])
        book.active.cell(n, 16384).number_format = "0.00"
    book.save(tmp_path / "wide.xlsx")
    assert read_graph(tmp_path / "wide.xlsx").n_edges == 2499


def test_millions_of_nodes_that_are_only_declared(write):
    with pytest.raises(FileError, match=r"declares 2,100,000 nodes"):
        read_graph(write("*Vertices 2100000\n*Edges\n1 2\n"))


def test_blank_lines_in_pajek(write):
    assert read_graph(write("*Vertices 2\n" + "\n" * 100_000 + "*Edges\n1 2\n")).n_edges == 1


def test_a_very_long_line(write, monkeypatch):
    monkeypatch.setattr(source, "LONGEST_LINE", 1000)
    with pytest.raises(FileError, match="longer than 1,000"):
        read_graph(write("," * 2000))


def test_a_gzip_file_of_next_to_nothing(write, monkeypatch):
    monkeypatch.setattr(limits, "_UNCHECKED_BYTES", 2**20)
    with pytest.raises(FileError, match="200 times its size"):
        read_graph(write(gzip.compress(b"graph [" + b" " * 2**25 + b"]")))


def test_another_attribute_on_each_node(write):
    nodes = (
        f'<node id="v{n}"><data key="k{n}">x</data><data key="all">y</data></node>'
        for n in range(2000)
    )
    graph = read_graph(write(f"<graphml><graph>{''.join(nodes)}</graph></graphml>"))
    assert graph.attributes.shape == (2000, 101)
    assert "all" in graph.attributes


def test_a_saved_result_of_empty_lists(tmp_path):
    with zipfile.ZipFile(tmp_path / "saved", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("result.json", f"[{'[],' * 1_100_000}[]]")
    with pytest.raises(FileError, match="almost empty"):
        commdetect.load(tmp_path / "saved")
