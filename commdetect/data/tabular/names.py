"""What the names of columns and attributes mean."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple


class Unstated(str):
    """A default option, which is ignored if the input lacks it. A value from the user never is."""


DEFAULT_WEIGHT, DEFAULT_LAYER = Unstated("weight"), Unstated("layer")
WEIGHT_ATTRIBUTES = ("weight", "weights", "edgeweight", "value")
WEIGHTS = ("weight", "weights", "edgeweight", "w", "value", "strength", "count", "score", "sign")
LAYERS = ("layer", "layers")
DIRECTED = ("Directed", "directed", "DIRECTED")
"""In Gephi's column Type."""
TIMES = ("time", "timestamp", "datetime", "date", "year")
ROW_NUMBERS = ("", "unnamed0", "index")
TIMES_AND_ROWS = (*TIMES, *ROW_NUMBERS)
TOTAL = re.compile(r"(?i)((grand )?totals?|sum|mean|average):?")
NODES = ("node", "nodes", "vertex", "id", "name", "member", "actor", "item", "person", "user")
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?id|unnamed: 0|index|"
    r"(subject|participant|respondent|patient|person|case|record)[\W_]?(id|no|nr|number)?)"
    r"|.*[a-z]I[dD]"
)
GROUPS = (
    *("community", "communities", "group", "cluster", "class", "modularityclass", "module"),
    *("truth", "groundtruth", "membership", "partition", "category", "club"),
)

SOURCE_AND_TARGET = 0
# The words for the first end, and for the second.
_ENDS = (
    ("source src origin", "target destination dest dst tgt trg"),
    ("from", "to"),
    ("sender", "receiver recipient"),
    ("ego", "alter"),
    ("quelle", "ziel"),
    ("citing", "cited"),
    ("follower", "followee followed following"),
)
# These pairs can distinguish any two columns, so they are explicit only with "node" or "id".
_TWINS = (("start", "end"), ("head", "tail"), ("parent", "child"), "12", "ab", "uv", "ij", "xy")
_SIDES = {
    word: (family, side, rank)
    for family, pair in enumerate((*_ENDS, *_TWINS))
    for side in (0, 1)
    for rank, word in enumerate(pair[side].split())
}
_FILLERS = {"node", "vertex", "id"}
# A unit or a type, as in "Weight (calls)" and "weight:float".
_UNIT = re.compile(r"(?i)(?<=\w)( *[(\[].*[)\]]|:(int|long|float|double|string))$")
_ENDING = re.compile(r"(?<=..)(node|vertex)?(id|name|label)?$")


class Pair(NamedTuple):
    """Two columns whose names differ only as "source" and "target" do, or as 1 and 2."""

    ends: tuple[int, int]
    family: int
    """The position of that pair of words in ``_ENDS`` and ``_TWINS``."""
    stem: tuple[str, ...]
    """The other words, without "node" and "id"."""
    is_explicit: bool
    """Whether the names can only mean the ends of an edge."""


def words(name: str) -> list[str]:
    """Split a name into words and numbers, in lower case.

    >>> words("FromNodeId"), words("gene_1"), words("sourceid")
    (['from', 'node', 'id'], ['gene', '1'], ['source', 'id'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _UNIT.sub("", name)).casefold()
    return re.findall(r"[^\W\d_]+|\d+", _ENDING.sub(r" \1 \2", spaced, count=1))


def plain(name: str) -> str:
    """Return a name without case, punctuation, a unit, or an ending such as "node id".

    >>> plain("FromNodeId"), plain("Weight (calls)"), plain("ID")
    ('from', 'weight', 'id')
    """
    return _ENDING.sub("", "".join(words(name)), count=1)


def id_space(name: str) -> str | None:
    """Return the kind of node that Neo4j's header gives an end, as in ":END_ID(Movie)"."""
    found = re.search(r"_ID\((.+)\)$", name)
    return found[1] if found else None


def find_score(names: Sequence[str]) -> int | None:
    """Return the position of the one name like combined_score. source_score describes a node."""
    found = [
        at
        for at, parts in enumerate(map(words, names))
        if parts[-1:] in (["weight"], ["score"]) and _SIDES.keys().isdisjoint(parts)
    ]
    return found[0] if len(found) == 1 else None


def find(names: Sequence[str], wanted: Collection[str]) -> int | None:
    """Return the position of the first wanted name that a column has."""
    plains = [plain(name) for name in names]
    return next((plains.index(name) for name in wanted if name in plains), None)


def find_typed(names: Sequence[str], typed: str) -> int | None:
    """Return the position of the name that the user typed, exactly or else in another case."""
    if typed in names:
        return names.index(typed)
    alike = [at for at, name in enumerate(names) if words(name) == words(typed)]
    return alike[0] if len(alike) == 1 else find(names, [plain(typed)])


def pairs(names: Sequence[str]) -> Iterator[Pair]:
    """Yield the pairs of names, the most usual first."""
    split = {at: words(name) for at, name in enumerate(names) if name}
    marks = [(_SIDES[x], at, x) for at, parts in split.items() for x in parts if x in _SIDES]
    found: dict[tuple[int, tuple[str, ...]], dict[int, int]] = defaultdict(dict)
    for (family, side, _), at, word in sorted(marks):
        stem = tuple(part for part in split[at] if part != word and part not in _FILLERS)
        found[family, stem].setdefault(side, at)
    for family, stem in sorted(found, key=lambda key: (key[0], len(key[1]))):
        sides = found[family, stem]
        if len(set(sides.values())) == 2:
            is_said = family < len(_ENDS) or not _FILLERS.isdisjoint(split[sides[0]])
            is_explicit = is_said and set(stem) <= {"name", "label"}
            yield Pair((sides[0], sides[1]), family, stem, is_explicit)


def names_ends(names: Sequence[str]) -> bool:
    """Whether two columns are called source and target, from and to, or the like."""
    names = list(set(names))
    return any(pair.is_explicit and pair.family < len(_ENDS) for pair in pairs(names))


def are_positions(names: Sequence[str]) -> bool:
    """Whether these are the names 0, 1, 2 that pandas makes up, after any of an index."""
    named = list(dropwhile("".__eq__, names))
    return bool(named) and named == list(map(str, range(len(named))))


def is_id_name(name: object) -> bool:
    """Whether a column is named as a serial number would be."""
    return bool(_ID_NAME.fullmatch(str(name).strip()))
