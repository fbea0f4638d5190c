"""Estimates the network of partial correlations between a questionnaire's items."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from ..base.errors import GraphError, OptionError, suggest
from ..base.threads import serial_blas
from ..base.wording import counted
from ..data.attributes import ESTIMATED_BY, ESTIMATOR, REVERSE_KEYED
from .columns import as_table, listed, named
from .keying import find_reverse_keyed
from .lasso import Square, ebic_lasso, partial_correlations
from .matrix import GivenMatrix, as_square, is_correlation_matrix, positive_definite, read_matrix
from .survey import Survey, read_survey

_CORRELATIONS = {"pearson": "Pearson", "spearman": "Spearman", "polychoric": "polychoric"}
# The most that the repair of a matrix may change a correlation. More would distort the data.
_LARGEST_REPAIR = 0.1


def partial_correlation_network(
    ratings: Any,
    correlation: str = "pearson",
    gamma: float = 0.5,
    *,
    n: float | None = None,
    regularize: bool = True,
    missing: str = "listwise",
    missing_codes: Iterable[float | str] | None = None,
    scale: Sequence[str] | None = None,
    items: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] = (),
    reverse_keyed: Iterable[Hashable] | None = None,
) -> nx.Graph:
    """Estimate the partial correlation network of a questionnaire's items.

    Returns a networkx graph with a node for each item, and partial correlations as ``weight``.

    Weights keep the signs of the raw items. Reverse-keyed items have the node attribute
    ``reverse_keyed=True``, which :func:`detect` honours. ``G.graph`` records what was done, and
    ``G.graph["notes"]`` describes it in words.

    Parameters
    ----------
    ratings
        A DataFrame or array with people as rows and items as columns; or, with ``n``, a correlation
        matrix. Text, identifier, constant and duplicate columns are left out, and so are
        background variables: age, sex, education, and any that is alone on a scale of its own.
    correlation
        "pearson", "spearman" or "polychoric".
    gamma
        How much the extended BIC favours few edges; 0 is the plain BIC.
    n
        The sample size, if ``ratings`` is a correlation matrix.
    regularize
        Whether to use the graphical lasso. Without it, every pair of items has an edge.
    missing
        "listwise" uses the people who answered everything; "pairwise" uses, for each
        correlation, those who answered both items.
    missing_codes
        Values that mean no answer, such as 99. By default a value that lies outside the scale is
        an error; an empty list takes every number as an answer.
    scale
        For answers in words, those words from the lowest to the highest.
    items, exclude
        The only columns to use, background variables included, and columns to leave out.
    reverse_keyed
        The reverse-keyed items, if you know them. By default they are found from the data.

    Examples
    --------
    >>> chain = np.array([[1, 0.5, 0.25], [0.5, 1, 0.5], [0.25, 0.5, 1]])
    >>> G = partial_correlation_network(chain, n=200, regularize=False)
    >>> round(G.edges[0, 1]["weight"], 3)
    0.447
    """
    return estimate(
        ratings,
        correlation=correlation,
        gamma=gamma,
        n=n,
        regularize=regularize,
        missing=missing,
        missing_codes=missing_codes,
        scale=scale,
        items=items,
        exclude=exclude,
        reverse_keyed=reverse_keyed,
    ).network


@dataclass(frozen=True, eq=False)
class Estimate:
    """A network with the data behind it, which the graph itself must not carry into exports."""

    network: nx.Graph
    source: Survey | GivenMatrix


# For matrices with few columns, BLAS threads cost more than they save.
@serial_blas()
def estimate(
    ratings: Any,
    *,
    correlation: str = "pearson",
    gamma: float = 0.5,
    regularize: bool = True,
    missing: str = "listwise",
    reverse_keyed: Any = None,
    **selection: Any,
) -> Estimate:
    """Do the work of :func:`partial_correlation_network`, which describes the options."""
    _require_choice("correlation", correlation, _CORRELATIONS)
    _require_choice("missing", missing, ("listwise", "pairwise"))
    if not isinstance(gamma, Real) or not 0 <= gamma < np.inf:
        raise OptionError(
            f"gamma={gamma!r} must be a number from 0 up, usually 0 to 0.5. For no "
            "regularization, pass regularize=False."
        )
    options = {"correlation": correlation, "gamma": gamma, "regularize": regularize}
    options |= {"missing": missing, "reverse_keyed": reverse_keyed, **selection}
    options = {name: _plain(value) for name, value in options.items()}
    selection, reverse_keyed = {name: options[name] for name in selection}, options["reverse_keyed"]
    source = _read(as_table(ratings), correlation, missing, **selection)
    observed = source.correlations()
    correlations = positive_definite(observed)
    repair = float(np.abs(correlations - observed).max())
    repairs = [_check_repair(source, observed, repair, regularize)] if repair else []
    partial, penalty = fit(correlations, source.n, gamma if regularize else None)

    if reverse_keyed is None:
        marked = find_reverse_keyed(correlations, source.n)
        reverse_keyed = [item for item, mark in zip(source.items, marked, strict=True) if mark]
    network = nx.from_numpy_array(partial, nodelist=source.items)
    keyed = named("reverse_keyed", reverse_keyed, source.items)
    nx.set_node_attributes(network, {item: item in keyed for item in network}, REVERSE_KEYED)
    nx.set_node_attributes(network, ESTIMATOR, ESTIMATED_BY)
    network.graph.update(
        source.facts,
        estimated_with=options,
        n=source.n,
        gamma=float(gamma) if regularize else None,
        penalty=penalty,
        repair=repair,
        reverse_keyed=keyed,
        correlations=pd.DataFrame(correlations, source.items, source.items).to_dict(),
    )
    network.graph["notes"] = [*source.notes, *repairs, *_describe(network)]
    return Estimate(network, source)


def _plain(option: Any) -> Any:
    """Return an option as built-in types, which can be saved and written as code."""
    if hasattr(option, "tolist"):
        return option.tolist()
    is_several = isinstance(option, Iterable) and not isinstance(option, str)
    return list(map(_plain, option)) if is_several and not isinstance(option, tuple) else option


def fit(correlations: Square, n: float, gamma: float | None) -> tuple[Square, float]:
    """Return the partial correlations and the lasso's penalty; ``gamma=None`` uses no lasso."""
    if gamma is None:
        return partial_correlations(np.linalg.inv(correlations).astype(np.float64)), 0.0
    precision, penalty = ebic_lasso(correlations, n, gamma)
    return partial_correlations(precision), penalty


def _require_choice(option: str, value: Any, known: Iterable[str]) -> None:
    if value not in list(known):
        raise OptionError(f"{option}={value!r} is unknown. {suggest(str(value), known)}")


def _read(
    table: pd.DataFrame,
    correlation: str,
    missing: str,
    n: float | None = None,
    missing_codes: Any = None,
    scale: Any = None,
    items: Any = None,
    exclude: Any = (),
) -> Survey | GivenMatrix:
    def wanted(known: list[Hashable]) -> list[Hashable]:
        unwanted = named("exclude", exclude, known)
        chosen = known if items is None else named("items", items, known)
        return [name for name in chosen if name not in unwanted]

    if n is None:
        if is_correlation_matrix(table):
            raise OptionError(
                "This is a correlation matrix, so its sample size is needed: pass n=500, say, if "
                "it was computed from 500 people."
            )
        columns = table[wanted(table.columns.tolist())]
        chosen = items is not None
        return read_survey(columns, correlation, missing, missing_codes, scale, chosen=chosen)
    square = as_square(table)
    if square is None:
        raise OptionError(
            f"n={n!r} goes with a square correlation matrix, but this table has {len(table):,} "
            f"rows and {table.shape[1]:,} columns. Remove any that are not items, such as "
            "means. For ratings, leave n out."
        )
    kept = wanted(square.columns.tolist())
    return read_matrix(square.loc[kept, kept], n)


def _check_repair(
    source: Survey | GivenMatrix, observed: Square, repair: float, regularize: bool
) -> str:
    """Return a note on the repair, or refuse it where the result would mean nothing."""
    values, vectors = np.linalg.eigh(observed)
    involved = listed(source.items[at] for at in np.argsort(-np.abs(vectors[:, 0]))[:3])
    problem = (
        f"The correlation matrix is not positive definite (least eigenvalue {values[0]:.2g}, "
        f"mostly from {involved})"
    )
    remedy = "Leave one of those items out"
    if isinstance(source, Survey):
        remedy += ", or use Pearson or Spearman correlations with missing='listwise'"
    if repair > _LARGEST_REPAIR:
        raise GraphError(f"{problem}, and a repair would move it by {repair:.2f}. {remedy}.")
    if not regularize:
        raise GraphError(f"{problem}, so it has partial correlations only by the lasso. {remedy}.")
    return f"{problem}. It was repaired, which moved no correlation by more than {repair:.2g}."


def _describe(network: nx.Graph) -> list[str]:
    facts = network.graph
    negative = sum(weight < 0 for *_, weight in network.edges(data="weight"))
    raw = " before keying" if facts["reverse_keyed"] else ""
    edges = f"{counted(network.number_of_edges(), 'edge')} ({negative:,} negative{raw})"
    kind = _CORRELATIONS.get(facts["correlation"], "the given")
    how = "without regularization"
    if facts["gamma"] is not None:
        how = (
            f"by the EBIC graphical lasso (γ = {facts['gamma']:g}, penalty {facts['penalty']:.4g})"
        )
    notes = [f"{len(network)} items have {edges}, from {kind} correlations {how}."]
    if facts["reverse_keyed"]:
        notes.append(f"Reverse-keyed items: {', '.join(map(str, facts['reverse_keyed']))}.")
    return notes
