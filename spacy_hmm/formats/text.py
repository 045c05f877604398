"""Input that is to be tagged: lines or paragraphs of raw text, or the sentences of a corpus."""

import io
import os
import stat
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple, cast

import regex

from .corpus import Corpus
from .files import open_binary
from .lines import Line, read_lines
from .readers import conllu
from .sentence import Sentence
from .table import find_dialect, is_metadata

# A longer paragraph is cut where a line ends a sentence, and at twice this length at any line.
LONG_PARAGRAPH_CHARACTERS = 50_000

_MAX_LEADING_COMMENTS = 1000
_ENDS_SENTENCE = regex.compile(r"""\p{Sentence_Terminal}[\p{Pe}\p{Pf}"']*$""")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3000-\u30ff\uff00-\uff65]")


class TextLine(NamedTuple):
    text: str
    file: str
    line: int
    awaited: bool = False  # no further line has arrived, so whoever wrote this one may be waiting


class _LineCounter(io.BufferedIOBase):
    """Passes bytes on as they arrive, and counts the lines among them."""

    def __init__(self, file: io.BufferedReader) -> None:
        self.file = file
        self.lines = 0
        self.is_stream = _is_stream(file)

    def is_awaited(self, line: int) -> bool:
        return line == self.lines and self.is_stream

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1) -> bytes:
        data = self.file.read1(size)
        self.lines += data.count(b"\n")
        return data


def _is_stream(file: io.BufferedReader) -> bool:
    """Whether it is a pipe or a terminal. On Windows, those claim to be `seekable`."""
    try:
        return not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except io.UnsupportedOperation:  # it is in memory
        return False


def read_input(source: Corpus, *, force_text: bool = False) -> Iterator[TextLine | Sentence]:
    """Files are raw text unless they are CoNLL-U or DocBin, or `source` names their format."""
    for path in source.files():
        with open_binary(path) as (name, file):
            is_named = source.input_format or source.columns
            if not force_text and (is_named or source.is_docbin(name, file)):
                yield from _sentences(source, source.read_file(name, file))
                continue
            counter = _LineCounter(file)
            lines = read_lines(cast(IO[bytes], counter), name, source.encoding)
            head = [] if force_text else _up_to_first_row(lines, counter)
            lines = chain(head, lines)
            if head and _is_conllu(name, [line for _, line in head]):
                yield from _sentences(source, source.read_text(name, lines, "conllu"))
            else:
                for number, line in lines:
                    yield TextLine(line, name, number, counter.is_awaited(number))


def _sentences(source: Corpus, items: Iterable) -> Iterator[Sentence]:
    for sentence in source.finish(items):
        if sentence.words:
            source.summary.add(sentence)
        yield sentence


def _up_to_first_row(lines: Iterator[Line], counter: _LineCounter) -> list[Line]:
    head = []
    for number, line in lines:
        head.append((number, line))
        if (line.strip() and not line.startswith("#")) or number > _MAX_LEADING_COMMENTS:
            break
        if counter.is_awaited(number) and not (line.startswith("# ") or is_metadata(line)):
            break
    return head


def _is_conllu(name: str, head: list[str]) -> bool:
    """By the file's name, or by its first row and the comments above that."""
    return name.lower().endswith((".conllu", ".conllup")) or (
        "\t" in head[-1] and conllu.recognise(head, find_dialect(head[-1:]))
    )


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
