"""Texts that are not simply a line each: hard-wrapped paragraphs, and fields of JSON lines."""

import json
from collections.abc import Iterable, Iterator

import regex

from ..core.options import option
from .lines import error_at, quote
from .sentence import Sentence
from .text import TextLine
from .writers.jsonl_writer import ANNOTATION_KEYS

# A longer paragraph is cut where a line ends a sentence, and at twice this length at any line.
LONG_PARAGRAPH_CHARACTERS = 50_000

_ENDS_SENTENCE = regex.compile(r"""\p{Sentence_Terminal}[\p{Pe}\p{Pf}"']*$""")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3000-\u30ff\uff00-\uff65]")


def join_wrapped_lines(items: Iterable[TextLine | Sentence]) -> Iterator[TextLine | Sentence]:
    """Join the lines of one file, from each empty line to the next, into a paragraph."""
    lines: list[TextLine] = []
    size = 0
    for item in items:
        if isinstance(item, Sentence):
            yield item
            continue
        if text := item.text.strip():
            lines.append(item)
            size += len(text) + 1
        is_long = size > LONG_PARAGRAPH_CHARACTERS and (
            size > 2 * LONG_PARAGRAPH_CHARACTERS or _ENDS_SENTENCE.search(text[-20:])
        )
        if lines and (is_long or not text):
            yield _paragraph(lines)._replace(awaited=item.awaited)
            lines, size = [], 0
    if lines:
        yield _paragraph(lines)


def _paragraph(lines: list[TextLine]) -> TextLine:
    """A line break stands for a space, except in scripts that are written without spaces."""
    pieces = [lines[0].text.strip()]
    for line in lines[1:]:
        text = line.text.strip()
        is_joined = _UNSPACED.match(pieces[-1][-1]) and _UNSPACED.match(text)
        pieces.append(text if is_joined else " " + text)
    return lines[0]._replace(text="".join(pieces))


def text_field(line: TextLine, key: str) -> str:
    """The text under `key` in a line that is a JSON object.

    Raises:
        CorpusError: The line is no such object, or annotating it would replace other data.
    """
    try:
        return _text_field(json.loads(line.text), key)
    except json.JSONDecodeError as error:
        cause = f"not JSON: {error.msg}, column {error.colno}. Each line must be one object"
    except RecursionError:
        cause = "this JSON is nested too deeply"
    except UnicodeEncodeError:
        cause = f"the text under {quote(key)} has half of a surrogate pair"
    except ValueError as error:
        cause = str(error)
    raise error_at(line.file, line.line, f"{cause}.")


def _text_field(record: object, key: str) -> str:
    if not isinstance(record, dict):
        raise ValueError(f"for {option('text_key')}, each line must be one JSON object")
    if key not in record:
        raise ValueError(f"there is no key {quote(key)}. The keys are {quote(', '.join(record))}")
    text = record[key]
    if not isinstance(text, str):
        raise ValueError(f"{quote(key)} holds {quote(json.dumps(text))}, which is not text")
    text.encode()
    for name in ANNOTATION_KEYS:
        spans = record.get(name, [])
        if not (isinstance(spans, list) and all(isinstance(s, dict) and "end" in s for s in spans)):
            raise ValueError(f"the output would replace the field {quote(name)}. Rename that")
    return text
