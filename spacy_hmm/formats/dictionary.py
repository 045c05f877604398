"""User dictionaries in jieba's format: a word on each line, then perhaps a frequency and a tag."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .lines import Line, error_at, quote, read_lines, take_sample
from .table import Dialect, Row, find_table

# After a word in Latin letters, only jieba's own are tags: "iPhone nz", but "học sinh" is one word.
# Its "an" and "vi" are left out, being Vietnamese syllables too.
_JIEBA_TAG = re.compile(
    "[a-z]|[admnrtvyz]g|ad|df|mq|n[rstwxz]|nrt|nrfg|r[rz]|u[dgjlvz]|v[dnq]|xc|eng"
)
# jieba takes capitals for part of the word, as in "维生素 C". These are tags all the same.
_CAPITAL_TAG = re.compile(
    "PER|LOC|ORG|TIME|NNP?S?|NR|NT|VV|VA|VB|JJ|NOUN|PROPN|VERB|ADJ|ADV|[ANTV]g"
)
_HAN = re.compile("[\u3400-\u9fff]")
_TAG = re.compile("[A-Za-z][A-Za-z0-9_-]*")
_SPREADSHEET_ROW = re.compile(r'([,;]) ?"?(?:[\d.+-]+|[A-Za-z]*)"?(?:\1|$)')
_FREQUENCY = re.compile(r"\d+(?:[,.\s]\d{3})*(?:\.0+)?")
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+")
_WORD_NAME = "words?|terms?|tokens?|text|entry|[词詞][语語汇彙条條]?|[单單][词詞]"
_FREQUENCY_NAME = "freq(?:uency)?|count|weight|[词詞][频頻]|[频頻][率次]|[权權]重"
_OTHER_NAME = f"{_FREQUENCY_NAME}|tag|pos|(?:word_)?type|nature|[词詞]性"
_HEADER = re.compile(rf"(?i)\W*(?:(?:{_WORD_NAME})(?:\W+(?:{_OTHER_NAME}))+|words?)\W*")
_WORD_HEADING, _FREQUENCY_HEADING = (re.compile(n, re.I) for n in (_WORD_NAME, _FREQUENCY_NAME))


class DictionaryEntry(NamedTuple):
    """One line. `n_digits` are those of its frequency, if it has one, and 0 for zero."""

    line: int
    word: str
    n_digits: int | None
    tag: str

    @property
    def is_wanted(self) -> bool:
        """Frequency 0 withdraws a word."""
        return self.n_digits != 0

    @property
    def features(self) -> str:
        """Its frequency to a power of ten, as a lexicon holds it."""
        return f"Frequency=1e{self.n_digits - 1}" if self.n_digits else ""


def read_dictionary(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str, bool]]:
    """Each entry's line number, its word, and whether it is wanted."""
    with path.open("rb") as file:
        sample, lines = take_sample(read_lines(file, str(path), encoding))
        for entry in dictionary_entries(str(path), sample, lines):
            yield entry.line, entry.word, entry.is_wanted


def dictionary_entries(
    name: str, sample: list[str], lines: Iterator[Line]
) -> Iterator[DictionaryEntry]:
    """The entries of the file `name`, given what `take_sample` returned for its lines."""
    table = find_table(sample, _is_header, lambda _, rows: any(row.cells[1:] for row in rows))
    for row in table.rows(lines):
        word, *rest = _fields(row, table.header)
        n_digits = _count_digits(rest.pop(0)) if rest and _FREQUENCY.fullmatch(rest[0]) else None
        if not word or len(rest) > 1 or not all(map(_TAG.fullmatch, rest)):
            raise error_at(
                name,
                row.number,
                "expected a word, then perhaps a whole number (its frequency), then perhaps "
                f"a tag, but found {quote(row.text)}.",
            )
        yield DictionaryEntry(row.number, " ".join(word.split()), n_digits, "".join(rest))


def _count_digits(frequency: str) -> int:
    whole = re.sub(r"\.00?$", "", frequency)
    return len("".join(str(int(digit)) for digit in whole if digit.isdecimal()).lstrip("0"))


def _is_header(row: Row) -> bool:
    has_headings = None not in (row.find(_WORD_HEADING), row.find(_FREQUENCY_HEADING))
    return has_headings or _HEADER.fullmatch(row.text) is not None


def _fields(row: Row, header: Row | None) -> list[str]:
    """With no header, each line is split in its own way, since people paste lists together."""
    if header and header.cells[1:] and row.cells[1:]:
        word, frequency = (row.cell(header.find(h)) for h in (_WORD_HEADING, _FREQUENCY_HEADING))
        return [word, frequency] if frequency else [word]
    line = (row.text if row.cells[1:] else row.cells[0]).strip(" ")
    match = None if _NUMBER.fullmatch(line) else _SPREADSHEET_ROW.search(line)
    if delimiter := "\t" if "\t" in line else match and match[1]:
        word, *rest = map(str.strip, Dialect(delimiter).split(line))
        return [word, *filter(None, rest)]
    # As in jieba, a tag and a frequency come off the end, and all that is left is the word.
    pieces = line.split()
    size = len(pieces)
    if size > 1 and _ends_in_tag(pieces):
        size -= 1
    if size > 1 and pieces[size - 1].removeprefix("-").isdecimal():
        size -= 1
    if (
        size > 2
        and pieces[size - 2].isdecimal()
        and _JIEBA_TAG.fullmatch(pieces[size - 1])
        and size == len(pieces) - 1
    ):
        size -= 2  # a field too many, which is refused
    return [" ".join(pieces[:size]), *pieces[size:]]


def _ends_in_tag(pieces: list[str]) -> bool:
    *before, last = pieces
    if _JIEBA_TAG.fullmatch(last) or _CAPITAL_TAG.fullmatch(last):
        return True
    is_set_apart = before[-1].isdecimal() or any(map(_HAN.search, before))
    return is_set_apart and re.fullmatch("[a-z]+", last) is not None
