"""Recognizes the types of other libraries without importing them."""

import sys


def is_instance(value: object, module: str, name: str) -> bool:
    """Test a type without importing its library: an instance means that it is loaded already."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def has_attributes(data: object) -> bool:
    return is_instance(data, "networkx", "Graph") or is_instance(data, "igraph", "Graph")
