"""Polychoric correlations: those of the latent normal variables behind ordinal answers."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, owens_t

Array: TypeAlias = NDArray[np.float64]

MAX_CATEGORIES = 11
"""An item with more distinct answers than a scale from 0 to 10 has is taken as continuous."""

_LIMIT = 0.999
_FAR = 10.0  # Stands for an infinite threshold.
_NEARLY_ZERO = 1e-12
_MIN_PROBABILITY = 1e-15  # Smaller differences of the CDF are rounding error.
_TOLERANCE = 1e-7
_MAX_STEPS = 60


def polychoric(answers: Array, ordinal: NDArray[np.bool_]) -> Array:
    """Return the correlations of a people × items table, with NaN for a missing answer.

    Two ordinal items get the two-step maximum-likelihood estimate (Olsson 1979): thresholds from
    each item's own answers, then the correlation from the pair's table. An ordinal and a
    continuous item get the closed-form polyserial estimate (Olsson, Drasgow and Dorans 1982).
    """
    chosen = np.flatnonzero(ordinal)
    codes = pd.DataFrame(answers[:, chosen]).rank(method="dense").to_numpy() - 1
    width = int(np.nanmax(codes, initial=0)) + 1
    chose = (codes[:, :, None] == np.arange(width)).astype(np.float64)
    below = np.pad(chose.sum(axis=0).cumsum(axis=1), ((0, 0), (1, 0)))
    cuts = np.clip(ndtri(below / below[:, -1:]), -_FAR, _FAR)
    cuts[cuts == 0] = _NEARLY_ZERO  # Owen's formula divides by the thresholds.

    scored = answers.copy()
    scored[:, chosen] = codes
    stretch = np.ones(len(ordinal))
    stretch[chosen] = np.nanstd(codes, axis=0) * np.sqrt(2 * np.pi) / np.exp(-(cuts**2) / 2).sum(1)
    matrix = pd.DataFrame(scored).corr().to_numpy() * np.outer(stretch, stretch)
    matrix = np.clip(matrix, -_LIMIT, _LIMIT)

    flat = chose.reshape(len(answers), -1)
    first, second = np.triu_indices(len(chosen), 1)
    tables = (flat.T @ flat).reshape(len(chosen), width, len(chosen), width)[first, :, second]
    binary = np.nanmax(codes, axis=0) == 1
    _fill_empty_cells(tables, np.flatnonzero(binary[first] & binary[second]))
    rows, columns = chosen[first], chosen[second]
    estimates = _maximize(tables, cuts[first, :, None], cuts[second, None], matrix[rows, columns])
    matrix[rows, columns] = matrix[columns, rows] = estimates
    np.fill_diagonal(matrix, 1)
    return matrix


def _fill_empty_cells(tables: Array, two_by_two: NDArray[np.intp]) -> None:
    """Move half a person into the one empty cell of a 2 × 2 table, keeping its margins.

    Such a table would otherwise give a correlation of ±1, however few people it holds.
    """
    for pair in two_by_two:
        empty = np.argwhere(tables[pair, :2, :2] == 0)
        if len(empty) == 1:
            tables[pair, :2, :2] += (-1) ** empty.sum() * np.array([[0.5, -0.5], [-0.5, 0.5]])


def _maximize(tables: Array, row_cuts: Array, column_cuts: Array, start: Array) -> Array:
    """Find each table's likeliest correlation by Fisher scoring inside a shrinking bracket."""
    rho = np.clip(start, -0.9, 0.9)
    low, high = np.full_like(rho, -_LIMIT), np.full_like(rho, _LIMIT)
    last_step = np.full_like(rho, np.inf)
    at = np.flatnonzero(~np.isnan(rho))
    for _ in range(_MAX_STEPS):
        if not len(at):
            break
        counts, corners = tables[at], (row_cuts[at], column_cuts[at], rho[at, None, None])
        probability = np.maximum(_cells(bivariate_cdf(*corners)), _MIN_PROBABILITY)
        slope = _cells(_bivariate_density(*corners))  # The density is the cdf's derivative in ρ.
        score = (counts * slope / probability).sum(axis=(1, 2))
        information = counts.sum(axis=(1, 2)) * (slope**2 / probability).sum(axis=(1, 2))
        low[at] = np.where(score >= 0, rho[at], low[at])
        high[at] = np.where(score < 0, rho[at], high[at])
        step = score / np.maximum(information, _NEARLY_ZERO)
        inside = (low[at] <= rho[at] + step) & (rho[at] + step <= high[at])
        closing_in = inside & (np.abs(step) <= last_step[at] / 2)
        step = np.where(closing_in, step, (low[at] + high[at]) / 2 - rho[at])
        rho[at] += step
        last_step[at] = np.abs(step)
        at = at[last_step[at] > _TOLERANCE]
    return rho


def bivariate_cdf(h: Array, k: Array, rho: Array) -> Array:
    """Return P(X < h, Y < k) for standard normals with correlation ρ, and h, k ≠ 0 (Owen 1956)."""
    spread = np.sqrt(1 - rho**2)
    wedges = owens_t(h, (k - rho * h) / (h * spread)) + owens_t(k, (h - rho * k) / (k * spread))
    return (ndtr(h) + ndtr(k) - (h * k < 0)) / 2 - wedges


def _bivariate_density(h: Array, k: Array, rho: Array) -> Array:
    variance = 1 - rho**2
    height = np.exp(-(h**2 - 2 * rho * h * k + k**2) / (2 * variance))
    return height / (2 * np.pi * np.sqrt(variance))


def _cells(corners: Array) -> Array:
    return np.diff(np.diff(corners, axis=1), axis=2)
