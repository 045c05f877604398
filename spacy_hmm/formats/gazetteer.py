"""Gazetteers: a name on each line, and perhaps its type, typed or saved by a spreadsheet."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from .lines import CorpusError, error_at, quote, read_lines
from .table import Row, Table, find_table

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
        name_at = table.header.find(_NAME_HEADING)
        type_at = table.header.find(_TYPE_HEADING) if table.header.cells[1:] else 1
    else:
        rows = _without_title(_split_at_spaces(rows))
        is_swapped = all(row.cells[1:] and re.fullmatch(_USUAL_TYPE, row.cells[0]) for row in rows)
        name_at, type_at = (1, 0) if is_swapped else (0, 1)
    spellings = {"": ""}
    for row in rows:
        name, label = row.cell(name_at), unicodedata.normalize("NFKC", row.cell(type_at))
        is_bad_type = label.lower() not in spellings and not _TYPE.fullmatch(label)
        if not name or is_bad_type or (not table.header and "".join(row.cells[2:]).strip()):
            cause = "expected a name, then perhaps a tab and its type, but found"
            raise error_at(str(path), row.number, f"{cause} {quote(row.text)}.")
        yield row.number, name, spellings.setdefault(label.lower(), label)


def _find_table(lines: list[str], is_csv: bool) -> Table:
    has_tabs = any("\t" in line for line in lines)

    def is_header(row: Row) -> bool:
        if (name_at := row.find(_NAME_HEADING)) is None:
            return False
        name = row.cell(name_at)
        others = [cell.strip() for cell in row.cells if cell.strip() not in ("", name)]
        if row.find(_TYPE_HEADING) is not None:
            return True
        if not others:
            return name.lower() in ("name", "names")
        # "Word" is a name too. Beside it stands a type, which comes again or is in another case.
        is_repeated = sum(line.rstrip('" ').endswith(others[0]) for line in lines) > 1
        is_alike = (name.isupper(), name.islower()) == (others[0].isupper(), others[0].islower())
        if len(others) > 1:
            return is_alike or name_at > 0
        return is_alike and not is_repeated and " " not in name

    def accepts(table: Table, rows: list[Row]) -> bool:
        if table.header and len(table.header.cells) > 1:
            return True
        if has_tabs or table.dialect.delimiter == "\t":
            return has_tabs
        n_typed = sum(bool(_ROW_ENDS[table.dialect.delimiter].search(r.text.strip())) for r in rows)
        return n_typed >= (1 if is_csv else _MOST * len(rows))

    return find_table(lines, is_header, accepts)


def _without_title(rows: list[Row]) -> list[Row]:
    """With no header, a title is a phrase above an empty row, and only it has no type."""
    first, *rest = rows
    is_set_apart = rest and rest[0].number > first.number + 1
    is_title = is_set_apart and " " in first.cell(0) and not first.cell(1)
    return rest if is_title and all(row.cell(1) for row in rest) else rows


def _split_at_spaces(rows: list[Row]) -> list[Row]:
    """A typed list may have only a space before each type, if the types are the usual ones."""
    typed = [len(row.cells) == 1 and _TYPE_AFTER_SPACE.search(row.text) for row in rows]
    if sum(map(bool, typed)) < _MOST * len(rows):
        return rows
    return [
        row._replace(cells=row.cells[0].rsplit(None, 1)) if is_typed else row
        for row, is_typed in zip(rows, typed, strict=True)
    ]
