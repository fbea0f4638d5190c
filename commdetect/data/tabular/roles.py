"""Decides which columns of an edge table hold the two ends, the weight and the layer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...base.errors import ContentError, OptionError, suggest
from ...base.wording import option
from . import names
from .columns import Column, shown
from .ends import MIN_EVIDENCE_LABELS, Ends, find_ends
from .names import DEFAULT_LAYER, DEFAULT_WEIGHT, Unstated

_THINGS = ("item", "movie", "film", "product", "book", "song", "event", "word", "group")
_MAX_OFFERED = 6
_ROLES = ("source", "target", "weight", "layer")


@dataclass(frozen=True)
class EdgeOptions:
    """The user's options for reading a table of edges."""

    source: str | None = None
    target: str | None = None
    weight: str | None = DEFAULT_WEIGHT
    layer: str | None = DEFAULT_LAYER
    columns: str | Sequence[str] | None = None
    directed: bool | None = None
    bipartite: bool | None = None

    def named(self, header: Sequence[str] = ()) -> dict[str, str]:
        """Return the name for each role that was given, or is a default that ``header`` has."""
        given = {role: getattr(self, role) for role in _ROLES}
        return {
            role: name
            for role, name in given.items()
            if name is not None
            and (role, name) not in (("weight", DEFAULT_WEIGHT), ("layer", DEFAULT_LAYER))
            and (not isinstance(name, Unstated) or names.find_typed(header, name) is not None)
        }


@dataclass(frozen=True)
class Roles:
    """Column positions."""

    width: int
    source: int
    target: int
    weight: int | None = None
    layer: int | None = None
    direction: int | None = None
    """Gephi's column that says which edges are directed."""
    notes: tuple[str, ...] = ()

    def spelt(self) -> list[str]:
        """Return each column's role, as ``columns=`` takes it."""
        at = {getattr(self, role): role for role in _ROLES}
        return [at.get(column, "-") for column in range(self.width)]


class Unsettled(ContentError):
    """The roles of the columns cannot be inferred from their names or values."""


def choose_roles(columns: list[Column], options: EdgeOptions) -> Roles:
    """Choose the roles from the options, then the header, then the values. Raise if ambiguous."""
    header = [column.name or "" for column in columns]
    if not options.named(header) and names.are_positions(header):
        # These are pandas' default names. An index column keeps its empty name.
        columns = [replace(x, name=None) if x.name else x for x in columns]
    is_overruled = isinstance(options.columns, Unstated) and names.names_ends(header)
    if options.columns is not None and not is_overruled:
        roles = _stated(options.columns, len(columns))
    elif columns[-1].name is not None:
        roles = _with_header(columns, header, options)
    elif given := options.named():
        role, name = given.popitem()
        raise _ask(columns, f"{role}={name!r}, but no header names the columns.")
    else:
        roles = _without_header(columns, options)
    return replace(
        roles,
        weight=None if options.weight is None else roles.weight,
        layer=None if options.layer is None else roles.layer,
        direction=names.find(header, ["type"]),
    )


def _stated(columns: str | Sequence[str], width: int) -> Roles:
    parts = columns.split(",") if isinstance(columns, str) else columns
    words = [part.strip().lower() for part in parts]
    used = [word for word in words if word not in ("-", "_", "")]
    if not {"source", "target"} <= set(used) <= set(_ROLES) or len(set(used)) < len(used):
        raise OptionError(
            f"columns={columns!r} must give the role of each column from the left: source and "
            "target once each, weight and layer at most once, and - to skip one."
        )
    at = {word: words.index(word) for word in used}
    width = max(width, len(words))
    return Roles(width, at["source"], at["target"], at.get("weight"), at.get("layer"))


def _with_header(columns: list[Column], header: list[str], options: EdgeOptions) -> Roles:
    at = {role: _position(header, role, name) for role, name in options.named(header).items()}
    if len(set(at.values())) < len(at):
        raise OptionError(f"{' and '.join(at)} must name different columns.")

    def free() -> list[Column]:
        return [column for column in columns if column.position not in at.values()]

    if "layer" not in at and (layer := _called(free(), names.LAYERS)):
        at["layer"] = layer.position
    if "weight" not in at and (weight := _called(free(), names.WEIGHTS) or _scored(free())):
        at["weight"] = weight.position
    are_named = "source" in at or "target" in at
    if "source" not in at or "target" not in at:
        at["source"], at["target"] = _ends_beside(columns, free(), at)
    ends = columns[at["source"]], columns[at["target"]]
    if options.bipartite is None and _may_number_two_kinds(ends, are_named):
        raise _ask(
            columns,
            f"{ends[0].name!r} and {ends[1].name!r} have the same numbers.",
            f"Pass {option('bipartite', True)} if they number two kinds of node, and "
            f"{option('bipartite', False)} if one.",
        )

    roles = Roles(len(columns), at["source"], at["target"], at.get("weight"), at.get("layer"))
    if roles.weight is not None or options.weight is None:
        return roles
    amounts = [x for x in free() if _may_hold_weights(x, roles)]
    if not amounts:
        return roles
    either = " or ".join(repr(column.name) for column in amounts[:_MAX_OFFERED])
    choice = option("weight", amounts[0].name) if len(amounts) == 1 else "its name as weight="
    if not are_named:
        raise _ask(
            columns,
            f"The column {either} may or may not hold weights.",
            f"Pass {choice} if it does, and {option('weight', None)} if not.",
        )
    note = f"The column {either} was not used. If it holds weights, pass {choice}."
    return replace(roles, notes=(note,))


def _position(header: list[str], role: str, name: str) -> int:
    if (at := names.find_typed(header, name)) is None:
        raise ContentError(f"{role}={name!r} names no column. {suggest(name, header)}")
    return at


def _called(columns: list[Column], wanted: Sequence[str]) -> Column | None:
    at = names.find([column.name or "" for column in columns], wanted)
    return None if at is None else columns[at]


def _scored(columns: list[Column]) -> Column | None:
    at = names.find_score([column.name or "" for column in columns])
    return columns[at] if at is not None and columns[at].is_numeric else None


def _may_hold_weights(column: Column, roles: Roles) -> bool:
    if column.plain_name in names.TIMES_AND_ROWS or "id" in names.words(column.name or ""):
        return False
    orders_rows = column.position < roles.source and column.rises
    return column.is_numeric and len(column.labels) > 1 and not orders_rows


def _ends_beside(columns: list[Column], free: list[Column], at: dict[str, int]) -> tuple[int, int]:
    """Return the source and the target, of which the user may have named one."""
    given = [columns[at[role]] for role in ("source", "target") if role in at]
    ends = find_ends(sorted(free + given, key=lambda column: column.position))
    if ends is None or not set(given) <= set(ends):
        raise _ask(columns, "Neither names nor values tell which two columns hold the nodes.")
    source, target = (column.position for column in ends)
    is_reversed = at.get("source") == target or at.get("target") == source
    return (target, source) if is_reversed else (source, target)


def _may_number_two_kinds(ends: Ends, are_named: bool) -> bool:
    """Whether the columns may number two kinds of node, so that the row (7, 7) is not a loop."""
    source, target = ends
    if names.id_space(source.name or "") != names.id_space(target.name or ""):
        return source.overlap(target) > 0
    if any(names.pairs([source.name or "", target.name or ""])):
        return False
    if not (source.is_numeric and target.is_numeric and source.overlap(target)):
        return False
    has_loops = not are_named and source.n_equal(target) > 0
    return has_loops or target.plain_name in _THINGS


def _without_header(columns: list[Column], options: EdgeOptions) -> Roles:
    width = len(columns)
    ends = find_ends(columns)
    if ends is None:
        raise _ask(columns, "No header says which two columns hold the nodes.")

    source, target = ends
    roles = Roles(width, source.position, target.position)
    rest = [x for x in columns if x not in ends and x.labels and not x.holds_dates]
    rest = [x for x in rest if x.position > roles.source or not x.rises]
    layers = [
        x for x in rest if x.holds_categories and not (x.overlap(source) or x.overlap(target))
    ]
    if len(layers) == 1:
        roles = replace(roles, layer=layers[0].position)
        rest.remove(layers[0])
    if len(rest) == 2 and rest[1].may_hold_times:
        rest.pop()
    if not rest:
        return roles
    weight = rest[0]
    if len(rest) > 1 or not weight.is_numeric or weight.position < roles.target:
        raise _ask(columns, f"No header says what column {weight.position + 1} holds.")
    may_date = weight.may_hold_times or (width == 3 and _orders_edges(weight, ends))
    if options.weight is not None and may_date:
        raise _ask(columns, f"Column {weight.position + 1} may hold weights, times or layers.")
    return replace(roles, weight=weight.position)


def _orders_edges(column: Column, ends: Ends) -> bool:
    """Whether a column looks like times or layers: integers that rise, or vary within a pair."""
    if not all(map(str.isdigit, column.labels)):
        return False
    if column.rises and len(column.labels) >= MIN_EVIDENCE_LABELS:
        return True
    pairs = list(zip(ends[0].cells, ends[1].cells, strict=True))
    n_pairs = len(set(pairs))
    n_repeats = len(set(zip(pairs, column.cells, strict=True))) - n_pairs
    return n_repeats >= max(3, n_pairs / 20)


def _ask(columns: list[Column], problem: str, remedy: str | None = None) -> Unsettled:
    if remedy is None and columns[-1].name is not None:
        remedy = (
            "If each row is one edge, name its ends with source= and target= (--source, --target), "
            "and any column of weights with weight=."
        )
    elif remedy is None:
        remedy = (
            "If each row is one edge, give each column's role in order, with commas between, in "
            "columns= (--columns). The roles are source, target, weight, layer, and - for a "
            "column to skip."
        )
    return Unsettled(f"{problem} {shown(columns)} {remedy}")
