"""Gazetteers: a name on each line, and perhaps its type, typed or saved by a spreadsheet."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .lines import CorpusError, Line, error_at, quote, read_lines

_NAME_HEADING = re.compile(
    r"(?i)(?:\w+[ _])?(?:names?|entity|entities|text|terms?|phrases?|words?|patterns?)"
)
_TYPE_HEADING = re.compile(r"(?i)(?:\w+[ _])?(?:types?|labels?|tags?|category|class|kind)")
_TYPE = re.compile(r"[^\W\d][\w$:/+*-]*(?: \w+)?")
_USUAL_TYPE = "(?i:PER|LOC|ORG|GPE|MISC)|PERSON|LOCATION|ORGANI[SZ]ATION|PRODUCT|NORP|FAC|NNP|PROPN"
# How a row ends if this parts its fields. Names hold commas too: "Portland, OR", "Smith, John".
_ROW_ENDS = {
    ";": re.compile(r'; ?"?[\w$-]*"?$'),
    ",": re.compile(rf',(?:"?(?:[^\W\d][\w$-]*)?"?| [A-Z_]{{3,}}| (?:{_USUAL_TYPE}))$'),
    " ": re.compile(rf" (?:{_USUAL_TYPE})$"),
}
_SAMPLE, _MAX_TITLE_LINES, _MOST = 1000, 3, 0.8


def read_gazetteer(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str, str]]:
    """Each entry's line number, its name, and its type or else "".

    Types that differ only in letter case are given as first spelt.

    Raises:
        CorpusError: A line is malformed, or there is no name.
    """
    with path.open("rb") as file:
        lines = [
            (number, line)
            for number, line in read_lines(file, str(path), encoding)
            if line.strip().strip(',;"') and not line.startswith(("# ", "sep="))
        ]
    if lines and lines[0][1].lstrip().startswith(('{"', '["', "[{")):
        raise error_at(str(path), lines[0][0], "this is JSON. Give a name on each line.")
    start, delimiter, name_at, type_at = _header(lines) or _guess_layout(lines, path)
    if not lines[start:]:
        raise CorpusError(f"{path} holds no names.")
    spellings = {"": ""}
    for number, line in lines[start:]:
        cells = [*_cells(line, delimiter), ""]
        name, label = (cells[at] if at < len(cells) else "" for at in (name_at, type_at))
        is_new = label.lower() not in spellings
        if not name or (is_new and not _TYPE.fullmatch(label)) or (not start and any(cells[2:])):
            cause = f"expected a name, then perhaps a tab and its type, but found {quote(line)}."
            raise error_at(str(path), number, cause)
        yield number, name, spellings.setdefault(label.lower(), label)


def _header(lines: list[Line]) -> tuple[int, str, int, int] | None:
    """The first line after a row of headings, the delimiter, and the two columns. -1 is none."""
    for at, (_, line) in enumerate(lines[: _MAX_TITLE_LINES + 1]):
        for delimiter in filter(line.__contains__, "\t;,"):
            cells = _cells(line, delimiter)
            names, types = (
                [i for i, cell in enumerate(cells) if heading.fullmatch(cell)]
                for heading in (_NAME_HEADING, _TYPE_HEADING)
            )
            if names and (types or not at) and cells[names[0]].count(" ") <= bool(types):
                return at + 1, delimiter, names[0], types[0] if types else -1
        if re.fullmatch(r'(?i)"?names?"?', line.strip()):
            return at + 1, "\t", 0, 1
    return None


def _guess_layout(lines: list[Line], path: Path) -> tuple[int, str, int, int]:
    """As `_header`, for a file that has none."""
    sample = [line.strip(" ") for _, line in lines[:: len(lines) // _SAMPLE + 1]]
    needed = 1 if path.suffix.lower() == ".csv" else _MOST * len(sample)
    likely = (
        delimiter
        for delimiter, end in _ROW_ENDS.items()
        if sum(bool(end.search(line)) for line in sample) >= needed
    )
    delimiter = "\t" if any("\t" in line for _, line in lines) else next(likely, "\t")
    rows = [_cells(line, delimiter) for line in sample]
    is_swapped = all(len(row) > 1 and re.fullmatch(_USUAL_TYPE, row[0]) for row in rows)
    return 0, delimiter, int(is_swapped), int(not is_swapped)


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.rsplit(None, 1) if _ROW_ENDS[" "].search(line.rstrip()) else [line.strip()]
    cells = line.split(delimiter)
    if '"' in line:
        with suppress(csv.Error):  # the quotes are then part of the name: "Weird Al" Yankovic
            cells = next(csv.reader([line], delimiter=delimiter, strict=True))
    return [cell.strip() for cell in cells]
