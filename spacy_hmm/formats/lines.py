"""The numbered lines of a text file, and errors that point at one."""

import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from ..core.options import option

MAX_LINE_CHARACTERS = 10_000_000
MAX_JSON_CHARACTERS = 500_000_000  # in a file that is one array, often on one line

Line = tuple[int, str]

_SAMPLE_CHARACTERS = 50_000
# `surrogateescape` turns undecodable bytes into these. NUL means UTF-16 or a binary file.
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class CorpusError(ValueError):
    """A file cannot be read, or written, in the format asked for."""


class CorpusWarning(UserWarning):
    """Something in a corpus was left out or adjusted."""


def error_at(name: str, line: int, cause: str) -> CorpusError:
    return CorpusError(f"{name}, line {line}: {cause}")


def read_lines(
    file: IO[bytes], name: str, encoding: str, limit: int | None = None
) -> Iterator[Line]:
    """Lines without their endings or a byte-order mark, which joined files have midway too."""
    undecodable = (
        f"this is not {encoding} text. Name the file's encoding with {option('encoding')} "
        "(such as utf-16, gbk or cp1252). Unpack a compressed file, and save a workbook as CSV."
    )
    try:
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape")
    except LookupError:
        raise CorpusError(f"{option('encoding', encoding)}: no such text encoding.") from None
    number, limit = 1, limit or MAX_LINE_CHARACTERS
    try:
        while line := text.readline(limit + 1):
            line = line.removesuffix("\n")
            if len(line) > limit:
                raise error_at(name, number, f"longer than the limit of {limit:,} characters.")
            if "\0" in line or (not line.isascii() and _NOT_TEXT.search(line)):
                raise error_at(name, number, undecodable)
            yield number, line.removeprefix("\ufeff")
            number += 1
    except UnicodeError:
        raise error_at(name, number, undecodable) from None


def take_sample(lines: Iterator[Line]) -> tuple[list[str], Iterator[Line]]:
    """Enough lines to tell the format by, and then all the lines again. Comments tell nothing."""
    head = []
    size = 0
    for number, line in lines:
        head.append((number, line))
        size += 1 if line.startswith("# ") else 1 + len(line)
        if size > _SAMPLE_CHARACTERS:
            break
    return [line[:_SAMPLE_CHARACTERS] for _, line in head], chain(head, lines)


def quote(text: str) -> str:
    """Text for a message, cut short."""
    return f'"{text}"' if len(text) <= 60 else f'"{text[:60]}..."'
