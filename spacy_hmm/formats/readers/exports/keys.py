"""What the keys mean in the exports of annotation tools. No other module knows a tool's keys.

A record has a text or tokens. It is annotated with spans of characters, or with lists that have a
label for each token.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..roles import role_named
from .offsets import Span

Record = dict[str, Any]
Note = Callable[[str], None]

_TEXT_KEYS = ("text", "data", "sentence", "content")
_SPAN_KEYS = ("ents", "spans", "label", "labels", "entities", "annotation", "annotations")
_START_KEYS = ("start", "start_offset", "start_idx", "start_char", "begin", "startOffset")
_END_KEYS = ("end", "end_offset", "end_idx", "end_char", "endOffset")
_ONE_LABEL_KEYS = ("label", "type", "tag")  # which Label Studio does not use
_LABEL_KEYS = ("labels", *_ONE_LABEL_KEYS, "taxonomy", "hypertextlabels", "paragraphlabels")
_OFFSET = re.compile(r"-?[0-9]{1,10}(\.0)?")  # as a spreadsheet or pandas may write it
_BOOKKEEPING_KEYS = ("id", "annotator", "created_at", "updated_at", "answer", "_view_id")
_REFUSALS = ("reject", "ignore")  # of Prodigy's answers
_WHOLE_TEXT_VIEWS = ("classification", "choice", "text", "text_input")  # of its interfaces
UNANNOTATED: Record = {"answer": "ignore"}


@dataclass
class Export:
    """One record, whichever tool wrote it."""

    number: int  # its place in the file
    texts: dict[str, str]  # the fields that may be its text, the likeliest first
    tokens: list[Any] | None  # strings, or objects with offsets
    spans: list[Span] | None  # None where there is no such annotation, which is not having none
    lists: dict[str, list[Any]]  # every other list, by its key
    spans_are_tags: bool
    spans_are_all: bool  # whether the words outside them are known to be outside any entity
    is_single: bool
    has_spaces: bool
    id: Hashable  # the tool's own for the text, or None
    was_seen: bool  # whether the tool vouches that an annotator saw it
    is_pass: bool  # whether it adds to the other records of its text, as Prodigy's do
    is_ground_truth: bool

    @property
    def text(self) -> str | None:
        return next(map(as_string, self.texts.values()), None)


def records_in(value: Any) -> list[Any] | None:
    """The records of a JSON value that is a whole file's: an array, or ner-annotator's object."""
    if isinstance(value, dict) and "classes" in value and "text" not in value:
        value = value.get("annotations")
    is_pair = isinstance(value, list) and value and isinstance(value[0], str)
    return value if isinstance(value, list) and not is_pair else None


def parse(number: int, record: Any, note: Note) -> Iterator[Export]:
    """Each annotation in a record. An example that must not be learnt from has none.

    A record of another shape raises a ValueError, TypeError, KeyError or AttributeError.
    """
    if record is None:
        record = UNANNOTATED
    if isinstance(record, list) and len(record) == 2:  # spaCy's ("text", {"entities": [...]})
        record = {"text": record[0], **(record[1] or UNANNOTATED)}
    if not isinstance(record, dict):
        raise TypeError(f"expected an object but found {record!r:.60}")
    if "paragraphs" in record:
        raise ValueError("this is spaCy 2's JSON. Make a DocBin of it with `spacy convert`")
    if "result" in record and "task" in record:  # as Label Studio saves to cloud storage
        record = {**record["task"], "annotations": [record]}
    for flat in _flatten_task(record) if isinstance(record.get("data"), dict) else [record]:
        if _is_unannotated(flat):
            note("Examples that were rejected, skipped or not annotated, left out")
        else:
            yield _export(number, flat, note)


def as_string(value: object) -> str:
    """`value`, if it is a string that spaCy can store. JSON can spell a lone surrogate."""
    if not isinstance(value, str):
        raise TypeError(f"expected a string but found {value!r:.60}")
    value.encode()
    return value


def bounds_of(item: Record) -> tuple[int, int]:
    """Where a span or a token starts and ends."""
    start, end = _first(item, _START_KEYS), _first(item, _END_KEYS)
    if isinstance(start, int) and isinstance(end, int):
        return start, end
    if not (_OFFSET.fullmatch(str(start)) and _OFFSET.fullmatch(str(end))):
        raise ValueError(f"expected a start and an end that are whole numbers in {item!r:.60}")
    return int(float(start)), int(float(end))


def _flatten_task(task: Record) -> list[Record]:
    """A task of Label Studio's JSON as in its JSON-MIN, with a record for each annotation."""
    strings = {key: value for key, value in task["data"].items() if isinstance(value, str)}
    task_id = task.get("id", object())
    records = []
    for annotation in task.get("annotations") or task.get("completions") or []:
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            continue
        record: Record = {**strings, "id": task_id, "annotator": None, "annotation_id": 0}
        record["ground_truth"] = annotation.get("ground_truth")
        for part in annotation["result"]:
            # Regions are grouped by the text that they are on, which often has its field's name.
            record.setdefault(f"${part.get('to_name')}", []).append(part.get("value"))
        records.append(record)
    return records or [UNANNOTATED]


def _is_unannotated(record: Record) -> bool:
    return bool(
        record.get("answer") in _REFUSALS
        or (record.get("_view_id") in _WHOLE_TEXT_VIEWS and not record.get("spans"))
        or record.get("annotation_id", 0) in ("", None)  # Label Studio
        or record.get("was_cancelled") in (True, "True")
        or ("content" in record and record.get("annotation", 0) is None)  # DataTurks
    )


def _export(number: int, record: Record, note: Note) -> Export:
    lists = {key: value for key, value in record.items() if isinstance(value, list)}
    if isinstance(types := record.get("label"), dict):  # CLUENER: {type: {name: [[first, last]]}}
        lists["label"] = [
            {"start": first, "end": last + 1, "label": label, "text": name}
            for label, names in types.items()
            for name, places in names.items()
            for first, last in places
        ]
    if isinstance(groups := record.get("spans"), dict) and "tokens" in record:  # spaCy's doc.spans
        lists |= {f"spans {name}": group for name, group in groups.items()}
    token_key = next((key for key in lists if _holds_tokens(key, record)), None)
    tokens = lists.pop(token_key) if token_key else None
    was_seen = "answer" in record or "annotation_id" in record
    spans = _find_spans(record, lists, note)
    if spans is None and was_seen:
        spans = []
    view = str(record.get("_view_id"))  # Prodigy's interface: "ner" asks yes or no about one span
    has_bare_tokens = tokens and isinstance(tokens[0], str)
    identifier = _first(record, ("_input_hash", "id"))
    return Export(
        number,
        texts=_find_texts(record),
        tokens=tokens,
        spans=spans,
        lists=lists if spans is None or has_bare_tokens else {},  # beside spans, they are metadata
        spans_are_tags=view.startswith("pos"),
        spans_are_all=view != "ner",
        is_single=len(record.get("sents", ())) == 1,
        has_spaces=not record.get("has_unknown_spaces"),
        id=identifier if isinstance(identifier, Hashable) and identifier != "" else None,
        was_seen=was_seen,
        is_pass="_input_hash" in record,
        is_ground_truth=record.get("ground_truth") in (True, "True"),
    )


def _holds_tokens(key: str, record: Record) -> bool:
    """In Label Studio, a control may have any name, and the text is never cut into tokens."""
    return role_named(key) in ("word", "sentence") and "annotation_id" not in record


def _find_texts(record: Record) -> dict[str, str]:
    """Label Studio's users name the text themselves. Without a usual name, it has most words."""
    strings = {key: value for key, value in record.items() if isinstance(value, str)}
    usual = [key for name in _TEXT_KEYS for key in strings if key.lower() == name]
    others = [key for key in strings if key not in _BOOKKEEPING_KEYS]
    others.sort(key=lambda key: (-strings[key].count(" "), "://" in strings[key]))
    return {key: strings[key] for key in usual + others}


def _find_spans(record: Record, lists: dict[str, list[Any]], note: Note) -> list[Span] | None:
    """The annotator's spans. Any others, such as those imported with the text, are counted."""
    holders = [key for key, items in lists.items() if _holds_objects(items, _is_span)]
    controls = _label_studio_controls(record, lists)
    is_label_studio = controls or record.keys() >= {"annotation_id", "annotator"}
    # doccano's own key comes after any that were imported, and counts even if it is empty.
    own = [key for key in lists if key in ("label", "entities") and "Comments" in record][-1:]
    usual = [key for key in _SPAN_KEYS if key in holders][:1]
    chosen = controls if is_label_studio else own or usual or holders
    items = [(key, item) for key in chosen for item in lists[key]]
    if is_label_studio:  # its other results, such as relations, are not stretches of text
        items = [(key, item) for key, item in items if _is_region(item) or _is_span(item)]
    elif not holders:
        for key in _SPAN_KEYS:
            if lists.get(key) and isinstance(lists[key][0], dict | list):
                found = lists[key][0]
                raise ValueError(f"a span has a start, an end and a label, unlike {found!r:.60}")
        return [] if any(lists.get(key) == [] for key in _SPAN_KEYS) else None
    for key in holders:
        for _ in filter(_is_span, () if key in chosen else lists[key]):
            note(f"Spans under {key!r:.40}, which are not the annotated entities, left out")
    # A taxonomy often refines a span that has a label too. The first of the two is kept.
    items.sort(key=lambda pair: isinstance(pair[1], dict) and "taxonomy" in pair[1])
    return [span for key, item in items for span in _read_span(key, item)]


def _label_studio_controls(record: Record, lists: dict[str, list[Any]]) -> list[str]:
    """The keys of the annotator's regions. JSON-MIN has a task's imported data before its id."""
    controls = [key for key, items in lists.items() if _holds_objects(items, _is_region)]
    keys = list(record)
    is_in_order = "id" in keys and "annotation_id" in keys[keys.index("id") :]
    after_id = [key for key in controls if is_in_order and keys.index(key) > keys.index("id")]
    return after_id or [key for key in controls if any(map(_is_span, lists[key]))]


def _holds_objects(items: list[Any], is_wanted: Callable[[Any], bool]) -> bool:
    """A list of labels, which may be long, is told by its first item."""
    return bool(items) and not isinstance(items[0], str | int) and any(map(is_wanted, items))


def _is_region(item: Any) -> bool:
    """Whether this is a stretch of text as Label Studio records one, with or without labels."""
    return isinstance(item, dict) and "start" in item and item.keys().isdisjoint(_ONE_LABEL_KEYS)


def _is_span(item: Any) -> bool:
    if isinstance(item, list):
        return len(item) >= 3 and bool(_OFFSET.fullmatch(str(item[0]))) and isinstance(item[2], str)
    if not isinstance(item, dict):
        return False
    has_place = "points" in item or _first(item, _START_KEYS) is not None
    return has_place and _first(item, _LABEL_KEYS) is not None


def _read_span(key: str, item: Any) -> Iterator[Span]:
    """A span for each of the item's labels, or one with the label "" if it has none to learn."""
    if isinstance(item, list):
        item = dict(zip(("start", "end", "label"), item, strict=False))
    if "points" in item:  # DataTurks, which gives the last character as the end
        for point in item["points"]:
            end = bounds_of(point)[1] + 1
            yield from _read_span(key, {**point, "end": end, "label": item["label"]})
        return
    if "start" in item and "startOffset" in item:
        raise ValueError(
            "its spans are on HTML or on paragraphs, which are not read. Annotate plain text, "
            "with Label Studio's <Text> tag"
        )
    (start, end), labels = bounds_of(item), _first(item, _LABEL_KEYS)
    if item.get("answer") in _REFUSALS or labels in (None, []):
        labels = ""
    quoted = next((item[k] for k in ("text", "entity") if isinstance(item.get(k), str)), None)
    for label in labels if isinstance(labels, list) else [labels]:
        name = label[-1] if isinstance(label, list) and label else label  # a path in a taxonomy
        name = str(name) if isinstance(name, int) else as_string(name)
        yield Span(start, end, name, quoted, key)


def _first(record: Record, keys: Iterable[str]) -> Any:
    return next((record[key] for key in keys if key in record), None)
