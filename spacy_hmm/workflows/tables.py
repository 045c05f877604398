"""Results as tables, which read well both on a terminal and in a notebook."""

from html import escape
from typing import Any, NamedTuple

from rich.cells import cell_len

from ..core.printable import printable

Finding = dict[str, Any]


class Table(NamedTuple):
    """Rows of text. The first `n_left` columns are flush left, and the rest flush right."""

    rows: list[list[str]]
    n_left: int = 1

    def __str__(self) -> str:
        rows = [list(map(printable, row)) for row in self.rows]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        lines = []
        for row in rows:
            gaps = [" " * (width - cell_len(cell)) for width, cell in zip(widths, row, strict=True)]
            cells = [c + gaps[i] if i < self.n_left else gaps[i] + c for i, c in enumerate(row)]
            lines.append(f"  {'  '.join(cells)}".rstrip())
        return "\n".join(lines)

    def to_html(self) -> str:
        """The table as HTML, with its text escaped."""

        def cell(column: int, text: str) -> str:
            side = "left" if column < self.n_left else "right"
            return f'<td style="text-align: {side}"><bdi>{escape(printable(text))}</bdi></td>'

        rows = ("".join(map(cell, range(len(row)), row)) for row in self.rows)
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


class Findings(list[Finding]):
    """Things that were found in a corpus, a dict for each. `columns` has the format of a row."""

    headings: tuple[str, ...] = ()  # for a notebook only, since the text is also read by programs
    columns: tuple[str, ...] = ()

    def _cells(self, finding: Finding) -> list[str]:
        return [column.format(**finding) for column in self.columns]

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return type(self)(found) if isinstance(index, slice) else found

    def __repr__(self) -> str:
        lines = ("\t".join(map(printable, self._cells(finding))) for finding in self)
        return "\n".join(lines) or "[]"

    def _repr_html_(self) -> str | None:
        rows = [list(self.headings), *map(self._cells, self)]
        return Table(rows, len(self.headings)).to_html() if self else None
