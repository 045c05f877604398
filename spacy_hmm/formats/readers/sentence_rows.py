"""Tables with a sentence to a row: its words in one cell, and their labels or spans in another."""

import ast
import contextlib
import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from ..entities import look_like_entities
from ..lines import Line
from ..sentence import Sentence
from .exports.records import RecordReader
from .roles import IGNORED, role_named
from .textfile import TextFile

_SAMPLE_ROWS = 100
_MAX_TITLE_ROWS = 10
_LIST = re.compile(r"""\[\s*(?:[{\['"\d-].*)?\]""", re.DOTALL)
_STRINGS = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_BARE_QUOTE = re.compile(r'[^"\t]"[^"\t]')
_FOOTNOTE = re.compile(r"\[\d*\]")
_TAG = re.compile(r"[A-Z0-9$+*-]+|\W+")
_LABEL_ROLES = ("tag", "pos", "upos", "lemma", "morph", "ent")


class RowLayout(NamedTuple):
    delimiter: str
    is_quoted: bool
    header: list[str] | None = None  # with none, a row is a text and its labels


def find_layout(sample: Sequence[str]) -> RowLayout | None:
    """The layout, if most rows hold a list, or a text and a label for each of its words."""
    for delimiter in "\t,;|":
        # A file of tabs is often written with no quoting, and its texts have quotation marks.
        is_quoted = delimiter != "\t" or not any(map(_BARE_QUOTE.search, sample))
        layout = RowLayout(delimiter, is_quoted)
        rows: list[list[str]] = []
        with contextlib.suppress(csv.Error):
            rows += islice((row for _, row in _rows(enumerate(sample), layout)), _SAMPLE_ROWS)
        start = next((i + 1 for i, row in enumerate(rows[:_MAX_TITLE_ROWS]) if _is_header(row)), 0)
        n_sentences = sum(_holds_sentence(row) for row in rows[start:] if start or len(row) == 2)
        if 2 * n_sentences >= len(rows) - start > 0:
            return layout._replace(header=rows[start - 1] if start else None)
    return None


def _rows(lines: Iterable[Line], layout: RowLayout) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with its first line. A quoted cell may hold line breaks."""
    lines = iter(lines)
    for number, line in lines:
        row = line.split(layout.delimiter)
        if layout.is_quoted and '"' in line:
            texts = (f"{text}\n" for _, text in chain([(number, line)], lines))
            row = next(csv.reader(texts, delimiter=layout.delimiter, skipinitialspace=True))
        if "".join(row).strip() and not (line.startswith("# ") and not any(row[1:])):
            yield number, row


def _is_header(row: Sequence[str]) -> bool:
    roles = {role_named(cell) for cell in row} - {IGNORED}
    return len(roles) > 1 or (len(row) > 1 and not roles.isdisjoint(_LABEL_ROLES))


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


def read(file: TextFile, layout: RowLayout) -> Iterator[Sentence]:
    return RecordReader(file).read(_records(file, layout))


def _records(file: TextFile, layout: RowLayout) -> Iterator[tuple[int, dict[str, Any]]]:
    keys = file.roles or layout.header or ["text", "labels"]
    has_started, number = layout.header is None, 0
    try:
        for number, row in _rows(file.lines, layout):
            if row == layout.header or not has_started:
                has_started |= row == layout.header
            elif len(row) < len(keys) or any(row[len(keys) :]):
                raise file.error(number, f"expected {len(keys)} cells but found {len(row)}.")
            else:
                cells = zip(keys, row, strict=False)
                record = dict(_entry(key, cell) for key, cell in cells if key != IGNORED)
                has_labels = any(isinstance(value, list) for value in record.values())
                yield number, record if has_labels else {"annotation_id": None} | record
    except csv.Error as error:
        raise file.error(number + 1, f"this row or a later one cannot be read: {error}.") from None


def _entry(key: str, cell: str) -> tuple[str, Any]:
    """A cell as the key and the value that JSON would have."""
    role, value = role_named(key), _as_list(cell)
    if role == "word" and (isinstance(value, str) or key.strip().lower() == "text"):
        return "text", cell
    if role in _LABEL_ROLES and isinstance(value, str) and cell.strip():
        value = _split_labels(cell)
        if all(re.fullmatch("-?[0-9]{1,9}", label) for label in value):
            value = list(map(int, value))
    return key.strip(), value
