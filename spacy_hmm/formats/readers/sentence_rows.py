"""Tables with a sentence to a row: its words in one cell, and their labels or spans in another."""

import ast
import contextlib
import csv
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..entities import look_like_entities
from ..sentence import Sentence
from ..table import ONE_COLUMN, Row, Table, find_table
from .exports.records import HeldRecord, RecordReader
from .roles import IGNORED, role_named
from .textfile import TextFile

_SAMPLE_ROWS = 100
LABEL_STUDIO = "annotation_id"  # the column that marks its exports
_SPANS = re.compile(r"""\[\s*(?:\{\s*["']|[\[(]\s*\d+\s*,)""")
_LIST = re.compile(r"""\[\s*(?:[{\['"\d-].*)?\]""", re.DOTALL)
_STRINGS = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_UNCLOSED_LIST = re.compile(r'"\[\s*\{""|\[\s*\{".*[^\]\s]\s*\Z', re.DOTALL)
_FOOTNOTE = re.compile(r"\[\d*\]")
_TAG = re.compile(r"[A-Z0-9$+*-]+|\W+")
_LABEL_ROLES = ("tag", "pos", "upos", "lemma", "morph", "ent")


def find(sample: Sequence[str]) -> Table | None:
    """The table, if its rows hold lists, or texts and a label for each of their words."""
    table = find_table(sample, _is_header, _holds_sentences)
    return None if table.dialect is ONE_COLUMN else table


def _keys(header: Row) -> list[str]:
    """The headings, spelt as the keys of JSON are."""
    return ["_".join(name.lower().split()) for name in header.cells]


def _is_header(row: Row) -> bool:
    roles = {role_named(cell) for cell in row.cells} - {IGNORED}
    if len(row.cells) < 2:
        return False
    return len(roles) > 1 or not roles.isdisjoint(_LABEL_ROLES) or LABEL_STUDIO in _keys(row)


def _holds_sentences(table: Table, rows: list[Row]) -> bool:
    """With no header, a row is a text and its labels. With one, few rows need have spans."""
    cells = [row.cells for row in rows[:_SAMPLE_ROWS]]
    if table.header is None:
        return 2 * sum(len(row) == 2 and _holds_sentence(row) for row in cells) >= len(cells) > 0
    has_spans = any(_SPANS.match(cell) for row in rows for cell in row.cells)
    is_export = has_spans or LABEL_STUDIO in _keys(table.header)
    return is_export or 2 * sum(map(_holds_sentence, cells)) >= len(cells) > 0


def _holds_sentence(row: Sequence[str]) -> bool:
    if any(isinstance(_as_list(cell), list) and not _FOOTNOTE.fullmatch(cell) for cell in row):
        return True
    lengths = [len(cell.split()) for cell in row]
    for i, labels in enumerate(map(_split_labels, row)):
        if len(labels) > 1 and len(labels) in lengths[:i] + lengths[i + 1 :]:
            n_tags = sum(_TAG.fullmatch(label) is not None for label in labels)
            if 2 * n_tags > len(labels) or look_like_entities(labels):
                return True
    return False


def _split_labels(cell: str) -> list[str]:
    """Labels are parted by spaces or by commas. A comma that stands alone is a tag."""
    parts = cell.split()
    if "," in parts or not all(part.endswith(",") for part in parts[:-1]):
        return parts
    return [part.strip() for part in cell.split(",")] if parts else []


def _as_list(cell: str) -> Any:
    """A list as JSON, Python or NumPy prints it. Any other cell stays as it is."""
    if not _LIST.fullmatch(cell.strip()):
        return cell
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(cell)
    inside = cell.strip()[1:-1]
    if not _STRINGS.sub("", inside).strip():  # NumPy writes no commas
        cell = f"[{','.join(_STRINGS.findall(inside))}]"
    elif re.fullmatch(r"[\d\s-]+", inside):
        cell = f"[{','.join(inside.split())}]"
    with contextlib.suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return [list(i) if isinstance(i, tuple) else i for i in ast.literal_eval(cell.strip())]
    return cell


def read(file: TextFile, table: Table) -> Iterator[Sentence | HeldRecord]:
    return RecordReader(file).read(_records(file, table))


def _records(file: TextFile, table: Table) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Each row as a record of JSON, which is None if it has no labels."""
    keys = file.roles or (_keys(table.header) if table.header else ["text", "labels"])
    for number, cells, _ in table.rows(file.lines):
        if any(_UNCLOSED_LIST.match(cell) for cell in cells):
            limit = f"{csv.field_size_limit():,} characters"
            raise file.error(number, f"a cell is cut short, or is over the limit of {limit}.")
        if len(cells) < len(keys) or any(cells[len(keys) :]):
            raise file.error(number, f"expected {len(keys)} cells but found {len(cells)}.")
        pairs = [(key, cell) for key, cell in zip(keys, cells, strict=False) if key != IGNORED]
        if LABEL_STUDIO in keys:  # its columns may have any names, and only its spans are lists
            yield number, {key: _as_list(c) if _SPANS.match(c) else c for key, c in pairs}
            continue
        record = dict(_entry(key, cell) for key, cell in pairs)
        has_labels = any(isinstance(value, list) for value in record.values())
        yield number, record if has_labels else None


def _entry(key: str, cell: str) -> tuple[str, Any]:
    """A cell as the key and the value that JSON would have."""
    role, value = role_named(key), _as_list(cell)
    if role == "word" and (isinstance(value, str) or key == "text"):
        return "text", cell
    if role in _LABEL_ROLES and isinstance(value, str) and cell.strip():
        value = _split_labels(cell)
        if all(re.fullmatch("-?[0-9]{1,9}", label) for label in value):
            value = list(map(int, value))
    return key, value
