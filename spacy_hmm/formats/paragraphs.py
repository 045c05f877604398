"""Join hard-wrapped lines into paragraphs."""

from collections.abc import Iterable, Iterator

import regex

from .sentence import Sentence
from .text import TextLine

# A longer paragraph is cut where a line ends a sentence, and at twice this length at any line.
LONG_PARAGRAPH_CHARACTERS = 50_000

_ENDS_SENTENCE = regex.compile(r"""\p{Sentence_Terminal}[\p{Pe}\p{Pf}"']*$""")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3000-\u30ff\uff00-\uff65]")


def join_wrapped_lines(items: Iterable[TextLine | Sentence]) -> Iterator[TextLine | Sentence]:
    """Join the lines of one file, from each empty line to the next, into a paragraph."""
    lines: list[TextLine] = []
    size = 0
    for item in items:
        if isinstance(item, Sentence):
            yield item
            continue
        if text := item.text.strip():
            lines.append(item)
            size += len(text) + 1
        is_long = size > LONG_PARAGRAPH_CHARACTERS and (
            size > 2 * LONG_PARAGRAPH_CHARACTERS or _ENDS_SENTENCE.search(text[-20:])
        )
        if lines and (is_long or not text):
            yield _paragraph(lines)._replace(awaited=item.awaited)
            lines, size = [], 0
    if lines:
        yield _paragraph(lines)


def _paragraph(lines: list[TextLine]) -> TextLine:
    """A line break stands for a space, except in scripts that are written without spaces."""
    pieces = [lines[0].text.strip()]
    for line in lines[1:]:
        text = line.text.strip()
        is_joined = _UNSPACED.match(pieces[-1][-1]) and _UNSPACED.match(text)
        pieces.append(text if is_joined else " " + text)
    return lines[0]._replace(text="".join(pieces))
