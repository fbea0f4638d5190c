"""Reads graphs, known communities and tables from files as people really save them."""

from .frames import read_table
from .graphs import read_graph
from .truths import read_truth

__all__ = ["read_graph", "read_table", "read_truth"]
