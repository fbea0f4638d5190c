"""Shortens labels for names, figures and pages."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

# Line breaks, and what an SVG file may not hold.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_LAST_WORD = re.compile(r"[^\W_]{0,8}$")


def short(label: object, limit: int = 28) -> str:
    """Return a label as one line of printable text, without its middle if it is long."""
    text = _UNPRINTABLE.sub(" ", str(label))
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def short_labels(labels: Iterable[object], limit: int = 28) -> list[str]:
    """Shorten labels so that they stay distinguishable, by dropping a common prefix first.

    >>> short_labels([f"https://example.org/people/{x}/profile" for x in ("ana", "bo")], 16)
    ['…ana/profile', '…bo/profile']
    """
    texts = list(map(str, labels))
    if not _UNPRINTABLE.search("".join(texts)) and max(map(len, texts), default=0) <= limit:
        return texts
    shortened = [short(text, limit) for text in texts]
    pending = [("", [at for at, text in enumerate(texts) if len(text) > limit])]
    while pending:
        (head, group), alike = pending.pop(), defaultdict(list)
        common = _common_beginning([texts[at] for at in group])
        start = len(_LAST_WORD.sub("", common)) if len(group) > 1 else 0
        for at in group:
            if start > 1:
                shortened[at] = f"{head}…{short(texts[at][start:], limit - len(head) - 1)}"
            alike[shortened[at]].append(at)
        # Labels that still collide are shortened again, keeping a prefix that identifies their
        # group.
        pending += [(x[: limit // 3], ats) for x, ats in alike.items() if 1 < len(ats) < len(group)]
    return shortened


def _common_beginning(texts: list[str]) -> str:
    letters = zip(min(texts, default=""), max(texts, default=""), strict=False)
    return "".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], letters))
