"""Escapes text for LaTeX, and writes a comparison as a table for a paper."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from ..base.errors import OptionError
from .statistics import (
    ALPHA,
    MIN_PAIRS,
    mean_scores,
    metrics_of,
    paired_tests,
    reference_of,
    wilcoxon_holm,
    without_option,
)
from .tables import printable

_SIGNS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    # Unbraced, they would be read as arguments of a preceding \\.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$", "–": "--"},
}
_IN_EVERY_FONT = re.compile(r"[ -~À-ÏÑ-Ýß-ïñ-ýÿĆćČčĚěŁłŃńŐőŒœŘřŚśŞşŠšŰűŹ-ž]")
_GREEK = re.compile("[α-ξπρσ-ωΓΔΘΛΞΠΣΦΨΩ]")
# Rough widths in characters, in the small type of a table in LaTeX's article class.
_PAGE_WIDTH = 82
_CELL_WIDTH = 13
_TEST_WIDTH = 9


def escaped(text: object) -> str:
    return "".join(map(_escaped_sign, unicodedata.normalize("NFC", printable(text))))


def _escaped_sign(sign: str) -> str:
    if sign in _SIGNS or _IN_EVERY_FONT.match(sign):
        return _SIGNS.get(sign, sign)
    if _GREEK.match(sign):
        name = unicodedata.name(sign).split()[-1].replace("LAMDA", "LAMBDA")
        return f"$\\{name.lower() if sign.islower() else name.title()}$"
    # XeTeX and LuaTeX take any character, where pdfTeX would stop with an error.
    return rf"\ifdefined\Umathchar {sign}\else{{[U+{ord(sign):04X}]}}\fi{{}}"


def paper_table(frame: pd.DataFrame, metric: str | None) -> str:
    """Return methods × data sets for one metric. Many data sets continue in further tables."""
    if metric is None:
        raise OptionError("No run has a score by this metric. See the column reason.")
    reference, methods = reference_of(frame), frame["method"].unique()
    pooled = frame.groupby(without_option(frame["dataset"], "seed"), sort=False)
    higher = metrics_of(frame)[metric]
    columns = {
        str(name): _cells(runs, metric, higher, reference)
        for name, runs in pooled
        if runs[metric].notna().any()
    }
    table = pd.DataFrame(columns).reindex(methods)
    room = _PAGE_WIDTH - _TEST_WIDTH - max(len(str(method)) for method in methods)
    blocks = [table[labels].rename(columns=_heading) for labels in _side_by_side(columns, room)]
    has_test = len(methods) > 1 and len(mean_scores(frame, metric)) >= MIN_PAIRS
    if has_test:
        blocks[-1][r"\shortstack{All data\\$p$}"] = _overall(frame, metric)

    caption, lines = _caption(frame, metric, higher, has_test), []
    for part, block in enumerate(each.astype(object).fillna("--") for each in blocks):
        rows = [" & ".join([escaped(name), *cells]) + r" \\" for name, cells in block.iterrows()]
        lines += [r"\begin{table}", r"\centering\footnotesize\setlength{\tabcolsep}{2pt}"]
        lines += [rf"\caption{{{f'{escaped(metric)}, continued.' if part else caption}}}"]
        lines += [rf"\begin{{tabular}}{{l{'c' * block.shape[1]}}}", r"\toprule"]
        lines += [" & ".join(["Method", *block.columns]) + r" \\", r"\midrule", *rows]
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(lines)


def _side_by_side(labels: Iterable[str], room: int) -> list[list[str]]:
    """Divide the columns among tables that each fit the page."""
    tables: list[list[str]] = []
    left = 0
    for label in labels:
        width = max(_CELL_WIDTH, *map(len, _heading_lines(label)))
        if width > left:
            tables.append([])
            left = room
        tables[-1].append(label)
        left -= width
    return tables


def _heading_lines(label: str) -> list[str]:
    """Put each option on a line of its own, to keep the column narrow."""
    name, _, options = label.removesuffix(")").partition("(")
    return [name, *re.split(r", (?=\w+=)", options)] if "=" in options else [label]


def _heading(label: str) -> str:
    lines = [escaped(line) for line in _heading_lines(label)]
    stacked = r"\\".join(rf"\strut {line}" for line in lines)
    return rf"\shortstack{{{stacked}}}" if len(lines) > 1 else lines[0]


def _cells(runs: pd.DataFrame, metric: str, higher: bool, reference: str) -> pd.Series:
    """Return each method's entry for the runs on one data set, or on one generator's graphs."""
    scores = runs.groupby("method", sort=False)[metric]
    means = scores.mean().dropna()
    digits = 3 if means.abs().max() < 10 else 1
    cells = means.map(lambda mean: f"{mean:z.{digits}f}".replace("-", "$-$"))
    if len(means) > 1:
        best = cells[means.idxmax() if higher else means.idxmin()]
        cells = cells.mask(cells == best, rf"\textbf{{{best}}}")
    spread = scores.std().dropna().map(lambda sd: rf"{{\scriptsize$\pm${sd:.{digits}f}}}")
    marks = pd.Series(dtype=str)
    if reference in means:
        # Runs on one graph are not independent evidence about a generator, so graphs are the pairs.
        unit = "dataset" if runs["dataset"].nunique() > 1 else "seed"
        pairs = runs.pivot_table(metric, unit, "method", sort=False)
        marks = _marks(wilcoxon_holm(pairs, reference, higher))
    partial = (scores.count() < scores.size()).map({True: r"$^{\circ}$", False: ""})
    for addition in (spread, marks, partial):
        cells = cells + addition.reindex(cells.index, fill_value="").astype(str)
    return cells


def _marks(tests: pd.DataFrame) -> pd.Series:
    significant = tests[tests["p_value"] < ALPHA].set_index("method")
    is_worse = significant["wins"] > significant["losses"]
    return is_worse.map({True: r"$^{\dagger}$", False: r"$^{\ddagger}$"}).astype(str)


def _overall(frame: pd.DataFrame, metric: str) -> pd.Series:
    tests = paired_tests(frame, metric=metric)
    values = tests.set_index("method")["p_value"].dropna()
    cells = values.map(lambda p: f"{p:.3f}" if p >= 0.001 else "$<$0.001").astype(str)
    return cells + _marks(tests).reindex(cells.index, fill_value="")


def _caption(frame: pd.DataFrame, metric: str, higher: bool, has_test: bool) -> str:
    sentences = [
        rf"{escaped(metric)} ({'higher' if higher else 'lower'} is better): mean $\pm$ standard "
        "deviation over seeds and generated graphs, with the best in bold."
    ]
    if frame["method"].nunique() > 1:
        sentences.append(
            rf"$\dagger$ is worse and $\ddagger$ better than {escaped(reference_of(frame))} "
            rf"(Wilcoxon's signed-rank test with Holm's correction, $p < {ALPHA}$, paired by "
            "graph, or by seed where a column has one graph)."
        )
    if has_test:
        sentences.append("The last column has that test over all graphs.")
    told = frame.loc[frame["k_given"], "method"].unique()
    if len(told):
        sentences.append(f"Given the number of communities: {', '.join(map(escaped, told))}.")
    if (frame["status"] != "ok").any():
        sentences.append(r"$\circ$: some runs have no score. --: none has.")
    return " ".join(sentences)
