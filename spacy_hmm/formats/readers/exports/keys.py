"""What the keys mean in the exports of spaCy, Prodigy, doccano, Label Studio and Hugging Face.

These differ in their keys alone. A record has a text or tokens, and is annotated with spans of
characters or with lists of a label for each token. No other module knows a tool's keys.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..roles import role_named
from .offsets import Span

Record = dict[str, Any]

_TEXT_KEYS = ("text", "data", "sentence", "content")
_SPAN_KEYS = ("ents", "spans", "entities", "label", "labels", "annotations")
_START_KEYS, _END_KEYS = ("start", "start_offset"), ("end", "end_offset")
_LABEL_KEYS = ("label", "labels", "type")
_OFFSET = re.compile(r"-?[0-9]{1,10}(\.0)?")  # as a spreadsheet or pandas may write it
_BOOKKEEPING_KEYS = ("id", "annotator", "created_at", "updated_at")


@dataclass
class Export:
    """One record, whichever tool wrote it."""

    text: str | None
    tokens: list[Any] | None  # strings, or objects with offsets
    spans: list[Span] | None  # None where there is no such annotation, which is not having none
    lists: dict[str, list[Any]]  # every other list, by its key
    spans_are_tags: bool
    spans_are_all: bool  # whether the words outside them are known to be outside any entity
    is_single: bool
    has_spaces: bool


def parse(record: Any, note: Callable[[str], None]) -> Export | None:
    """The record's contents, or None for an example that must not be learnt from.

    A record of another shape raises a ValueError, TypeError, KeyError or AttributeError.
    """
    if isinstance(record, list) and len(record) == 2:  # spaCy's ("text", {"entities": [...]})
        record = {"text": record[0], **(record[1] or {"answer": "ignore"})}
    if not isinstance(record, dict):
        raise TypeError(f"expected an object but found {record!r:.60}")
    if "paragraphs" in record:
        raise ValueError("this is spaCy 2's JSON. Make a DocBin of it with `spacy convert`")
    if isinstance(record.get("data"), dict):
        record = _flatten_task(record, note)
    if record.get("answer") in ("reject", "ignore") or record.get("annotation_id", 0) in ("", None):
        note("Examples that were rejected, skipped or not annotated, left out")
        return None
    lists = {key: value for key, value in record.items() if isinstance(value, list)}
    token_key = next((key for key in lists if role_named(key) in ("word", "sentence")), None)
    view = str(record.get("_view_id"))  # Prodigy's interface: "ner" asks yes or no about one span
    tokens = lists.pop(token_key) if token_key else None
    spans = _find_spans(lists, "answer" in record or "annotation_id" in record, note)
    has_bare_tokens = tokens and isinstance(tokens[0], str)
    return Export(
        text=_find_text(record),
        tokens=tokens,
        spans=spans,
        lists=lists if spans is None or has_bare_tokens else {},  # beside spans, they are metadata
        spans_are_tags=view.startswith("pos"),
        spans_are_all=view != "ner",
        is_single=len(record.get("sents", ())) == 1,
        has_spaces=not record.get("has_unknown_spaces"),
    )


def as_string(value: object) -> str:
    """`value`, if it is a string that spaCy can store. JSON can spell a lone surrogate."""
    if not isinstance(value, str):
        raise TypeError(f"expected a string but found {value!r:.60}")
    value.encode()
    return value


def _flatten_task(task: Record, note: Callable[[str], None]) -> Record:
    """A task of Label Studio's JSON, laid out as in its JSON-MIN. Predictions are not read."""
    annotations = task.get("annotations") or task.get("completions") or []
    done = [item for item in annotations if not (item.get("was_cancelled") or item.get("skipped"))]
    if not done:
        return {"answer": "ignore"}
    if len(done) > 1:
        note("Texts annotated more than once, of which the ground truth or the last was read")
    chosen = next((item for item in done if item.get("ground_truth")), done[-1])
    spans = [part["value"] for part in chosen["result"] if _is_span(part.get("value"))]
    data = task["data"]
    named = [data[part["to_name"]] for part in chosen["result"] if part.get("to_name") in data]
    return {"text": named[0] if named else _find_text(data), "spans": spans}


def _find_text(record: Record) -> str | None:
    """By its usual name, or else the longest string: Label Studio's users name it themselves."""
    strings = {key: value for key, value in record.items() if isinstance(value, str)}
    by_name = {key.lower(): value for key, value in strings.items()}
    others = [value for key, value in strings.items() if key not in _BOOKKEEPING_KEYS]
    text = _first(by_name, _TEXT_KEYS, max(others, key=len, default=None))
    return None if text is None else as_string(text)


def _find_spans(
    lists: dict[str, list[Any]], is_annotated: bool, note: Callable[[str], None]
) -> list[Span] | None:
    """Under a usual key if there is one, and else under any that holds spans."""
    for key in (*_SPAN_KEYS, *lists):
        if (items := lists.get(key)) and _is_span(items[0]):
            return [span for item in items for span in _read_span(item, note)]
    for key in _SPAN_KEYS:
        if (items := lists.get(key)) and isinstance(items[0], dict | list):
            raise ValueError(f"a span has a start, an end and a label, unlike {items[0]!r:.60}")
    return [] if is_annotated or any(lists.get(key) == [] for key in _SPAN_KEYS) else None


def _is_span(item: Any) -> bool:
    if isinstance(item, list):
        return len(item) >= 3 and bool(_OFFSET.fullmatch(str(item[0]))) and isinstance(item[2], str)
    return isinstance(item, dict) and all(
        _first(item, keys) is not None for keys in (_START_KEYS, _LABEL_KEYS)
    )


def _read_span(item: Any, note: Callable[[str], None]) -> Iterator[Span]:
    if isinstance(item, list):
        item = dict(zip(("start", "end", "label"), item, strict=False))
    start, end, labels = (_first(item, keys) for keys in (_START_KEYS, _END_KEYS, _LABEL_KEYS))
    if not all(_OFFSET.fullmatch(str(offset)) for offset in (start, end)) or labels is None:
        raise ValueError(f"a span has a start, an end and a label, unlike {item!r:.60}")
    if item.get("answer") in ("reject", "ignore") or (not labels and labels != 0):
        note("Spans that were rejected or have no label, whose words are left unannotated")
        labels = ""
    quoted = item.get("text") if isinstance(item.get("text"), str) else None
    for label in labels if isinstance(labels, list) else [labels]:
        yield Span(
            int(float(start)),
            int(float(end)),
            str(label) if isinstance(label, int) else as_string(label),
            quoted,
        )


def _first(record: Record, keys: Iterable[str], default: Any = None) -> Any:
    return next((record[key] for key in keys if key in record), default)
