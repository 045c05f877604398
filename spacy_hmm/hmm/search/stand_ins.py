"""The known word as which an unknown mark or number is tagged, such as "." for "?".

Saved models are read through this, so a change to what it does needs a new format version.
"""

import re
from collections.abc import Callable, Container
from functools import lru_cache
from unicodedata import category, name

import regex

from ...core.spelling import compose
from ..estimate.settings import HMMSettings
from ..estimate.unseen import is_punctuation

_NUMBER = re.compile(r"[-+−]?\d+([-.,:/'٫٬ ]\d+)*|\d*[¼-¾⅐-⅞]")
_ENDS_SENTENCE = regex.compile(r"\p{Sentence_Terminal}")


def stand_ins(known: Container[str], settings: HMMSettings) -> Callable[[str], str]:
    """A function from an unknown form to its stand-in, or to "" if it has none."""

    @lru_cache(1024)
    def stand_in(form: str) -> str:
        if _NUMBER.fullmatch(form):
            return settings.numeral
        if not (settings.marks and is_punctuation(form)):
            return ""
        form = compose(form, "NFKC")  # so that "…" may be "..."
        starts = (form[:end] for end in range(len(form), 0, -1))
        return next((s for s in starts if s in known), None) or _nearest(form[0], settings.marks)

    return stand_in


def _nearest(mark: str, marks: str) -> str:
    """The one most like a mark by Unicode's data, as "؟" is like "?". A tie goes to the first."""

    def likeness(other: str) -> tuple[bool, int, bool]:
        return (
            bool(_ENDS_SENTENCE.match(mark)) == bool(_ENDS_SENTENCE.match(other)),
            len(_words_of_name(mark) & _words_of_name(other)),
            category(mark) == category(other),
        )

    return max(marks, key=likeness)


def _words_of_name(mark: str) -> set[str]:
    return set(re.split("[ -]", name(mark, "")))
