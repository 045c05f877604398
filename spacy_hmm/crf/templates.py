"""Feature templates, such as "suffix3[-1] + lower[0]", and the attributes that they yield."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .keys import SPELLINGS, Index, conjoin, hash_names, hash_spellings, spell
from .ragged import Ragged

ANNOTATIONS = ("tag", "pos", "hmm")
AFFIXES = ("prefix", "suffix")
ATOM = re.compile(r"([a-z_]+)([1-9][0-9]?)?\[([+-]?[0-9]{1,3})\]")
BIAS = "bias"
MAX_TEMPLATES, MAX_ATOMS = 256, 8


class Strings(NamedTuple):
    """A string for each token: `distinct[ids[token]]`."""

    distinct: list[str]
    ids: np.ndarray


class Field(NamedTuple):
    source: str  # "word", or one of ANNOTATIONS
    spelling: int
    length: int


class Templates:
    def __init__(self, templates: Sequence[str]) -> None:
        if not isinstance(templates, list | tuple) or len(templates) > MAX_TEMPLATES:
            raise ValueError(
                f"templates must be a list of up to {MAX_TEMPLATES} strings, such as "
                f'["lower[0]", "suffix3[-1] + lower[0]"]; got {templates!r}.'
            )
        self._parsed = {BIAS: [], **dict(map(_parse, templates))}
        self.names = list(self._parsed)
        self._fields = sorted({field for atoms in self._parsed.values() for field, _ in atoms})
        self._spellings = {
            source: np.array([f[1:] for f in self._fields if f.source == source], np.int32).reshape(
                -1, 2
            )
            for source in sorted(("word", *ANNOTATIONS))
        }
        self.sources = {field.source for field in self._fields}
        self._keys = hash_names(self.names)
        atoms = [
            (number, self._fields.index(field), offset)
            for number, atoms in enumerate(self._parsed.values())
            for field, offset in atoms
        ]
        self._atoms = np.array(atoms, np.int32).reshape(-1, 3)

    def hash(self, source: str, strings: list[str]) -> np.ndarray:
        """A row for each string, of all that the templates ask of it as a word or an annotation."""
        return hash_spellings(_composed(strings), self._spellings[source])

    def find(
        self,
        fields: Mapping[str, np.ndarray],
        offsets: np.ndarray,
        wanted: np.ndarray,
        index: Index,
    ) -> Ragged:
        """The attributes of the `wanted` tokens, as `index` numbers them, given every `hash`."""
        keys = self._conjoin(fields, offsets, np.flatnonzero(wanted))
        return Ragged.of(wanted * len(self.names), index.find(keys.ravel()))

    def collect(
        self, text: Mapping[str, Strings], offsets: np.ndarray, wanted: np.ndarray
    ) -> tuple[list[str], Ragged]:
        """The names of the attributes that the `wanted` tokens have, and each token's."""
        tokens = np.flatnonzero(wanted)
        fields = {source: self.hash(source, own.distinct)[own.ids] for source, own in text.items()}
        keys = self._conjoin(fields, offsets, tokens)
        sentence = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        spelt = {
            field: np.array(
                [*spell(_composed(text[field.source].distinct), *field[1:]), ""], object
            )
            for field in self._fields
        }
        names: list[str] = []
        ids = np.empty(keys.shape, np.int32)
        for number, (template, atoms) in enumerate(self._parsed.items()):
            distinct, inverse = np.unique(keys[:, number], return_inverse=True)
            examples = np.empty(len(distinct), np.int64)
            examples[inverse], ids[:, number] = tokens, inverse + len(names)
            values = [[template] * len(examples)]
            for field, offset in atoms:
                at = (examples + offset).clip(0, len(sentence) - 1)
                inside = (at == examples + offset) & (sentence[at] == sentence[examples])
                values.append(spelt[field][np.where(inside, text[field.source].ids[at], -1)])
            names += map("\t".join, zip(*values, strict=True))
        return names, Ragged.of(wanted * len(self.names), ids.ravel())

    def _conjoin(
        self, fields: Mapping[str, np.ndarray], offsets: np.ndarray, tokens: np.ndarray
    ) -> np.ndarray:
        table = np.concatenate([fields[source] for source in sorted({"word", *self.sources})], 1)
        return conjoin(table, self._atoms, self._keys, offsets, tokens)


def _composed(strings: list[str]) -> list[str]:
    return [unicodedata.normalize("NFC", string) for string in strings]


def _parse(template: str) -> tuple[str, list[tuple[Field, int]]]:
    """The template's standard spelling, and its (field, offset) pairs."""

    def bad(cause: str) -> ValueError:
        return ValueError(f"The feature template {template!r} is not valid: {cause}.")

    if not isinstance(template, str):
        raise bad("it must be a string")
    if (compact := "".join(template.lower().split())) == BIAS:
        return BIAS, []
    names, atoms = [], []
    for atom in re.split(r"(?<=\])\+", compact):
        if not (match := ATOM.fullmatch(atom)):
            raise bad(f"expected a property and an offset, as in 'suffix3[-1]', but got {atom!r}")
        name, length, offset = match[1], match[2] or "", int(match[3])
        if name not in SPELLINGS + ANNOTATIONS or bool(length) != (name in AFFIXES):
            known = (name + "N" * (name in AFFIXES) for name in SPELLINGS + ANNOTATIONS)
            raise bad(f"there is no property {name + length!r}. Choose from {', '.join(known)}")
        source, spelling = (name, "word") if name in ANNOTATIONS else ("word", name)
        atoms.append((Field(source, SPELLINGS.index(spelling), int(length or 0)), offset))
        names.append(f"{name}{length}[{offset}]")
    if len(atoms) > MAX_ATOMS:
        raise bad(f"it joins more than {MAX_ATOMS} properties")
    return "+".join(names), atoms
