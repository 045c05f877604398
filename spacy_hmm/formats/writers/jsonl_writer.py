"""Write a text as one line of JSON, laid out as by spaCy's `Doc.to_json`."""

import json
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from json.encoder import encode_basestring
from typing import Any

from .. import entities
from ..json_fields import with_fields
from ..sentence import WORD_LAYERS, Sentence, Word
from .rows import json_rows, locate


def write_jsonl(sentence: Sentence, record: str | None = None) -> str:
    """A line of JSON. With `record`, a JSON object, the annotations are added to its fields."""
    return with_fields(record or "{}", _fields(sentence)) + "\n"


def _fields(sentence: Sentence) -> dict[str, str]:
    """Each key, with its value as JSON."""
    words, layers, text = sentence.words, sentence.layers, sentence.spelt_text()
    starts, ends, _ = locate(words, text)
    columns: dict[str, Any] = {"start": starts, "end": ends, "text": words}
    columns |= {name: layers[name] for name in WORD_LAYERS if name in layers}
    if sentence.heads is not None:
        columns |= {"dep": sentence.layer("dep"), "head": sentence.heads}
    if sentence.contractions:
        names = "text", *(name for name in WORD_LAYERS if name in layers)
        columns["words"] = [None] * len(words)
        for i, parts in sentence.contractions.items():
            columns["words"][i] = _words(parts, names)
    fields = {"text": encode_basestring(text), "tokens": json_rows(columns, len(words))}
    for layer, key in (("ent", "ents"), ("chunk", "noun_chunks")):
        if layer in layers:
            fields[key] = _array(
                f'{{"start": {starts[i]}, "end": {ends[j - 1]}, "label": {encode_basestring(of)}}}'
                for i, j, of in entities.spans(layers[layer])
            )
    if words and (sentence.is_single or sentence.sentence_starts):
        bounds = pairwise([*(sentence.sentence_starts or [0]), len(words)])
        fields["sents"] = _array(
            f'{{"start": {starts[i]}, "end": {ends[j - 1]}}}' for i, j in bounds
        )
    if sentence.spaces is None and words:
        fields["has_unknown_spaces"] = "true"
    return fields


@lru_cache(1024)
def _words(words: tuple[Word, ...], names: tuple[str, ...]) -> bytes:
    objects = [{name: getattr(word, name) for name in names} for word in words]
    return json.dumps(objects, ensure_ascii=False).encode()


def _array(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"
