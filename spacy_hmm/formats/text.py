"""Input that is to be tagged: lines of raw text, or the sentences of a corpus."""

import io
import os
import stat
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from .corpus import Corpus
from .files import open_binary
from .lines import Line, read_lines
from .readers import conllu
from .sentence import Sentence
from .table import find_dialect, is_metadata

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_MAX_LEADING_COMMENTS = 1000


class TextLine(NamedTuple):
    text: str
    file: str
    line: int
    awaited: bool = False  # no further line has arrived, so whoever wrote this one may be waiting


class _LineCounter(io.RawIOBase):
    """Passes bytes on as they arrive, and counts the lines among them."""

    def __init__(self, file: io.BufferedReader) -> None:
        self.file = file
        self.lines = 0
        self.is_stream = _is_stream(file)

    def is_awaited(self, line: int) -> bool:
        return line == self.lines and self.is_stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self.file.read1(len(view))
        view[: len(data)] = data
        self.lines += data.count(b"\n")
        return len(data)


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
                yield from _counted(source, source.read_file(name, file))
                continue
            counter = _LineCounter(file)
            lines = read_lines(io.BufferedReader(counter), name, source.encoding)
            head = [] if force_text else _up_to_first_row(lines, counter)
            lines = chain(head, lines)
            if head and _is_conllu(name, [line for _, line in head]):
                yield from _counted(source, source.read_text(name, lines, "conllu"))
            else:
                for number, line in lines:
                    yield TextLine(line, name, number, counter.is_awaited(number))


def _counted(source: Corpus, sentences: Iterator[Sentence]) -> Iterator[Sentence]:
    for sentence in sentences:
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
