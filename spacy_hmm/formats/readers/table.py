"""How the rows of a file split into cells: at tabs, at spaces, or as a spreadsheet saves them."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

_SPACES = re.compile("[ \t]+")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_METADATA = re.compile(r'"?#\s*(newdoc\b|newpar\b|\w[\w .-]*=)')


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    width: int  # the number of cells in most rows
    share: float  # of the rows that have this many
    quoting: str = "none"  # or "all", or "needed" where cells with quotes or commas are quoted

    def split(self, line: str) -> list[str]:
        if self.delimiter == "\t" and self.quoting == "none":
            return line.split("\t")
        cells = _split(line, self.delimiter)
        if self.quoting != "none" and '"' in line:
            return [self._unquote(cell) for cell in cells]
        return cells

    def _unquote(self, cell: str) -> str:
        if cell == '""' and self.quoting == "all":
            return ""
        match = _QUOTED.fullmatch(cell)
        if match and (self.quoting == "all" or re.search('[",;]', match[1])):
            return match[1].replace('""', '"')
        return cell

    def is_blank(self, cells: list[str]) -> bool:
        # In a file of two columns, ",," is a comma tagged as one, which lacks its quotes.
        return not "".join(cells).strip() and (self.delimiter == "\t" or len(cells) <= self.width)

    @property
    def name(self) -> str:
        return {"\t": "tabs", " ": "spaces"}.get(self.delimiter, f'"{self.delimiter}"')


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return _SPACES.split(line.strip(" \t"))
    if delimiter != "\t" and '"' in line:
        try:
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            pass  # a bare quotation mark is a word
    return line.split(delimiter)


def is_metadata(line: str) -> bool:
    """Whether a line is a comment such as "# text = ...", which no row of any format resembles."""
    return _METADATA.match(line) is not None


def find_dialect(sample: Sequence[str]) -> Dialect:
    """The way of splitting that gives most lines the same number of cells, two or more."""
    lines = [line for line in sample if line.strip() and not is_metadata(line)]
    lines = [line for line in lines if not line.startswith("# ")] or lines
    tabs, spaces, *others = (_measure(lines, delimiter) for delimiter in "\t ,;|")
    if 2 * sum("\t" in line.strip(" ") for line in lines) >= len(lines) > 0 and (
        tabs.share == 1 or any("\t" in line.strip() for line in lines)
    ):
        best = tabs
    else:
        best = max(spaces, *others, key=lambda dialect: dialect.share)
        for dialect in others:
            # "dog, NN" splits at spaces just as evenly, but its word is not "dog,".
            padded = sum(f"{dialect.delimiter} " in line[1:] for line in lines)
            if best is spaces and dialect.share > 0.9 and padded > 0.9 * len(lines):
                best = dialect
    if best.share < 0.5 and not any("\t" in line for line in lines) and best is not spaces:
        return Dialect("\t", 1, 0.0)  # words alone, of which some hold a comma
    return Dialect(best.delimiter, best.width, best.share, _find_quoting(lines, best.delimiter))


def _measure(lines: Sequence[str], delimiter: str) -> Dialect:
    rows = [_split(line, delimiter) for line in lines]
    widths = Counter(map(len, rows))
    filled = Counter(sum(map(bool, row)) for row in rows)
    if delimiter == "\t" and len(widths) > len(filled) == 1 and 1 not in filled:
        widths = filled  # lined up with extra tabs
    del widths[1]
    if not widths:
        return Dialect(delimiter, 1, 0.0)
    width, count = widths.most_common(1)[0]
    return Dialect(delimiter, width, count / len(lines))


def _find_quoting(lines: Sequence[str], delimiter: str) -> str:
    if delimiter not in "\t ":
        return "none"  # the csv module has done it
    rows = [_split(line, delimiter) for line in lines]
    quoted = [cell for row in rows for cell in row if '"' in cell]
    if not all(cell == '""' or _QUOTED.fullmatch(cell) for cell in quoted):
        return "none"
    if rows and all(sum(cell.startswith('"') for cell in row) >= 2 for row in rows):
        return "all"
    return "needed" if delimiter == "\t" else "none"
