"""Take a text from one field of a line of JSON, and add its annotations as further fields."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..core.options import option
from .lines import error_at, quote
from .sentence import WORD_LAYERS
from .text import TextLine

_ANNOTATION_KEYS = ("tokens", "ents", "noun_chunks", "sents")
_FIRST_TOKEN_KEYS = ["id", "start", "end", "text"]
_TOKEN_KEYS = {*_FIRST_TOKEN_KEYS, *WORD_LAYERS, "dep", "head", "words"}
_COLON = re.compile(r"\s*:\s*")
_DECODER = json.JSONDecoder()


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


def with_fields(record: str, fields: dict[str, str]) -> str:
    """A JSON object with these fields, whose values are JSON already. It keeps its own "text".

    Its other fields stay as they were spelt, since Python would round a long number.
    """
    own = list(_members(record))
    if any(key == "text" for key, _ in own):
        fields = {key: value for key, value in fields.items() if key != "text"}
    members = [member for key, member in own if key not in fields]
    return "{" + ", ".join(members + [f'"{key}": {value}' for key, value in fields.items()]) + "}"


def _members(record: str) -> Iterator[tuple[str, str]]:
    """Each key of a JSON object, with the text from that key to the end of its value."""
    end = 0
    while (start := record.find('"', end)) >= 0:
        key, end = _DECODER.raw_decode(record, start)
        colon = _COLON.match(record, end)
        _, end = _DECODER.raw_decode(record, colon.end() if colon else end)
        yield key, record[start:end]


def _text_field(record: object, key: str) -> str:
    if not isinstance(record, dict):
        raise ValueError(f"for {option('text_key')}, each line must be one JSON object")
    if key not in record:
        raise ValueError(f"there is no key {quote(key)}. The keys are {quote(', '.join(record))}")
    text = record[key]
    if not isinstance(text, str):
        raise ValueError(f"{quote(key)} holds {quote(json.dumps(text))}, which is not text")
    text.encode()
    taken = [name for name in _ANNOTATION_KEYS if record.get(name, []) != []]
    if (taken or "tokens" in record) and not _are_earlier_tokens(record.get("tokens"), text):
        raise ValueError(
            f"the output would replace the field {quote(taken[0] if taken else 'tokens')}, which "
            f"no earlier run on {quote(key)} wrote. Rename that"
        )
    return text


def _are_earlier_tokens(tokens: Any, text: str) -> bool:
    """Whether these are tokens as `write_jsonl` gives them, and of this very text."""
    try:
        are_placed = all(
            list(token)[:4] == _FIRST_TOKEN_KEYS
            and token.keys() <= _TOKEN_KEYS
            and text[token["start"] : token["end"]] == token["text"]
            for token in tokens
        )
        spelt = "".join(token["text"] for token in tokens)
    except (TypeError, KeyError, AttributeError):
        return False
    return (
        isinstance(tokens, list) and are_placed and spelt.replace(" ", "") == text.replace(" ", "")
    )
