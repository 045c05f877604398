"""Feature templates, such as "suffix3[-1] + lower[0]", and the attributes that they yield."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .keys import Conjoiner, Index
from .properties import SPELLINGS, hash_spellings, spell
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


class Source(NamedTuple):
    """A token's hashes are `table[ids[token]]` or, where that id is -1, the next of `others`."""

    table: np.ndarray
    ids: np.ndarray
    others: np.ndarray


class Field(NamedTuple):
    source: str  # "word", or one of ANNOTATIONS
    spelling: int
    length: int


class Templates:
    def __init__(self, templates: Sequence[str]) -> None:
        if not isinstance(templates, list | tuple) or len(templates) > MAX_TEMPLATES + (
            BIAS in templates
        ):
            raise ValueError(
                f"templates must be a list of up to {MAX_TEMPLATES} strings, such as "
                f'["lower[0]", "suffix3[-1] + lower[0]"]; got {templates!r}.'
            )
        self._parsed = {BIAS: [], **dict(map(_parse, templates))}
        self.names = list(self._parsed)
        self._fields = sorted({field for atoms in self._parsed.values() for field, _ in atoms})
        self.sources = sorted({field.source for field in self._fields})
        of_source = {
            source: [field for field in self._fields if field.source == source]
            for source in ("word", *ANNOTATIONS)
        }
        self._spellings = {
            source: np.array([field[1:] for field in fields], np.int32).reshape(-1, 2)
            for source, fields in of_source.items()
        }
        atoms = [
            (number, self.sources.index(field.source), of_source[field.source].index(field), offset)
            for number, atoms in enumerate(self._parsed.values())
            for field, offset in atoms
        ]
        self._conjoiner = Conjoiner(self.names, atoms)

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return Templates, (self.names,)

    def hash(self, source: str, strings: list[str]) -> np.ndarray:
        """A row for each string, of all that the templates ask of it as a word or an annotation."""
        return hash_spellings(_composed(strings), self._spellings[source])

    def source(self, source: str, strings: Strings) -> Source:
        table = self.hash(source, strings.distinct)
        return Source(table, strings.ids.astype(np.int32), table)

    def find(
        self, sources: Mapping[str, Source], boundaries: np.ndarray, cells: np.ndarray, index: Index
    ) -> Ragged:
        """Each token's attributes, as `index` numbers them.

        `cells` is where each token's candidate labels start. One with no choice needs none.
        """
        starts, keys = self._conjoiner.keys([sources[s] for s in self.sources], boundaries, cells)
        return Ragged(starts, index.find(keys), np.ones(len(keys), np.float32))

    def collect(
        self, text: Mapping[str, Strings], boundaries: np.ndarray, cells: np.ndarray
    ) -> tuple[list[str], Ragged]:
        """As `find`, with the names of the attributes, which it numbers as it meets them."""
        sources: list[Any] = [self.source(source, text[source]) for source in self.sources]
        starts, keys = self._conjoiner.keys(sources, boundaries, cells)
        keys, tokens = keys.reshape(-1, len(self.names)), np.flatnonzero(np.diff(starts))
        sentence = np.cumsum(boundaries[:-1] > 0)
        spelt = {
            field: np.array([*spell(_composed(text[field.source][0]), *field[1:]), ""], object)
            for field in self._fields
        }
        names: list[str] = []
        ids = np.empty(keys.shape, np.int32)
        for number, (template, atoms) in enumerate(self._parsed.items()):
            distinct, inverse = np.unique(keys[:, number], return_inverse=True)
            examples = np.empty(len(distinct), np.int64)
            examples[inverse], ids[:, number] = tokens, inverse + len(names)
            values: list[Any] = [[template] * len(examples)]
            for field, offset in atoms:
                at = (examples + offset).clip(0, len(sentence) - 1)
                inside = (at == examples + offset) & (sentence[at] == sentence[examples])
                values.append(spelt[field][np.where(inside, text[field.source].ids[at], -1)])
            names += map("\t".join, zip(*values, strict=True))
        return names, Ragged(starts, ids.ravel(), np.ones(ids.size, np.float32))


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
