"""`token._.tag_confidence` and `span._.ent_confidence`, which hold only while the label does.

Each value lies in `doc.user_data` where spaCy keeps any extension's, so it survives DocBin and
`n_process`. Beside it lies the label that it was given for.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

from spacy.tokens import Doc, Span, Token

TAG_CONFIDENCE, ENT_CONFIDENCE = "tag_confidence", "ent_confidence"
_LABEL = "_label"

Place = tuple[int, int | None]  # a token's first character and None, or a span's two ends


def record(doc: Doc, name: str, found: Iterable[tuple[Place, int, float]]) -> None:
    """Store the confidence at each (place, ID of the label there, probability)."""
    data: Any = doc.user_data
    label_name = name + _LABEL
    for (start, end), label, probability in found:
        data["._.", name, start, end], data["._.", label_name, start, end] = probability, label


def forget(doc: Doc, name: str) -> None:
    """Remove every confidence of this name that a component has stored."""
    data: Any = doc.user_data
    for key in [
        key for key in data if isinstance(key, tuple) and key[:2] == ("._.", name + _LABEL)
    ]:
        del data[key]
        data.pop(("._.", name, *key[2:]), None)


def current(doc: Doc) -> list[str]:
    """Remove the confidences whose label has changed, and return the names of any that are left."""
    names = []
    for name, items in ((TAG_CONFIDENCE, doc), (ENT_CONFIDENCE, doc.ents)) if doc.user_data else ():
        held = [
            (*_describe(item), value) for item in items if (value := _get(name, item)) is not None
        ]
        forget(doc, name)
        record(doc, name, held)
        names += [name] * bool(held)
    return names


def _describe(item: Token | Span) -> tuple[Place, int]:
    if isinstance(item, Token):
        return (item.idx, None), item.tag
    # A slice such as `doc[2:4]` has no label of its own, so it goes by the entity that lies there.
    return (item.start_char, item.end_char), item.label or (item[0].ent_type if len(item) else 0)


def _get(name: str, item: Token | Span) -> float | None:
    place, label = _describe(item)
    data: Any = item.doc.user_data
    holds = data.get(("._.", name + _LABEL, *place), label) == label
    return data.get(("._.", name, *place)) if holds else None


def _set(name: str, item: Token | Span, value: float) -> None:
    record(item.doc, name, [(*_describe(item), value)])


# spaCy imports this module whenever it makes a Language, so a user's own extension must be spared.
for _kind, _name in ((Token, TAG_CONFIDENCE), (Span, ENT_CONFIDENCE)):
    if not _kind.has_extension(_name):
        _kind.set_extension(_name, getter=partial(_get, _name), setter=partial(_set, _name))
