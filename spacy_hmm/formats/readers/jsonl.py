"""JSON: a record to a line, or an array of records."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from ..lines import MAX_JSON_CHARACTERS, Line
from ..sentence import Sentence
from .exports.keys import records_in
from .exports.records import HeldRecord, RecordReader
from .textfile import TextFile

_START = re.compile(r'[\s\[]*(?:\{\s*"[^"\n]*"\s*:|\[\s*"(?:[^"\\]|\\.)*"\s*,\s*\{)')
_ARRAY_START = re.compile(r"\s*(?:\[\s*(?:[\[{]|$)|\{\s*$)")


def recognise(sample: Sequence[str]) -> bool:
    lines = [line for line in sample if line.strip()][:10]
    return any(_START.match("\n".join(lines[i:])) for i in range(3))


def read(file: TextFile) -> Iterator[Sentence | HeldRecord]:
    """The records of the lines, or of an array or an object that takes up the whole file."""
    lines = (line for line in file.lines if line[1].strip())
    number, text = next(lines)
    if _ARRAY_START.match(text):
        text = _joined(file, chain([(number, text)], file.lines))
    values = (
        (number, _parse(file, number, line)) for number, line in chain([(number, text)], lines)
    )
    first = next(values)
    if (records := records_in(first[1])) is None:
        return RecordReader(file).read(chain([first], values))
    rest = (record for _, value in values for record in records_in(value) or [value])
    return RecordReader(file, "record").read(enumerate(chain(records, rest), 1))


def _joined(file: TextFile, lines: Iterable[Line]) -> str:
    parts, size = [], 0
    for number, line in lines:
        parts.append(line)
        if (size := size + len(line)) > MAX_JSON_CHARACTERS:
            limit = f"{MAX_JSON_CHARACTERS:,} characters"
            raise file.error(number, f"over the limit of {limit}. Write an object to a line.")
    return "\n".join(parts)


def _parse(file: TextFile, first_line: int, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"not JSON: {error.msg}, column {error.colno}."
        raise file.error(first_line + error.lineno - 1, cause) from None
    except (ValueError, RecursionError) as error:
        raise file.error(first_line, f"not JSON that can be read: {error}.") from None
