"""Where sentences end in files of a word to a line, if not at empty lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from xml.sax.saxutils import unescape

from ..lines import Line

CUT_AT_PUNCTUATION = "Files with no sentence breaks, cut after final punctuation"

_LONGEST_MEAN_SENTENCE = 200  # words
_LONGEST_SENTENCE = 1000
_FINAL = re.compile("[.!?。！？؟।]|[!?]+")
_CLOSERS = frozenset(")]}»”’）」』") | {"''", "-RRB-"}
# A spreadsheet pads the row, and quotes it if it has attributes.
_MARKUP = re.compile(r'\s*"?<[/?!]?([A-Za-z_][\w:.-]*)(?:\s[^<>\t]*)?/?>"?[\s,;|]*')
_INLINE_ELEMENT = re.compile(r"\s*<\w[^<>\t]*>[^<>\t]+</")
_SENTENCE_ELEMENTS = ("s", "sent", "sentence", "seg")
_BLOCK_ELEMENTS = (*_SENTENCE_ELEMENTS, "p", "head", "u", "div", "doc", "text")


def run_lengths(sample: Sequence[str]) -> list[int]:
    """The number of lines from each empty one to the next."""
    runs = groupby(sample, key=lambda line: bool(line.strip(" \t,;|")))
    return [len(list(lines)) for is_filled, lines in runs if is_filled]


def lacks_breaks(sample: Sequence[str]) -> bool:
    """Whether empty lines are too rare to be the ends of sentences."""
    lengths = run_lengths(sample)
    return sum(lengths) > _LONGEST_MEAN_SENTENCE * len(lengths)


def is_final(word: str) -> bool:
    return _FINAL.fullmatch(word) is not None


def ends_before(words: Sequence[str], following: str) -> bool:
    """Whether a sentence ends here, after final punctuation and whatever closes it."""
    if len(words) >= _LONGEST_SENTENCE:
        return True
    last = next((word for word in reversed(words) if word not in _CLOSERS and word != '"'), "")
    if not is_final(last) or is_final(following) or following in _CLOSERS:
        return False
    return following != '"' or words.count('"') % 2 == 0


def _element(line: str) -> str | None:
    match = _MARKUP.fullmatch(line) if "<" in line[:5] else None
    return match[1].lower() if match else None


def has_markup(sample: Sequence[str]) -> bool:
    """Whether this is a vertical file, with tags such as <s> and <doc> on lines of their own."""
    is_xml = any(_INLINE_ELEMENT.match(line) for line in sample)
    return not is_xml and any(_element(line) in _BLOCK_ELEMENTS for line in sample)


def without_markup(lines: Iterable[Line]) -> Iterator[Line]:
    """A vertical file's rows, with an empty line for each tag that ends a sentence."""
    marks_sentences = False
    for number, line in lines:
        element = _element(line)
        marks_sentences = marks_sentences or element in _SENTENCE_ELEMENTS
        if element in _BLOCK_ELEMENTS:
            yield number, ""
        elif element is None and (line.strip() or not marks_sentences):
            yield number, unescape(line, {"&quot;": '"', "&apos;": "'"}) if "&" in line else line
