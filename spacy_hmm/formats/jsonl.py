"""One JSON object per line, laid out as by spaCy's `Doc.to_json`."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from . import entities
from .lines import Line, error_at
from .sentence import WORD_LAYERS, Sentence


def recognise(sample: Sequence[str]) -> bool:
    return any(re.match(r'[\s\[]*\{\s*"\w+"\s*:', line) for line in sample[:3])


def read(lines: Iterable[Line], name: str) -> Iterator[Sentence]:
    for number, line in lines:
        if not line.strip():
            continue
        try:
            sentence = _sentence(json.loads(line), name, number)
        except json.JSONDecodeError as error:
            raise error_at(name, number, f"not JSON: {error.msg}, column {error.colno}.") from None
        except KeyError as error:
            raise error_at(name, number, f"the key {error} is missing.") from None
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise error_at(name, number, f"not laid out as by Doc.to_json: {error}.") from None
        if sentence.words:
            yield sentence


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected a string but found {value!r:.60}")
    value.encode()  # JSON can spell a lone surrogate, which spaCy cannot store
    return value


def _sentence(record: dict[str, Any], name: str, number: int) -> Sentence:
    text = _string(record["text"])
    end = 0
    for token in record["tokens"]:
        if not end <= token["start"] < token["end"] <= len(text):
            raise ValueError("tokens must lie within the text, in order")
        end = token["end"]
        if token.get("text", word := text[token["start"] : end]) != word:
            raise ValueError(f"the text has {word!r:.60} where a token has {token['text']!r:.60}")
    tokens = [token for token in record["tokens"] if text[token["start"] : token["end"]].strip()]
    words = [text[token["start"] : token["end"]] for token in tokens]
    sentence = Sentence(words, {}, name, [number] * len(words))
    sentence.is_single = len(record.get("sents", ())) == 1
    if not record.get("has_unknown_spaces"):
        sentence.set_text(text)
    for layer in WORD_LAYERS:
        values = [_string(token.get(layer, "")) for token in tokens]
        if any(values):
            sentence.layers[layer] = values
    if "ents" in record:
        sentence.layers["ent"] = _entity_labels(record["ents"], tokens)
    return sentence


def _entity_labels(ents: list[dict[str, Any]], tokens: list[dict[str, Any]]) -> list[str]:
    labels = ["O"] * len(tokens)
    starts = {token["start"]: i for i, token in enumerate(tokens)}
    ends = {token["end"]: i + 1 for i, token in enumerate(tokens)}
    for ent in ents:
        start, end = starts.get(ent["start"], len(tokens)), ends.get(ent["end"], 0)
        if set(labels[start:end]) != {"O"} or not _string(ent["label"]):
            raise ValueError("an entity must have a label, cover whole tokens and overlap no other")
        labels[start:end] = [f"B-{ent['label']}"] + [f"I-{ent['label']}"] * (end - start - 1)
    return labels


def write(sentence: Sentence) -> str:
    words = sentence.words
    text = sentence.text
    if text is None or sentence.multiwords:
        spaces = sentence.spaces or [True] * len(words)
        text = "".join(word + " " * space for word, space in zip(words, spaces, strict=True))
        text = text.removesuffix(" " * spaces[-1]) if words else text
    layers = [(name, sentence.layers[name]) for name in WORD_LAYERS if name in sentence.layers]
    tokens: list[dict[str, Any]] = []
    end = 0
    for i, word in enumerate(words):
        start = text.index(word, end)
        end = start + len(word)
        tokens.append({"id": i, "start": start, "end": end, "text": word})
        tokens[-1].update((name, values[i]) for name, values in layers)
    record: dict[str, Any] = {"text": text, "tokens": tokens}
    if "ent" in sentence.layers:
        record["ents"] = [
            {"start": tokens[first]["start"], "end": tokens[after - 1]["end"], "label": label}
            for first, after, label in entities.spans(sentence.layers["ent"])
        ]
    if sentence.is_single and words:
        record["sents"] = [{"start": tokens[0]["start"], "end": end}]
    if sentence.spaces is None and words:
        record["has_unknown_spaces"] = True
    return json.dumps(record, ensure_ascii=False) + "\n"
