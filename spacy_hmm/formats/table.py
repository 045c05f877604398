"""Tables in text files: their delimiter, their quoting, their title and their header.

Corpora in columns, gazetteers and dictionaries are all read through this module. Each says only
what its header and its rows look like.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, tee
from typing import Any, NamedTuple

from .lines import Line

_DELIMITERS = "\t,;|"
_MAX_TITLE_ROWS = 10
_SAMPLE_ROWS = 1000
_SPACES = re.compile("[ \t]+")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_BARE_QUOTE = re.compile(r'[^"\t]"[^"\t]')
_METADATA = re.compile(r'"?#\s*(newdoc\b|newpar\b|\w[\w .-]*=)')


class Row(NamedTuple):
    number: int  # of its first line
    cells: list[str]
    text: str

    def cell(self, at: int | None) -> str:
        """A cell without spaces around it or line breaks in it, or "" if there is no such cell."""
        cell = self.cells[at] if at is not None and at < len(self.cells) else ""
        return " ".join(cell.split()) if "\n" in cell else cell.strip()

    def find(self, heading: re.Pattern[str]) -> int | None:
        """The index of the first cell that is such a heading."""
        return next((i for i, c in enumerate(self.cells) if heading.fullmatch(c.strip())), None)


@dataclass(frozen=True)
class Dialect:
    """How a file's lines split into cells. The delimiter " " stands for any run of spaces."""

    delimiter: str
    is_quoted: bool = True
    width: int = 1  # the number of cells in most rows
    share: float = 0.0  # of the rows that have this many

    def split(self, line: str) -> list[str]:
        """The cells of one line. Quotation marks that do not enclose a cell are part of it."""
        if self.delimiter == " ":
            line = line.strip(" \t")
        if self.is_quoted and '"' in line:
            with suppress(csv.Error):
                # Offsets count a text's leading spaces, so those go only where they pad quotes.
                cells = next(self._reader([line]))
                is_padded = any(cell.startswith(' "') for cell in cells)
                return next(self._reader([line], is_padded)) if is_padded else cells
        return _SPACES.split(line) if self.delimiter == " " else line.split(self.delimiter)

    def rows(self, lines: Iterable[Line]) -> Iterator[Row]:
        """The rows that are neither empty nor comments. A quoted cell may hold line breaks."""
        lines = iter(lines)
        while line := next(lines, None):
            number, text = line
            if self.is_quoted and text.count('"') % 2:
                lines, ahead = tee(lines)
                further = islice(lines, self._count_further_lines(text, ahead))
                del ahead  # or it would hold on to every later line
                text = "\n".join([text, *(part for _, part in further)])
            cells = self.split(text)
            is_comment = text.startswith(("# ", '"# ', "sep=")) and not any(cells[1:])
            is_empty = not "".join(cells).strip() or (len(cells) == 1 and not text.strip(",; "))
            if not (is_empty or is_comment):
                yield Row(number, cells, text)

    def is_blank(self, cells: list[str]) -> bool:
        # In a file of two columns, ",," is a comma tagged as one, which lacks its quotes.
        return not "".join(cells).strip() and (self.delimiter == "\t" or len(cells) <= self.width)

    @property
    def name(self) -> str:
        return {"\t": "tabs", " ": "spaces"}.get(self.delimiter, f'"{self.delimiter}"')

    def _reader(self, lines: Iterable[str], is_padded: bool = False) -> Any:
        skip = is_padded or self.delimiter == " "
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=skip, strict=True)

    def _count_further_lines(self, first: str, following: Iterator[Line]) -> int:
        """How many more lines a quoted cell runs over, or 0 if it never closes."""
        reader = self._reader(chain([first], (text for _, text in following)))
        try:
            next(reader)
        except csv.Error:
            return 0
        return reader.line_num - 1


ONE_COLUMN = Dialect("\t")  # a cell after a tab is still a cell


class Table(NamedTuple):
    """A file's dialect, and its header if it has one."""

    dialect: Dialect
    header: Row | None = None

    def rows(self, lines: Iterable[Line]) -> Iterator[Row]:
        """The rows below the header, which files that were joined may repeat."""
        if self.header is None:
            return self.dialect.rows(lines)
        number, names, _ = self.header
        return (r for r in self.dialect.rows(lines) if r.number > number and r.cells != names)


def find_table(
    sample: Sequence[str],
    is_header: Callable[[Row], bool],
    accepts: Callable[[Table, list[Row]], bool],
) -> Table:
    """The first way of reading a file's first lines that `accepts` takes, or else one column."""
    for delimiter in _DELIMITERS:
        # A file of tabs is often written with no quoting, and its texts have quotation marks.
        dialect = Dialect(delimiter, delimiter != "\t" or not any(map(_BARE_QUOTE.search, sample)))
        table = Table(dialect, find_header(sample, dialect, is_header))
        if accepts(table, list(islice(table.rows(enumerate(sample, 1)), _SAMPLE_ROWS))):
            return table
    return Table(ONE_COLUMN, find_header(sample, ONE_COLUMN, is_header))


def find_header(
    sample: Sequence[str], dialect: Dialect, is_header: Callable[[Row], bool]
) -> Row | None:
    """The row that names the columns. Only a title may stand above it, and no rows of data."""
    rows = list(islice(dialect.rows(enumerate(sample, 1)), _MAX_TITLE_ROWS))
    for i, row in enumerate(rows):
        if is_header(row):
            width = len(row.cells)
            above = [r for r in rows[:i] if sum(map(bool, r.cells)) == width and r.text[0] != "#"]
            # A title may be as wide as the table. In a plain list, only a gap tells it from data.
            is_set_apart = width > 1 or not above or above[-1].number + 1 < row.number
            return row if len(above) <= 1 and is_set_apart else None
    return None


def is_metadata(line: str) -> bool:
    """Whether a line is a comment such as "# text = ...", which no row of any format resembles."""
    return _METADATA.match(line) is not None


def find_dialect(sample: Sequence[str]) -> Dialect:
    """For a word to a row: the dialect that gives most lines as many cells, two or more."""
    lines = [line for line in sample if line.strip() and not is_metadata(line)]
    lines = [line for line in lines if not line.startswith("# ")] or lines
    spaces, tabs, *others = (_measure(lines, delimiter) for delimiter in " " + _DELIMITERS)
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
        return Dialect("\t", is_quoted=False)  # words alone, of which some hold a comma
    return best if best.is_quoted else replace(best, is_quoted=_has_quoting(lines, best))


def _measure(lines: Sequence[str], delimiter: str) -> Dialect:
    dialect = Dialect(delimiter, is_quoted=delimiter not in "\t ")
    rows = list(map(dialect.split, lines))
    widths = Counter(map(len, rows))
    filled = Counter(sum(map(bool, row)) for row in rows)
    if delimiter == "\t" and len(widths) > len(filled) == 1 and 1 not in filled:
        widths = filled  # lined up with extra tabs
    del widths[1]
    if not widths:
        return dialect
    width, count = widths.most_common(1)[0]
    return replace(dialect, width=width, share=count / len(lines))


def _has_quoting(lines: Sequence[str], plain: Dialect) -> bool:
    """Whether a spreadsheet quoted these cells: all of them, or those that needed it."""
    rows = list(map(plain.split, lines))
    quoted = [cell for row in rows for cell in row if '"' in cell]
    if not all(map(_QUOTED.fullmatch, quoted)):
        return False
    if rows and all(sum(cell.startswith('"') for cell in row) >= 2 for row in rows):
        return True
    # Where the sample has no quotation mark, a quoted cell further on is the likelier kind.
    needed = not quoted or any(re.search('[",;]', cell[1:-1]) for cell in quoted)
    return plain.delimiter == "\t" and needed and '""' not in quoted
