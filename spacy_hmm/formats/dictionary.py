"""User dictionaries in jieba's format: a word on each line, then perhaps a frequency and a tag."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from unicodedata import combining

from .lines import error_at, quote, read_lines

# After a word in Latin letters, only jieba's own are tags: "iPhone nz", but "học sinh" is one word.
# Its "an" and "vi" are left out, being Vietnamese syllables too.
_TAG_AFTER_LETTERS = re.compile(
    "[a-z]|[admnrtvyz]g|ad|df|mq|n[rstwxz]|nrt|nrfg|r[rz]|u[dgjlvz]|v[dnq]|xc|eng|PER|LOC|ORG|TIME"
)
_HAN = re.compile("[\u3400-\u9fff]")
_NEGATIVE = re.compile(r"-\d+")
_TAG = re.compile("[A-Za-z][A-Za-z0-9_-]*")
_SPREADSHEET_ROW = re.compile(r'([,;]) ?"?(?:[\d.+-]+|[A-Za-z]*)"?(?:\1|$)')
_FREQUENCY = re.compile(r"\d+(?:[,.\s]\d{3})*(?:\.0+)?")
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+")


def read_dictionary(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str, bool]]:
    """Each entry's line number, its word, and whether it is wanted: frequency 0 withdraws it."""
    with path.open("rb") as file:
        for number, line in read_lines(file, str(path), encoding):
            if not line.strip().strip(",;") or line.startswith("# "):
                continue
            try:
                word, *rest = _fields(line)
            except csv.Error as error:
                raise error_at(str(path), number, f"{error}.") from None
            frequency = rest.pop(0) if rest and _FREQUENCY.fullmatch(rest[0]) else None
            if not word or len(rest) > 1 or not all(map(_TAG.fullmatch, rest)):
                raise error_at(
                    str(path),
                    number,
                    "expected a word, then perhaps a whole number (its frequency), then perhaps "
                    f"a tag, but found {quote(line)}.",
                )
            wanted = frequency is None or any(int(c) for c in frequency if c.isdecimal())
            yield number, " ".join(word.split()), wanted


def _fields(line: str) -> list[str]:
    line = line.strip(" ")
    row = None if _NUMBER.fullmatch(line) else _SPREADSHEET_ROW.search(line)
    if delimiter := "\t" if "\t" in line else row and row[1]:
        cells = next(csv.reader([line], delimiter=delimiter, strict=True))
        word, *rest = map(str.strip, cells)
        return [word, *filter(None, rest)]
    pieces = line.split()
    n_last = 0  # how many pieces follow the word, if it is one that may hold spaces
    ends_in_tag = _TAG_AFTER_LETTERS.fullmatch(pieces[-1]) or (
        _HAN.search(line) and re.fullmatch("[a-z]+", pieces[-1])
    )
    if ends_in_tag or pieces[-1].isdecimal():
        n_last = 1
    if len(pieces) > 2 and pieces[-2].isdecimal() and not pieces[-1].isdecimal():
        n_last = 2
    size = 1
    while size < len(pieces) - n_last and _may_precede_space(pieces[size - 1][-1]):
        if _NEGATIVE.fullmatch(pieces[size]):
            break
        size += 1
    return [" ".join(pieces[:size]), *pieces[size:]]


def _may_precede_space(character: str) -> bool:
    """A space is inside a word only after a Latin letter or the like: "Edu Trust认证 20"."""
    return character.isascii() or character.lower() != character.upper() or combining(character) > 0
