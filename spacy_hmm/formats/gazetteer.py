"""Gazetteers: a name on each line, and perhaps its type, typed or saved by a spreadsheet."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .lines import CorpusError, error_at, quote, read_lines
from .table import Dialect, Row, Table, find_header, find_table

_NAME_HEADING = re.compile(
    r"(?i)(?:\w+[ _])?(?:names?|entity|entities|text|terms?|phrases?|words?|patterns?)"
)
_TYPE_HEADING = re.compile(r"(?i)(?:\w+[ _])?(?:types?|labels?|tags?|category|class|kind)")
_TYPE = re.compile(r"[^\W\d][\w$:/+*-]*(?: \w+)?")
_USUAL_TYPE = "(?i:PER|LOC|ORG|GPE|MISC)|PERSON|LOCATION|ORGANI[SZ]ATION|PRODUCT|NORP|FAC|NNP|PROPN"
_TYPE_AFTER_SPACE = re.compile(rf" (?:{_USUAL_TYPE})\s*$")
# How a row ends if this parts its cells. Names hold commas too: "Portland, OR", "Smith, John".
_ROW_ENDS = {
    ";": re.compile(r'; ?"?[\w$-]*"?$'),
    ",": re.compile(rf',(?:"?(?:[^\W\d][\w$-]*)?"?| [A-Z_]{{3,}}| (?:{_USUAL_TYPE}))$'),
    "|": re.compile(rf"\|(?:[A-Z_]+|{_USUAL_TYPE})$"),
}
_MOST = 0.8  # of the rows


def read_gazetteer(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str, str]]:
    """Each entry's line number, its name, and its type or else "".

    Types that differ only in letter case are given as first spelt.

    Raises:
        CorpusError: A line is malformed, or there is no name.
    """
    with path.open("rb") as file:
        lines = list(read_lines(file, str(path), encoding))
    table = _find_table([text for _, text in lines], path.suffix.lower() == ".csv")
    rows = list(table.rows(lines))
    if not rows:
        raise CorpusError(f"{path} holds no names.")
    if rows[0].text.lstrip().startswith(('{"', '["', "[{")):
        raise error_at(str(path), rows[0].number, "this is JSON. Give a name on each line.")
    if table.header:
        name_at, type_at = _columns(table.header.cells)
    else:
        rows = _split_at_spaces(rows)
        is_swapped = all(row.cells[1:] and re.fullmatch(_USUAL_TYPE, row.cells[0]) for row in rows)
        name_at, type_at = (1, 0) if is_swapped else (0, 1)
    spellings = {"": ""}
    for number, cells, text in rows:
        name, label = (_cell(cells, at) for at in (name_at, type_at))
        is_bad_type = label.lower() not in spellings and not _TYPE.fullmatch(label)
        if not name or is_bad_type or (not table.header and "".join(cells[2:]).strip()):
            cause = f"expected a name, then perhaps a tab and its type, but found {quote(text)}."
            raise error_at(str(path), number, cause)
        yield number, name, spellings.setdefault(label.lower(), label)


def _find_table(lines: list[str], is_csv: bool) -> Table:
    has_tabs = any("\t" in line for line in lines)

    def is_header(row: Row) -> bool:
        name_at, type_at = _columns(row.cells)
        if name_at is None or (len(row.cells) > 1 and type_at is not None):
            return name_at is not None
        name, *others = (cell.strip() for cell in row.cells[name_at:] + row.cells[:name_at])
        if not any(others):
            return name.lower() in ("name", "names")
        # "Word" is a name too. Beside it stands a type, which is in capitals or comes again.
        is_repeated = sum(line.rstrip('" ').endswith(others[0]) for line in lines) > 1
        is_entry = is_repeated or (others[0].isupper() and not name.isupper())
        return " " not in name and (len(others) > 1 or not is_entry)

    def accepts(table: Table, rows: list[Row]) -> bool:
        if table.header and len(table.header.cells) > 1:
            return True
        if has_tabs or table.dialect.delimiter == "\t":
            return has_tabs
        n_typed = sum(bool(_ROW_ENDS[table.dialect.delimiter].search(r.text.strip())) for r in rows)
        return n_typed >= (1 if is_csv else _MOST * len(rows))

    one_column = Dialect("\t")
    found = find_table(lines, is_header, accepts)
    return found or Table(one_column, find_header(lines, one_column, is_header))


def _columns(headings: Sequence[str]) -> tuple[int | None, int | None]:
    """Which heading is that of the names, and which that of their types."""
    name_at, type_at = (
        next((i for i, cell in enumerate(headings) if pattern.fullmatch(cell.strip())), None)
        for pattern in (_NAME_HEADING, _TYPE_HEADING)
    )
    return name_at, 1 if len(headings) == 1 else type_at


def _split_at_spaces(rows: list[Row]) -> list[Row]:
    """A typed list may have only a space before each type, if the types are the usual ones."""
    typed = [len(row.cells) == 1 and _TYPE_AFTER_SPACE.search(row.text) for row in rows]
    if sum(map(bool, typed)) < _MOST * len(rows):
        return rows
    return [
        row._replace(cells=row.cells[0].rsplit(None, 1)) if is_typed else row
        for row, is_typed in zip(rows, typed, strict=True)
    ]


def _cell(cells: list[str], at: int | None) -> str:
    """A cell's text, with a line break in it as a space. It is "" if there is no such cell."""
    if at is None or at >= len(cells):
        return ""
    return " ".join(cells[at].split()) if "\n" in cells[at] else cells[at].strip()
