"""Finds each community's distinctive words, in any language and without lists of stop words."""

from __future__ import annotations

import re
import unicodedata
from functools import cache
from math import log

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..base.rows import ratio
from .traits import Trait, find_traits

# An attribute is treated as documents if its texts have at least this many words on average.
_MIN_WORDS = 3
# Each text must also occur at most this often on average. Otherwise they are categories.
_MAX_REPEATS = 4
_SAMPLE = 1000
# A word must be this many times as frequent inside as outside, which filters out stop words.
_MIN_LIFT = 2
# Thai, Lao, Burmese, Khmer, kana and Chinese characters, which are written without spaces.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f]+)"
)
_GRAM_LENGTHS = (2, 3, 4)


def distinctive_words(cover: csr_array, table: pd.DataFrame) -> list[list[str]] | None:
    """Return each community's words, most distinctive first; None if there are no documents."""
    columns = [column.tolist() for _, column in table.items() if _has_documents(column)]
    if not columns:
        return None
    texts = (" ".join(x for x in row if isinstance(x, str)) for row in zip(*columns, strict=True))
    terms = pd.Series(list(map(_terms, texts)), dtype=object)
    # Longer documents contain more of every word, so the lift is divided by their relative length.
    lengths = terms.map(len).to_numpy()
    counts, sums = (lengths > 0) @ cover, lengths @ cover
    elsewhere = ratio(lengths.sum() - sums, np.count_nonzero(lengths) - counts)
    relative_length = ratio(ratio(sums, counts), elsewhere).clip(min=1)
    traits = find_traits(cover, terms.map(dict.fromkeys).map(list).to_frame("words"))
    return [_ranked(*own, 1 / len(terms)) for own in zip(traits, relative_length, strict=True)]


def _has_documents(column: pd.Series) -> bool:
    known = column.dropna() if column.dtype.kind == "O" else column[:0]
    texts = [x for x in known.iloc[:: 1 + len(known) // _SAMPLE] if isinstance(x, str)]
    # Where there are no spaces, a word has about two characters.
    words = sum(len(x.split()) + len("".join(_UNSPACED.findall(x))) // 2 for x in texts)
    if not texts or words < _MIN_WORDS * len(texts):
        return False
    return len(known) <= _MAX_REPEATS * known.astype(str).nunique()


def _terms(text: str) -> list[str]:
    """Return a text's words. For scripts without spaces, return character n-grams.

    >>> _terms("L'été 2024, ÉTÉ: 机器学")
    ['été', 'été', '机器', '器学', '机器学']
    """
    text = unicodedata.normalize("NFKC", text).lower()
    pieces = _UNSPACED.split(text.translate({ord(x): " " for x in set(text) if _separates(x)}))
    words = [x for x in " ".join(pieces[::2]).split() if len(x) > 1 and not x.isnumeric()]
    for run in pieces[1::2]:
        words += [run[at : at + n] for n in _GRAM_LENGTHS for at in range(len(run) - n + 1)]
    return words


@cache
def _separates(character: str) -> bool:
    """Whether a character ends a word. The re module would split Hindi and Persian words."""
    return unicodedata.category(character)[0] not in "LMN" and character not in "\u200c\u200d"


def _ranked(traits: tuple[Trait, ...], relative_length: float, one_document: float) -> list[str]:
    """Order words by their share of the members, times the log of their lift."""
    lifts = {x: x.inside / (relative_length * x.outside + one_document) for x in traits}
    distinctive = [trait for trait in traits if lifts[trait] >= _MIN_LIFT]
    distinctive.sort(key=lambda x: (-x.inside * log(lifts[x]), -len(x.value), x.value))
    words, shown = [], set[str]()
    for word in (trait.value for trait in distinctive):
        # Overlapping n-grams are pieces of one phrase, so keep only the best.
        pairs = {word[at : at + 2] for at in range(len(word) - 1) if _UNSPACED.match(word)}
        if shown.isdisjoint(pairs):
            words.append(word)
        shown |= pairs
    return words
