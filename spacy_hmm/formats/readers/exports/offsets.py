"""Spans that are given by character offsets, made into a label for each word."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from ...entities import spread
from ...languages import UNSPACED_SCRIPT

Bounds = list[tuple[int, int]]  # where each word starts and ends in the text
Note = Callable[[str], None]

WIDENED = "Spans that start or end inside a word, widened to whole words"

_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")
_SAME_KIND = regex.compile(r"[\p{L}\p{M}]{2}|\p{N}{2}")
_SEARCH_CHARACTERS = 1000  # on either side of offsets that miss


class Span(NamedTuple):
    """A label for `text[start:end]`, which is "" if it is unknown."""

    start: int
    end: int
    label: str
    quoted: str | None = None  # that text, which some tools give too
    key: str = ""  # that it was found under


def count_in_utf16(records: Iterable[tuple[str, list[Span]]]) -> bool:
    """Whether a file's spans fit their texts better if an emoji is two characters.

    JavaScript counts so, and with it some of the tools that run in a browser.
    """
    n_code_points = n_utf16 = 0
    for text, spans in records:
        if _BEYOND_16_BITS.search(text):
            n_code_points += sum(_fits(text, span) for span in spans)
            n_utf16 += sum(_fits(text, span) for span in from_utf16(text, spans))
    return n_utf16 > n_code_points


def from_utf16(text: str, spans: list[Span]) -> list[Span]:
    """The spans with Python's offsets, where theirs count an emoji as two characters."""
    if not _BEYOND_16_BITS.search(text):
        return spans
    units = list(accumulate((2 if c > "\uffff" else 1 for c in text), initial=0))
    return [
        span._replace(start=bisect_left(units, span.start), end=bisect_left(units, span.end))
        for span in spans
    ]


def _fits(text: str, span: Span) -> bool:
    """Whether it covers the text that it quotes, or else whole words with no space around them."""
    covered = text[span.start : span.end]
    if span.quoted:
        return covered == span.quoted
    is_trimmed = len(covered.strip()) == span.end - span.start
    return is_trimmed and not (splits_run(text, span.start) or splits_run(text, span.end))


def splits_run(text: str, place: int) -> bool:
    """Whether a place lies between two letters, or between two digits."""
    return place > 0 and _SAME_KIND.match(text, place - 1) is not None


def locate(text: str, span: Span, note: Note) -> Span:
    """The span, or if it misses the text that it quotes, the span at the nearest copy of that."""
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
        return span._replace(start=nearest, end=nearest + len(quoted))
    if not 0 <= start <= end <= len(text):
        raise ValueError(f"the span from {start} to {end} does not lie within the text")
    covered = text[start:end]
    start += len(covered) - len(covered.lstrip())
    return span._replace(start=start, end=start + len(covered.strip()))


def _words(text: str) -> list[str]:
    """Label Studio quotes a line break as a backslash and an n."""
    return text.replace("\\n", " ").split()


def without_overlaps(spans: Sequence[Span], size: int, note: Note) -> list[Span]:
    """In the order of a text of that size. Of spans that overlap, the longest or first is kept."""
    taken = bytearray(size)
    kept: dict[tuple[int, int], Span] = {}
    for span in sorted(spans, key=lambda s: (not s.label, s.start - s.end, s.start)):
        start, end = place = span.start, span.end
        if start == end:
            note("Spans with no word in them, left out")
        elif taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            kept[place] = span
            if not span.label:
                note("Spans that were rejected or have no label, whose words are left unannotated")
        elif place not in kept or span.label not in ("", kept[place].label):
            note("Spans that overlap a longer or an earlier one, left out")
    return [kept[place] for place in sorted(kept)]


def find_cuts(text: str, words: Bounds, spans: Sequence[Span]) -> list[int]:
    """The edges of spans at which a word must be cut, as "4x50m" must for "4x" and "50m".

    A word that one span misses by a few letters, or only by its punctuation, stays whole.
    """
    starts = [start for start, _ in words]
    cuts = set()
    for i, span in enumerate(spans):
        for edge in (span.start, span.end):
            word = bisect_left(starts, edge) - 1
            if word < 0 or words[word][1] <= edge:
                continue
            start, end = words[word]
            if edge == span.start:
                rest, is_shared = text[start:edge], i > 0 and spans[i - 1].end > start
            else:
                rest, is_shared = text[edge:end], i + 1 < len(spans) and spans[i + 1].start < end
            is_slip = splits_run(text, edge) and not UNSPACED_SCRIPT.match(text, edge)
            if is_shared or (not is_slip and any(map(str.isalnum, rest))):
                cuts.add(edge)
    return sorted(cuts)


def cut_words(text: str, words: Bounds, cuts: Sequence[int]) -> Bounds:
    """The words, in pieces wherever one of the sorted `cuts` falls inside."""
    pieces: Bounds = []
    for start, end in words:
        pieces += pairwise([start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end])
    return [(start, end) for start, end in pieces if text[start:end].strip()]


def label_words(words: Bounds, spans: Sequence[Span], rest: str, note: Note) -> list[str]:
    """An IOB2 label for each word, and `rest` outside the spans. A span takes all that it touches.

    The spans are in order, and do not overlap.
    """
    starts, ends = [start for start, _ in words], [end for _, end in words]
    labels = [rest] * len(words)
    n_labelled = 0
    for span in spans:
        first, after = bisect_right(ends, span.start), bisect_left(starts, span.end)
        if not n_labelled <= first < after:
            note("Spans with no word of their own, left out")
            continue
        if starts[first] < span.start or span.end < ends[after - 1]:
            note(WIDENED)
        label = span.label if span.label in ("", rest) else f"B-{span.label}"
        labels[first:after] = spread(label, after - first)
        n_labelled = after
    return labels
