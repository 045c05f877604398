"""Spans that are given by character offsets, made into a label for each word."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

WIDENED = "Spans that start or end inside a word, widened to whole words"

_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")
_SEARCH_CHARACTERS = 1000  # on either side of offsets that miss


class Span(NamedTuple):
    """A label for `text[start:end]`, which is "" if it is unknown. Some tools quote that text."""

    start: int
    end: int
    label: str
    quoted: str | None = None


def label_words(
    text: str, words: Sequence[tuple[int, int]], spans: list[Span], rest: str, note: Callable
) -> list[str]:
    """An IOB2 label for each (start, end) of `words`, and `rest` outside the spans.

    A span takes every word that it touches. Of spans that then overlap, the longest is kept, or the
    first of those. `note` is called with a message for each span that is adjusted or left out.
    """
    starts, ends = [start for start, _ in words], [end for _, end in words]
    found = set()
    for order, span in enumerate(_in_code_points(text, spans, {*starts}, {*ends})):
        start, end = _located(text, span, note)
        first, after = bisect_right(ends, start), bisect_left(starts, end)
        if first >= after:
            note("Spans with no word in them, left out")
            continue
        if starts[first] < start or end < ends[after - 1]:
            note(WIDENED)
        found.add((not span.label, first - after, first, order, span.label))
    labels = [rest] * len(words)
    taken = bytearray(len(words))
    kept = set()
    for _, minus_length, first, _, label in sorted(found):
        after = first - minus_length
        if taken.find(1, first, after) < 0:
            taken[first:after] = b"\1" * (after - first)
            labels[first:after] = [label and f"I-{label}"] * (after - first)
            labels[first] = label and f"B-{label}"
            kept.add((first, after, label))
        elif label and (first, after, label) not in kept:
            note("Spans that overlap a longer or an earlier one, left out")
    return labels


def _in_code_points(text: str, spans: list[Span], starts: set[int], ends: set[int]) -> list[Span]:
    """Tools that run in a browser may count an emoji as two characters, as JavaScript does."""
    if not _BEYOND_16_BITS.search(text):
        return spans
    units = list(accumulate((1 + (character > "\uffff") for character in text), initial=0))
    moved = [
        span._replace(start=bisect_left(units, span.start), end=bisect_left(units, span.end))
        for span in spans
    ]
    return max(spans, moved, key=lambda way: sum(s.start in starts and s.end in ends for s in way))


def _words(text: str) -> list[str]:
    """Label Studio quotes a line break as a backslash and an n."""
    return text.replace("\\n", " ").split()


def _located(text: str, span: Span, note: Callable) -> tuple[int, int]:
    """A span's offsets, or those of the nearest copy of its quoted text if they miss that."""
    start, end = span.start, span.end
    quoted = (span.quoted or "").strip()
    if quoted and _words(quoted) != _words(text[start:end]):
        after = text.find(quoted, start, end + _SEARCH_CHARACTERS)
        before = text.rfind(quoted, max(start - _SEARCH_CHARACTERS, 0), start + len(quoted))
        if after == before == -1:
            raise ValueError(
                f"a span quotes {quoted!r:.60} where the text has {text[start:end]!r:.60}"
            )
        note("Spans whose offsets miss the text that they quote, moved to it")
        nearest = min({before, after} - {-1}, key=lambda place: (abs(place - start), place))
        return nearest, nearest + len(quoted)
    if not 0 <= start <= end <= len(text):
        raise ValueError(f"the span from {start} to {end} does not lie within the text")
    return start, end
