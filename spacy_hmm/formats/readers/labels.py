"""Tags and entity labels as files spell them, made into the layers of a sentence."""

import csv
import re
from collections.abc import Sequence
from functools import lru_cache

from ...core.options import option
from ...core.spelling import compose, without_invisible
from .. import chunks, entities
from ..lines import quote
from ..sentence import Sentence, read_blanks

UNTYPED = "ENT"  # the type of entities that are labelled B and I alone

_NUMBER = re.compile(r"-?[0-9]{1,9}")
_MISSPELT_PREFIX = re.compile(r"[BI][-_ :].*|.+[-_][BI]")
_NO_TAG = ("_", "-X-")


def parse_names(labels: str | Sequence[str] | None) -> list[str]:
    """The names in a `labels` option: a list, or a row of CSV such as `O,B-PER,I-PER`."""
    if isinstance(labels, str):
        labels = next(csv.reader([labels.replace("\n", " ").strip()], skipinitialspace=True), [])
    return [_clean(name) for name in labels or ()]


@lru_cache(maxsize=4096)
def _clean(label: str) -> str:
    """Labels that look alike are one label, whatever their stray spaces and Unicode form."""
    # Full-width letters are folded, but not punctuation: some corpora tag each mark as itself.
    label = compose(label, "NFKC" if any(map(str.isalpha, label)) else "NFC")
    cleaned = " ".join(without_invisible(label).split())
    if cleaned[1:3] == "- " and cleaned[0] in "BI":
        return cleaned[:2] + cleaned[3:]
    return "" if cleaned in _NO_TAG else cleaned


def _noun_chunks(labels: list[str]) -> list[str]:
    """Chunks of other types are outside. What is no IOB label is missing, as "chunk" is vague."""
    iob2 = entities.to_iob2([label if entities.is_label(label) else "" for label in labels])
    return [label if not label or label[2:] == chunks.LABEL else "O" for label in iob2]


class LabelReader:
    """Sets the layers of one file's sentences. `names` stand for numbered labels."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        self.names = names
        self._first_label: str | None = None  # shows whether this file's labels have prefixes

    def set_layer(self, sentence: Sentence, name: str, values: Sequence[str]) -> None:
        """Entity labels are in any scheme of prefixes, or are bare types if all the file's are."""
        if name not in ("tag", "pos", "ent", "chunk"):
            sentence.layers[name] = read_blanks(values)
            return
        labels = list(map(_clean, values))
        if name == "chunk":
            sentence.layers[name] = _noun_chunks(labels)
            return
        if self.names and name != "pos":
            labels = [self._named(sentence, i, label) for i, label in enumerate(labels)]
        if name == "ent" and labels.count("O") < len(labels):
            for i, label in enumerate(labels):
                if label not in ("O", "o", *entities.MISSING):
                    labels[i] = self._with_prefix(sentence, i, label)
            labels = entities.to_iob2(labels)
        sentence.layers[name] = labels

    def name(self, number: int) -> str:
        """The name of a numbered label, or a ValueError. A negative number is a missing label."""
        if not self.names:
            raise ValueError(
                "the labels are numbers. Give their names in order, from 0, as in "
                f"{option('labels', 'O,B-PER,I-PER')}."
            )
        if number >= len(self.names):
            raise ValueError(
                f"the label {number} has no name: {option('labels')} names those from 0 to "
                f"{len(self.names) - 1}."
            )
        return self.names[number] if number >= 0 else ""

    def _named(self, sentence: Sentence, i: int, label: str) -> str:
        try:
            return self.name(int(label)) if _NUMBER.fullmatch(label) else label
        except ValueError as error:
            raise sentence.error(i, str(error)) from None

    def _with_prefix(self, sentence: Sentence, i: int, label: str) -> str:
        if label in ("B", "I", "L", "U", "E", "S", "M"):
            label = f"{label}-{UNTYPED}"
        has_prefix = entities.is_label(label)
        if not (has_prefix or self._first_label):
            self._named(sentence, i, label)  # if it is a number, this asks for the names
        if not has_prefix and (_MISSPELT_PREFIX.fullmatch(label) or _NUMBER.fullmatch(label)):
            raise sentence.error(
                i, f"{quote(label)} is not an entity label such as O, B-LOC or I-LOC."
            )
        first = self._first_label = self._first_label or label
        if has_prefix != entities.is_label(first):
            raise sentence.error(
                i,
                f"{quote(label)} is not an entity label like the file's first, {quote(first)}. "
                "Either all have a prefix such as B- and I-, or none has.",
            )
        return label if has_prefix else f"I-{label}"
