"""What the keys mean in the exports of annotation tools. No other module knows a tool's keys.

A record has a text or tokens. It is annotated with spans of characters, or with lists that have a
label for each token. Label Studio and doccano also export whatever was imported with a text, under
any keys, so their records are told apart first and only their own keys are heeded.
"""

import re
from collections import ChainMap
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..roles import role_named
from .offsets import Note, Span

Record = dict[str, Any]

_TEXT_KEYS = ("text", "data", "sentence", "content")
_SPAN_KEYS = ("ents", "spans", "label", "labels", "entities", "annotation", "annotations")
_START_KEYS = ("start", "start_offset", "start_idx", "start_char", "begin", "startOffset")
_END_KEYS = ("end", "end_offset", "end_idx", "end_char", "endOffset")
_ONE_LABEL_KEYS = ("label", "type", "tag")  # which Label Studio does not use
_LABEL_KEYS = ("labels", *_ONE_LABEL_KEYS, "taxonomy", "hypertextlabels", "paragraphlabels")
_OFFSET = re.compile(r"-?[0-9]{1,10}(\.0)?")  # as a spreadsheet or pandas may write it
_TIME_KEYS = ("created_at", "updated_at", "lead_time")
_BOOKKEEPING_KEYS = ("id", "annotator", "annotation_id", "agreement", "ground_truth", *_TIME_KEYS)
_REFUSALS = ("reject", "ignore")  # of Prodigy's answers
_WHOLE_TEXT_VIEWS = ("classification", "choice", "text", "text_input")  # of its interfaces
_NOT_SPANS = "Relations, classes and other annotations that are not spans, left out"


@dataclass(slots=True)
class Export:
    """One record, whichever tool wrote it."""

    texts: dict[str, str]  # the fields that may be its text, the likeliest first
    spans: list[Span] | None  # None where there is no such annotation, which is not having none
    id: Hashable  # the tool's own for the text, or None
    number: int = 0  # its place in the file
    tokens: list[Any] | None = None  # strings, or objects with offsets
    lists: dict[str, list[Any]] = field(default_factory=dict)  # that may have a label for each
    imported: list[str] = field(default_factory=list)  # keys of spans that are not the annotator's
    spans_are_tags: bool = False
    spans_are_all: bool = True  # whether the words outside them are known to be outside any entity
    is_single: bool = False
    has_spaces: bool = True
    was_seen: bool = False  # whether the tool vouches that an annotator saw it
    is_pass: bool = False  # whether it adds to the other records of its text, as Prodigy's do
    is_ground_truth: bool = False

    @property
    def text(self) -> str | None:
        return next(iter(self.texts.values()), None)


def records_in(value: Any) -> list[Any] | None:
    """The records of a JSON value that is a whole file's: an array, or ner-annotator's object."""
    if isinstance(value, dict) and "classes" in value and "text" not in value:
        value = value.get("annotations")
    is_pair = isinstance(value, list) and value and isinstance(value[0], str)
    return value if isinstance(value, list) and not is_pair else None


def parse(record: Any, note: Note) -> list[Export]:
    """Each annotation in a record. An example that must not be learnt from has none.

    A record of another shape raises a ValueError, TypeError, KeyError or AttributeError.
    """
    if isinstance(record, list) and len(record) == 2:  # spaCy's ("text", {"entities": [...]})
        record = {"text": record[0], **record[1]} if record[1] else None
    if record is None:
        return []
    if not isinstance(record, dict):
        raise TypeError(f"expected an object but found {record!r:.60}")
    if "result" in record and "task" in record:  # as Label Studio saves to cloud storage
        record = {**record["task"], "annotations": [record]}
    if isinstance(record.get("data"), dict) and "text" not in record:
        return list(_from_label_studio(record, note))
    if record.get("annotation_id", 0) in ("", None) or _is_set(record, "was_cancelled"):
        return []
    lists = {key: value for key, value in record.items() if isinstance(value, list)}
    if record.keys() >= {"annotation_id", "annotator"} or _keys_holding(lists, _is_labelled_region):
        return [_from_json_min(record, lists, note)]
    if "Comments" in record and not lists.keys().isdisjoint(("label", "entities")):
        return [_from_doccano(record, lists, note)]
    view = str(_first(record, ("view_id", "_view_id")))  # Prodigy's interface, before any review
    if (
        record.get("answer") in _REFUSALS
        or (view in _WHOLE_TEXT_VIEWS and not record.get("spans"))
        or ("content" in record and record.get("annotation", 0) is None)  # DataTurks
    ):
        return []
    return [_from_any_tool(record, lists, view, note)]


def imported_note(key: str) -> str:
    return f"Spans under {key!r:.40}, which are not the annotated entities, left out"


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


def _from_label_studio(task: Record, note: Note) -> Iterator[Export]:
    """A task of Label Studio's JSON has an annotation by each annotator."""
    # A text may lie deeper in the data, as "$article.body" does.
    inner = [value for value in task["data"].values() if isinstance(value, dict)]
    texts = _find_texts(dict(ChainMap(task["data"], *inner)))
    task_id = _id_of(task) or object()  # which makes its annotations those of one text
    for annotation in task.get("annotations") or task.get("completions") or []:
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            continue
        regions = []
        for part in annotation["result"]:
            value = part.get("value")
            if _is_region(value) or _is_span(value):
                # Its key names the text that it is on, which often has its field's name.
                regions.append((f"${part.get('to_name')}", value))
            if not _is_span(value):
                note(_NOT_SPANS)
        is_truth = _is_set(annotation, "ground_truth")
        yield Export(texts, _read_spans(regions), task_id, was_seen=True, is_ground_truth=is_truth)


def _from_json_min(record: Record, lists: dict[str, list], note: Note) -> Export:
    """Label Studio's JSON-MIN has the imported data, then the id, then a key for each control.

    A control that has the name of an imported key takes its place. The CSV has them all sorted.
    """
    keys = list(record)
    own = []
    if "id" in keys and "annotation_id" in keys[keys.index("id") :]:
        own = [key for key in keys[keys.index("id") :] if key not in _BOOKKEEPING_KEYS]
    controls = [key for key in _keys_holding(lists, _is_region) if key in own]
    controls = controls or _keys_holding(lists, _is_labelled_region)
    export = _with_spans(record, lists, controls, note)
    export.was_seen = "annotation_id" in record
    export.is_ground_truth = _is_set(record, "ground_truth")
    # Where the imported data has an id of its own, the text and other data may follow that.
    if next(iter(export.texts), None) not in own:
        _note_left_out(record, set(own) - {*controls, *export.imported}, note)
    return export


def _from_doccano(record: Record, lists: dict[str, list], note: Note) -> Export:
    """doccano's own key comes after any that were imported, and counts even if it is empty."""
    own = [key for key in lists if key in ("label", "entities")][-1]
    _check_spans(lists[own])
    _note_left_out(record, ["relations", "cats"], note)
    return _with_spans(record, lists, [own], note)


def _from_any_tool(record: Record, lists: dict[str, list], view: str, note: Note) -> Export:
    """A record of Prodigy, spaCy, Hugging Face, DataTurks, CLUENER or anything like them."""
    if "paragraphs" in lists and "text" not in record:
        raise ValueError("this is spaCy 2's JSON. Make a DocBin of it with `spacy convert`")
    if isinstance(types := record.get("label"), dict):  # CLUENER: {type: {name: [[first, last]]}}
        lists["label"] = [
            {"start": first, "end": last + 1, "label": label, "text": name}
            for label, names in types.items()
            for name, places in names.items()
            for first, last in places
        ]
    if isinstance(groups := record.get("spans"), dict) and "tokens" in record:  # spaCy's doc.spans
        lists |= {f"spans {name}": group for name, group in groups.items()}
    token_key = next((key for key in lists if role_named(key) in ("word", "sentence")), None)
    tokens = lists.pop(token_key) if token_key else None
    lists.pop("noun_chunks", None)  # which `tag` writes, and which are no entities
    holders = _keys_holding(lists, _is_span)
    usual = [key for key in _SPAN_KEYS if key in lists]
    chosen = [key for key in usual if key in holders][:1] or holders
    for key in usual:
        if not holders and lists[key] and isinstance(lists[key][0], dict | list):
            _check_spans(lists[key])
    export = _with_spans(record, lists, chosen, note)
    export.tokens = tokens
    export.was_seen = "answer" in record or "annotation_id" in record
    if not (chosen or export.was_seen or [] in map(lists.get, usual)):
        export.spans = None
    if export.spans is None or (tokens and isinstance(tokens[0], str)):
        export.lists = lists  # beside spans and no words, they cannot have a label for each word
    classes = {"label", "labels", "tags"}.difference(holders, export.lists)
    _note_left_out(record, ["relations", "cats", "accept", *classes], note)
    export.spans_are_tags = view.startswith("pos")
    export.spans_are_all = view != "ner"  # which asks yes or no about one span
    export.is_single = len(lists.get("sents", ())) == 1
    export.has_spaces = not record.get("has_unknown_spaces")
    export.is_pass = "_input_hash" in record
    return export


def _with_spans(record: Record, lists: dict[str, list], chosen: list[str], note: Note) -> Export:
    """A record with the spans under the `chosen` keys. Any other spans are counted."""
    others = [key for key in _keys_holding(lists, _is_span) if key not in chosen]
    for key in others:
        for _ in filter(_is_span, lists[key]):
            note(imported_note(key))
    spans = _read_spans([(key, item) for key in chosen for item in lists[key]])
    return Export(_find_texts(record), spans, _id_of(record), imported=others if chosen else [])


def _id_of(record: Record) -> str | None:
    found = _first(record, ("_input_hash", "id"))
    return None if found in (None, "") else str(found)


def _note_left_out(record: Record, keys: Iterable[str], note: Note) -> None:
    """Count the relations, or the classes of the whole text, that are under these keys."""
    for value in filter(None, map(record.get, keys)):
        for _ in value if isinstance(value, list) else [value]:
            note(_NOT_SPANS)


def _check_spans(items: list[Any]) -> None:
    if items and not any(map(_is_span, items)):
        raise ValueError(f"a span has a start, an end and a label, unlike {items[0]!r:.60}")


def _find_texts(record: Record) -> dict[str, str]:
    """Label Studio's users name the text themselves. Without a usual name, it has most words."""
    strings = [k for k, v in record.items() if isinstance(v, str) and k not in _BOOKKEEPING_KEYS]
    strings.sort(key=lambda key: (-record[key].count(" "), "://" in record[key]))
    usual = [key for name in _TEXT_KEYS for key in strings if key.lower() == name]
    return {key: record[key] for key in usual + strings}


def _keys_holding(lists: dict[str, list], is_wanted: Callable[[Any], bool]) -> list[str]:
    """A list of labels, which may be long, is told by its first item."""
    return [
        key
        for key, items in lists.items()
        if items and not isinstance(items[0], (str, int)) and any(map(is_wanted, items))
    ]


def _is_region(item: Any) -> bool:
    """Whether this is a stretch of text as Label Studio records one, with or without labels."""
    return isinstance(item, dict) and "start" in item and item.keys().isdisjoint(_ONE_LABEL_KEYS)


def _is_labelled_region(item: Any) -> bool:
    return _is_region(item) and _is_span(item)


def _is_span(item: Any) -> bool:
    if isinstance(item, list):
        return len(item) >= 3 and bool(_OFFSET.fullmatch(str(item[0]))) and isinstance(item[2], str)
    if not isinstance(item, dict):
        return False
    has_place = "points" in item or _first(item, _START_KEYS) is not None
    return has_place and _first(item, _LABEL_KEYS) is not None


def _read_spans(items: list[tuple[str, Any]]) -> list[Span]:
    """The spans of these items, each of which comes with its key."""
    # A taxonomy often refines a span that has a label too. The first of the two is kept.
    items.sort(key=lambda pair: isinstance(pair[1], dict) and "taxonomy" in pair[1])
    return [span for key, item in items for span in _read_span(key, item)]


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


def _is_set(record: Record, key: str) -> bool:
    return record.get(key) in (True, "True")  # as a CSV spells it


def _first(record: Record, keys: Iterable[str]) -> Any:
    for key in keys:
        if key in record:
            return record[key]
    return None
