"""What a network is estimated from: people's answers, or a published correlation matrix."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.errors import GraphError
from ..base.wording import counted
from .columns import item_columns, listed
from .lasso import Square
from .polychoric import MAX_CATEGORIES, polychoric

_EXACT = 1e-10
# The share of a mean score's variance that may come from its rounding in the file.
_ROUNDED = 1e-4
_MIN_SHARED = 3


@dataclass(frozen=True, eq=False)
class Survey:
    """The usable answers, and what was done to get them."""

    items: list[Hashable]
    answers: NDArray[np.float64]
    """People × items, with NaN for no answer."""
    correlation: str
    ordinal: NDArray[np.bool_]
    facts: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def n(self) -> float:
        """The mean sample size of the correlations."""
        return float(self.shared()[np.triu_indices(len(self.items), 1)].mean())

    def shared(self) -> Square:
        """Return how many people answered both items of each pair."""
        answered = (~np.isnan(self.answers)).astype(np.float64)
        return answered.T @ answered

    def correlations(self) -> Square:
        """Return the items' correlations, with NaN where a pair has none."""
        if self.correlation == "polychoric":
            return polychoric(self.answers, self.ordinal)
        return pd.DataFrame(self.answers).corr(self.correlation).to_numpy()

    def resampled(self, rng: np.random.Generator) -> Survey:
        """Return a bootstrap sample of the people."""
        people = len(self.answers)
        return replace(self, answers=self.answers[rng.integers(people, size=people)])


def read_survey(
    table: pd.DataFrame,
    correlation: str,
    missing: str,
    missing_codes: Any,
    scale: Any,
    *,
    chosen: bool,
) -> Survey:
    """Screen a people × columns table. ``chosen`` says that the user named these columns."""
    if not len(table):
        raise GraphError("The table has no rows. Give each person a row, under the items' names.")
    given, left_out = item_columns(table, missing_codes, scale, chosen=chosen)
    given = _without_redundant(given, left_out)
    kept = given.dropna(how="any" if missing == "listwise" else "all")
    _require_people(given, len(kept), missing)
    kept = _without_redundant(kept, left_out)
    _refuse_sum_scores(kept.dropna())

    items, ordinal = kept.columns.tolist(), (kept.nunique() <= MAX_CATEGORIES).to_numpy()
    survey = Survey(items, kept.to_numpy(), correlation, ordinal)
    shared = survey.shared()
    for first, second in np.argwhere(np.isnan(kept.corr(min_periods=_MIN_SHARED).to_numpy())):
        if first != second:
            raise GraphError(
                f"Items {items[first]!r} and {items[second]!r} have no correlation: too few "
                f"people ({shared[first, second]:.0f}) answered both, or they all answered alike. "
                "Leave one of the two out with exclude."
            )
    _require_people(given, int(survey.n), missing)

    gaps = given[items].isna().sum()
    facts = {
        "correlation": correlation,
        "missing": missing,
        "people": len(given),
        "people_used": len(kept),
        "missing_answers": {item: int(count) for item, count in gaps.items() if count},
        "left_out": left_out,
    }
    notes = [_who_was_used(facts, shared)]
    for reason in dict.fromkeys(left_out.values()):
        names = listed(name for name, why in left_out.items() if why == reason)
        notes.append(f"Left out ({reason}): {names}.")
    if not ordinal.all() and (correlation == "polychoric" or ordinal.mean() > 0.5):
        notes.append(
            f"Taken as continuous items, having over {MAX_CATEGORIES} distinct values: "
            f"{listed(kept.columns[~ordinal])}. Exclude any that are not items."
        )
    return replace(survey, facts=facts, notes=tuple(notes))


def _who_was_used(facts: Mapping[str, Any], shared: Square) -> str:
    people, used, gaps = facts["people"], facts["people_used"], facts["missing_answers"]
    if not gaps and used == people:
        return f"All {people:,} people answered every item."
    lost = f"Used {used:,} of {people:,} people; {counted(sum(gaps.values()), 'answer')} missing"
    if gaps:
        worst = max(gaps, key=gaps.__getitem__)
        lost += f" (most for {worst}: {gaps[worst]:,})"
    if facts["missing"] == "listwise":
        return f"{lost}. Whoever skipped an item was left out (listwise)."
    pairs = shared[np.triu_indices(len(shared), 1)]
    return (
        f"{lost}. Each correlation rests on the {pairs.min():,.0f} to {pairs.max():,.0f} "
        "who answered both items (pairwise)."
    )


def _without_redundant(answers: pd.DataFrame, left_out: dict[Hashable, str]) -> pd.DataFrame:
    """Drop constant items and copies of earlier ones, and record them in ``left_out``."""
    names = answers.columns.tolist()
    if len(answers) > len(names):  # Among fewer people, items agree by chance.
        for name in answers.columns[answers.nunique() < 2]:
            left_out[name] = "the same answer from everyone"
        alike = answers.corr(min_periods=max(len(answers) // 2, _MIN_SHARED)).abs().to_numpy()
        for first, copy in np.argwhere(np.triu(alike > 1 - _EXACT, 1)):
            left_out.setdefault(names[copy], f"a duplicate of {names[first]}")
    kept = [name for name in names if name not in left_out]
    if len(kept) < 2:
        reasons = listed(f"{name} ({why})" for name, why in left_out.items())
        raise GraphError(
            f"A network needs 2 or more items, but the table has {len(kept)}. "
            + (f"Left out: {reasons}. " if reasons else "")
            + "Give each item a column. For answers in words, list those from the lowest to the "
            "highest in scale=."
        )
    return answers[kept]


def _require_people(given: pd.DataFrame, used: int, missing: str) -> None:
    people, items = given.shape
    if used > items:
        return
    if people <= items:
        raise GraphError(
            f"There are {counted(people, 'person', 'people')} for {items} items, but partial "
            "correlations need more people than items. Choose fewer items, and check that each "
            "row is a person."
        )
    gaps = given.isna().sum()
    remedy = "Pass missing='pairwise', or leave" if missing == "listwise" else "Leave"
    raise GraphError(
        f"Missing answers leave {used} of {people} people for {items} items, but partial "
        f"correlations need more people than items. {remedy} out the items with most gaps, such "
        f"as {gaps.idxmax()!r} ({gaps.max()} missing)."
    )


def _refuse_sum_scores(complete: pd.DataFrame) -> None:
    """Refuse a total score beside its items, which makes their partial correlations negative."""
    complete = complete.loc[:, complete.nunique() > 1]
    if len(complete.drop_duplicates()) <= complete.shape[1] or complete.empty:
        return
    values, vectors = np.linalg.eigh(complete.corr().to_numpy())
    # Few people leave a small eigenvalue by chance, of about this size.
    by_chance = (1 - np.sqrt(complete.shape[1] / len(complete))) ** 2
    empty = values < max(_ROUNDED * by_chance, _EXACT)
    if empty.any():
        weights = pd.Series(np.linalg.norm(vectors[:, empty], axis=1), complete.columns)
        total = weights.index.tolist()[weights.argmax()]
        parts = weights.drop([total])
        raise GraphError(
            f"Column {total!r} follows from {listed(parts.index[parts > parts.max() / 20])}, as a "
            "total score does, so the correlation matrix is not positive definite. Pass "
            f"exclude=[{total!r}]."
        )
