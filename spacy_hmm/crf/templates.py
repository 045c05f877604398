"""Feature templates, such as "suffix3[-1] + lower[0]", and the attributes that they yield."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.spelling import compose
from .keys import KeyIndex, TemplateHasher
from .properties import PROPERTIES, hash_properties, property_values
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


class HashedStrings(NamedTuple):
    """A token's hashes are `table[ids[token]]` or, where that id is -1, the next of `others`."""

    table: np.ndarray
    ids: np.ndarray
    others: np.ndarray


class Property(NamedTuple):
    """Something that a template asks of a token, such as the last three letters of its word."""

    source: str  # "word", or one of ANNOTATIONS
    kind: int  # a position in PROPERTIES
    length: int  # of a prefix or suffix


class Templates:
    """Parsed templates. Each joins atoms, and an atom is a property at an offset from the token.

    Attributes:
        names: The templates in their standard spelling, after "bias", which every token has.
        sources: What they read: "word", and any of ANNOTATIONS.

    Raises:
        ValueError: A template is not valid, or there are too many.
    """

    def __init__(self, templates: Sequence[str]) -> None:
        is_list = isinstance(templates, list | tuple)
        if not is_list or len([t for t in templates if t != BIAS]) > MAX_TEMPLATES:
            raise ValueError(
                f"templates must be a list of up to {MAX_TEMPLATES} strings, such as "
                f'["lower[0]", "suffix3[-1] + lower[0]"]; got {templates!r}.'
            )
        self._parsed = {BIAS: [], **dict(map(_parse, templates))}
        self.names = list(self._parsed)
        self._asked = sorted({asked for atoms in self._parsed.values() for asked, _ in atoms})
        self.sources = sorted({asked.source for asked in self._asked})
        of_source = {
            source: [asked for asked in self._asked if asked.source == source]
            for source in ("word", *ANNOTATIONS)
        }
        self._properties = {
            source: np.array([asked[1:] for asked in properties], np.int32).reshape(-1, 2)
            for source, properties in of_source.items()
        }
        atoms = [
            (number, self.sources.index(asked.source), of_source[asked.source].index(asked), offset)
            for number, atoms in enumerate(self._parsed.values())
            for asked, offset in atoms
        ]
        self._hasher = TemplateHasher(self.names, atoms)

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return Templates, (self.names,)

    def hash(self, source: str, strings: list[str]) -> np.ndarray:
        """A row for each string, of all that the templates ask of it as a word or an annotation."""
        return hash_properties(_composed(strings), self._properties[source])

    def hashed(self, source: str, strings: Strings) -> HashedStrings:
        """Return the hashes of each token's string, working out each distinct one once."""
        table = self.hash(source, strings.distinct)
        return HashedStrings(table, strings.ids.astype(np.int32), table)

    def find(
        self,
        sources: Mapping[str, HashedStrings],
        boundaries: np.ndarray,
        label_starts: np.ndarray,
        index: KeyIndex,
    ) -> Ragged:
        """Each token's attributes, as `index` numbers them.

        A token with one candidate label gets none, since they could not change its label.
        """
        starts, keys = self._hasher.keys(
            [sources[s] for s in self.sources], boundaries, label_starts
        )
        return Ragged(starts, index.find(keys), np.ones(len(keys), np.float32))

    def collect(
        self, text: Mapping[str, Strings], boundaries: np.ndarray, label_starts: np.ndarray
    ) -> tuple[list[str], Ragged]:
        """As `find`, with the names of the attributes, which it numbers as it meets them."""
        sources = [self.hashed(source, text[source]) for source in self.sources]
        starts, keys = self._hasher.keys(sources, boundaries, label_starts)
        keys, tokens = keys.reshape(-1, len(self.names)), np.flatnonzero(np.diff(starts))
        sentence = np.cumsum(boundaries[:-1] > 0)
        value_of = {
            asked: np.array(
                [*property_values(_composed(text[asked.source][0]), *asked[1:]), ""], object
            )
            for asked in self._asked
        }
        names: list[str] = []
        ids = np.empty(keys.shape, np.int32)
        # A name is spelt out only once, from one token that has the attribute.
        for number, (template, atoms) in enumerate(self._parsed.items()):
            distinct, inverse = np.unique(keys[:, number], return_inverse=True)
            examples = np.empty(len(distinct), np.int64)
            examples[inverse], ids[:, number] = tokens, inverse + len(names)
            values: list[Any] = [[template] * len(examples)]
            for asked, offset in atoms:
                at = (examples + offset).clip(0, len(sentence) - 1)
                inside = (at == examples + offset) & (sentence[at] == sentence[examples])
                values.append(value_of[asked][np.where(inside, text[asked.source].ids[at], -1)])
            names += map("\t".join, zip(*values, strict=True))
        return names, Ragged(starts, ids.ravel(), np.ones(ids.size, np.float32))


def _composed(strings: list[str]) -> list[str]:
    return [compose(string) for string in strings]


def _parse(template: str) -> tuple[str, list[tuple[Property, int]]]:
    """The template's standard spelling, and its (property, offset) pairs."""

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
        if name not in PROPERTIES + ANNOTATIONS or bool(length) != (name in AFFIXES):
            known = (f"{name}N" if name in AFFIXES else name for name in PROPERTIES + ANNOTATIONS)
            raise bad(f"there is no property {name + length!r}. Choose from {', '.join(known)}")
        source, kind = (name, "word") if name in ANNOTATIONS else ("word", name)
        atoms.append((Property(source, PROPERTIES.index(kind), int(length or 0)), offset))
        names.append(f"{name}{length}[{offset}]")
    if len(atoms) > MAX_ATOMS:
        raise bad(f"it joins more than {MAX_ATOMS} properties")
    return "+".join(names), atoms
