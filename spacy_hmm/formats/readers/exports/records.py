"""The records of an export, from JSON or from a table, made into sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, compress, islice
from typing import Any, NamedTuple

from ...entities import look_like_entities
from ...languages import Tokenizer, default_tokenizer
from ...lines import CorpusError
from ...sentence import WORD_LAYERS, Sentence
from ...writers.rows import locate
from ..roles import LAYER_OF_ROLE, are_features, role_named, settle_pos
from ..textfile import TextFile
from . import keys, offsets
from .keys import Export, as_string
from .offsets import Bounds, Span

_UNANNOTATED = "Examples that were rejected, skipped or not annotated, left out"
_SAMPLE_RECORDS = 200
_FEWEST_SPANS_TO_JUDGE = 20


class HeldRecord(NamedTuple):
    """A record that `merging.finish_records` must compare with the rest of the corpus."""

    reader: "RecordReader"
    export: Export

    def note(self, what: str) -> None:
        self.reader.file.note(what, self.export.number, self.reader.unit)


class RecordReader:
    """Reads one file's records. Their numbers count lines, or whichever `unit` is named."""

    def __init__(self, file: TextFile, unit: str = "line") -> None:
        self.file, self.unit = file, unit
        self._number = 0  # of the record in hand
        self._n_spans = self._n_misfits = 0  # misfits start or end among the letters of a word
        self._layers: dict[str, str] = {}  # that each list of labels fills, by its key

    def read(self, records: Iterable[tuple[int, Any]]) -> Iterator[Sentence | HeldRecord]:
        """Records with tokens are streamed, apart from Prodigy's. The others are held."""
        parsed = self._parse(records)
        sample = list(islice(parsed, _SAMPLE_RECORDS))
        self._layers = self._find_layers(sample)
        if any(e.spans is not None and (e.tokens is None or e.is_pass) for e in sample):
            exports = self._place_spans(self._annotated(chain(sample, parsed)), n_to_judge=None)
            return (HeldRecord(self, export) for export in exports)
        exports = self._place_spans(chain(sample, parsed), _SAMPLE_RECORDS)
        return self.sentences(exports, default_tokenizer("xx"))

    def sentences(self, exports: Iterable[Export], tokenizer: Tokenizer) -> Iterator[Sentence]:
        """A sentence for each of the file's records that has words."""
        with self._naming_the_record():
            for export in exports:
                self._number = export.number
                if (sentence := self._sentence(export, tokenizer)).words:
                    yield sentence
        if 2 * self._n_misfits > self._n_spans >= _FEWEST_SPANS_TO_JUDGE:
            raise CorpusError(
                f"{self.file.name}: {self._n_misfits:,} of its {self._n_spans:,} spans start or "
                "end inside a word. Either its text needs the tokenizer of another language, or "
                "its offsets do not run from the first character, counted from 0, to just past "
                "the last."
            )

    @contextmanager
    def _naming_the_record(self) -> Iterator[None]:
        """JSON can hold anything anywhere, so any error is the fault of the record in hand."""
        try:
            yield
        except CorpusError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            cause = f"the key {error} is missing" if isinstance(error, KeyError) else str(error)
            place = f"{self.file.name}, {self.unit} {self._number}"
            raise CorpusError(f"{place}: {cause.removesuffix('.')}.") from None

    def _note(self, what: str) -> None:
        self.file.note(what, self._number, self.unit)

    def _parse(self, records: Iterable[tuple[int, Any]]) -> Iterator[Export]:
        with self._naming_the_record():
            for number, record in records:
                self._number = number
                if not (exports := keys.parse(record, self._note)):
                    self._note(_UNANNOTATED)
                for export in exports:
                    export.number = number
                    yield export

    def _annotated(self, exports: Iterable[Export]) -> Iterator[Export]:
        """Without the bare texts. Whether anyone found no entities in those is unknown."""
        for export in exports:
            if export.spans is None and export.tokens is None and export.texts and not export.lists:
                self.file.note(_UNANNOTATED, export.number, self.unit)
            else:
                yield export

    def _place_spans(self, exports: Iterator[Export], n_to_judge: int | None) -> Iterator[Export]:
        """Each record with just the annotator's spans, the text they are on, and Python's offsets.

        Each of those is decided once for the file, by so many of its records or else by all.
        """
        sample = list(islice(exports, n_to_judge))
        imported = {key for export in sample for key in export.imported}
        hits = Counter(
            (span.key, field)
            for export in sample
            for span in export.spans or ()
            for field, text in export.texts.items()
            if span.key not in imported and _is_on(span, field, text)
        )
        placed = (each for export in sample for each in _by_text(export, hits))
        is_utf16 = offsets.count_in_utf16(
            (text, export.spans or []) for export in placed for text in export.texts.values()
        )
        for export in (each for whole in chain(sample, exports) for each in _by_text(whole, hits)):
            if export.spans and export.texts:
                self._number = export.number
                with self._naming_the_record():
                    text, spans = export.text or "", self._without_imported(export.spans, imported)
                    spans = offsets.from_utf16(text, spans) if is_utf16 else spans
                    export.spans = [offsets.locate(text, span, self._note) for span in spans]
            yield export

    def _without_imported(self, spans: list[Span], imported: set[str]) -> list[Span]:
        """Imported spans may be all that a record has, if its annotator found none."""
        for span in spans:
            if span.key in imported:
                self._note(keys.imported_note(span.key))
        return [span for span in spans if span.key not in imported]

    def _find_layers(self, sample: Sequence[Export]) -> dict[str, str]:
        """By the name of each key, and by what it holds if its name is as vague as "labels"."""
        values: dict[str, list[Any]] = {}
        for export in sample:
            for key, items in export.lists.items():
                values.setdefault(key, []).extend(i for i in items if isinstance(i, str | int))
        roles = {key: role_named(key) for key in values if values[key] and "chunk" not in key}
        labels = self._with_names({key: values[key] for key in roles}, roles)
        for key, role in roles.items():
            is_vague = role == "_" or (role == "tag" and "tag" not in self.file.roles)
            if key not in labels or (role == "morph" and not are_features(labels[key])):
                roles[key] = "_"
            elif is_vague and "ent" not in roles.values():
                roles[key] = "ent" if look_like_entities(labels[key]) else role
        settled = settle_pos(list(roles.values()), [labels.get(key, []) for key in roles])
        layers = {LAYER_OF_ROLE.get(role): key for key, role in zip(roles, settled, strict=True)}
        for key in labels.keys() - {layers.get("ent"), layers.get("tag")}:
            if look_like_entities(labels[key]) and set(labels[key]) != {"O"}:
                self.file.note(f"Files with further entities under {key!r:.40}, not read")
        return {key: layer for layer, key in layers.items() if layer}

    def _with_names(self, values: dict[str, list], roles: dict[str, str]) -> dict[str, list[str]]:
        """One list of numbers takes the names of `labels`. Any other is left out."""
        names = self.file.labels.names
        numbered = [key for key in values if isinstance(values[key][0], int)]
        named = {key: list(map(str, values[key])) for key in values if key not in numbered}
        numbered = [key for key in numbered if roles[key] in ("ent", "tag", "pos", "upos")]
        is_for_entities = not names or "O" in names or look_like_entities(names)
        order = ["ent", "tag", "pos", "upos"] if is_for_entities else ["pos", "upos", "tag", "ent"]
        numbered.sort(key=lambda key: order.index(roles[key]))
        # With no names, reading the first raises the error that asks for them.
        if numbered and (names or not any(roles[key] in order for key in named)):
            # These stand in for its values, by which `_find_layers` tells what it holds.
            named[numbered.pop(0)] = ["O"] if is_for_entities else list(names)
        for key in numbered:
            self.file.note(f"Files whose {key!r:.40} are numbers with no names, so not read")
        return named

    def _sentence(self, export: Export, tokenizer: Tokenizer) -> Sentence:
        lists = {key: export.lists[key] for key in self._layers if export.lists.get(key)}
        sentence = Sentence([], {}, self.file.name, [], unit=self.unit, is_single=export.is_single)
        layers = {}
        as_string(export.text or "")
        if export.tokens and isinstance(export.tokens[0], dict):
            bounds = _bounds_of_tokens(export.tokens, text := as_string(export.text))
            words = [text[start:end] for start, end in bounds]
            layers = {n: [token.get(n, "") for token in export.tokens] for n in WORD_LAYERS}
        else:
            words, bounds = _words(export, lists, tokenizer)
            sentence.has_gold_words = export.tokens is not None or bool(lists)
            sentence.is_single = export.is_single or sentence.has_gold_words
        for key, labels in lists.items():
            if len(labels) != len(words):
                raise ValueError(f"it has {len(words)} words but {len(labels)} under {key!r:.40}")
            layers[self._layers[key]] = labels
        is_word = list(map(bool, map(str.strip, words)))
        sentence.words = list(compress(words, is_word))
        sentence.lines = [self._number] * len(sentence.words)
        for name, labels in layers.items():
            self._set_layer(sentence, name, list(compress(labels, is_word)))
        if export.spans is not None and "ent" not in layers and (export.spans or not lists):
            if export.text is None and sentence.words:
                raise ValueError("it has spans of characters but no text")
            if not bounds:
                starts, ends, _ = locate(words, export.text or "")
                bounds = list(zip(starts, ends, strict=True))
            self._set_spans(sentence, export, list(compress(bounds, is_word)))
        if export.text and export.has_spaces:
            sentence.set_text(export.text)
        return sentence

    def _set_layer(self, sentence: Sentence, name: str, labels: list[Any]) -> None:
        reader = self.file.labels
        if set(map(type, labels)) != {str}:
            labels = [reader.name(x) if isinstance(x, int) else as_string(x or "") for x in labels]
        if as_string("".join(labels)):
            reader.set_layer(sentence, name, labels)

    def _set_spans(self, sentence: Sentence, export: Export, bounds: Bounds) -> None:
        reader, text = self.file.labels, export.text or ""
        spans = [
            span._replace(label=reader.name(int(span.label))) if span.label.isdecimal() else span
            for span in offsets.without_overlaps(export.spans or [], len(text), self._note)
        ]
        edges = {edge for word in bounds for edge in word}
        self._n_spans += len(spans)
        self._n_misfits += sum(
            any(edge not in edges and offsets.splits_run(text, edge) for edge in span[:2])
            for span in spans
        )
        # A word that has a tag or a lemma of its own cannot be cut.
        if not sentence.layers and (cuts := offsets.find_cuts(text, bounds, spans)):
            self._note("Texts with a word that was cut where a span starts or ends")
            bounds = offsets.cut_words(text, bounds, cuts)
            sentence.words = [text[start:end].strip() for start, end in bounds]
            sentence.lines = [self._number] * len(bounds)
        labels = offsets.label_words(bounds, spans, "O" if export.spans_are_all else "", self._note)
        roles = set(self.file.roles)
        if "ent" not in roles and (export.spans_are_tags or roles & {"tag", "pos"}):
            reader.set_layer(sentence, "tag", [label[2:] for label in labels])
        else:
            reader.set_layer(sentence, "ent", labels)


def _is_on(span: Span, field: str, text: str) -> bool:
    """Whether a span quotes this field's text rightly, or else names the field."""
    return text.startswith(span.quoted, span.start) if span.quoted else span.key == f"${field}"


def _by_text(export: Export, hits: Counter[tuple[str, str]]) -> Iterator[Export]:
    """The record once for each field that is annotated. Nearly always there is one.

    `hits` counts, for a key that holds spans and a field, the spans that are on that field.
    """
    if len(export.texts) < 2:
        yield export
        return
    fields = {key: max(export.texts, key=lambda field: hits[key, field]) for key, _ in hits}
    annotated = list(dict.fromkeys(fields.values())) or [next(iter(export.texts))]
    for field in annotated:
        spans = export.spans and [
            s for s in export.spans if fields.get(s.key, annotated[0]) == field
        ]
        yield replace(export, texts={field: export.texts[field]}, spans=spans)


def _words(
    export: Export, lists: dict[str, list], tokenizer: Tokenizer
) -> tuple[list[str], Bounds]:
    """The record's words, with their bounds if those are at hand."""
    if export.tokens is not None:
        as_string("".join(export.tokens))
        return list(map(str.strip, export.tokens)), []
    text = export.text
    if text is None or (export.spans is None and not lists):
        raise ValueError("expected a text with spans, or tokens, under a key such as 'tokens'")
    if lists:
        words = text.split()
        is_by_character = len(next(iter(lists.values()))) == len(text) != len(words)
        return list(text) if is_by_character else words, []
    doc = tokenizer(text)
    return [token.text for token in doc], [(token.idx, token.idx + len(token)) for token in doc]


def _bounds_of_tokens(tokens: list[dict[str, Any]], text: str) -> Bounds:
    bounds, previous_end = list(map(keys.bounds_of, tokens)), 0
    for token, (start, end) in zip(tokens, bounds, strict=True):
        if not previous_end <= start < end <= len(text):
            raise ValueError("tokens must lie within the text, in order")
        if token.get("text", word := text[start:end]) != word:
            raise ValueError(f"the text has {word!r:.60} where a token has {token['text']!r:.60}")
        previous_end = end
    return bounds
