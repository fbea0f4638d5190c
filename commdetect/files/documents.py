"""Parses JSON, unless a small file would take gigabytes as Python objects."""

from __future__ import annotations

import json
from typing import Any

from ..base.memory import require_memory, without_collection

_BYTES_A_CONTAINER, _BYTES_A_VALUE = 160, 40


def parse_json(text: str) -> Any:
    n_containers = text.count("[") + text.count("{")
    if n_containers > 1_000_000 and 6 * n_containers > len(text):
        raise ValueError(f"it is {n_containers:,} lists with next to nothing in them")
    size = n_containers * _BYTES_A_CONTAINER + text.count(",") * _BYTES_A_VALUE
    require_memory(size, "Parsing this JSON", "Read it on a machine with more.")
    with without_collection():
        return json.loads(text)
