"""Feature templates, such as "suffix3[-1] + lower[0]", and the attributes that they yield."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .features import TemplateHasher
from .properties import PROPERTIES, property_values
from .ragged import Ragged

LOOKED_UP = {"usual": "word", "usual_lower": "lower"}  # each, by which spelling of the word
ANNOTATIONS = ("tag", "pos", "hmm", *LOOKED_UP)
AFFIXES = ("prefix", "suffix")
ATOM = re.compile(r"([a-z_]+)([1-9][0-9]?)?\[([+-]?[0-9]{1,3})\]")
BIAS = "bias"
MAX_TEMPLATES, MAX_ATOMS = 256, 8


class Strings(NamedTuple):
    """A string for each token.

    Attributes:
        keys: A uint64 for each token, which always stands for the same string.
        spell: Gives the string of the token at a position.
    """

    keys: np.ndarray
    spell: Callable[[int], str]

    @classmethod
    def of(cls, ids: np.ndarray, values: list[str]) -> "Strings":
        """Token i has `values[ids[i]]`."""
        return cls(ids, lambda i: values[ids[i]])

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """Return the distinct strings, and each token's position among them."""
        _, first, ids = np.unique(self.keys, return_index=True, return_inverse=True)
        return [*map(self.spell, first.tolist())], ids


class Property(NamedTuple):
    """Something that a template asks of a token, such as the last three letters of its word."""

    source: str  # "word", or one of ANNOTATIONS
    kind: int  # a position in PROPERTIES
    length: int  # of a prefix or suffix
    is_looked_up: bool = False  # whether the value is the usual label of words that have this one


Atoms = list[tuple[Property, int]]  # each with its offset


class Templates:
    """Parsed templates. Each joins atoms, and an atom is a property at an offset from the token.

    Attributes:
        names: The templates in their standard spelling, after "bias", which every token has.
        reads: "word", and any of ANNOTATIONS that they name.
        sources: Those that `hasher` must be given. It looks up the usual labels itself.
        hasher: Makes the keys of their attributes.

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
        self.reads = {"word", *(asked.source for asked in self._asked)}
        self._looking_up = [
            [(_looked_up(asked), offset) for asked, offset in atoms]
            for atoms in self._parsed.values()
        ]
        self.sources, self.hasher = _compile(self.names, self._looking_up)

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return Templates, (self.names,)

    def of_one_slot(self) -> "Templates":
        """Those that read no more than one source at one offset."""
        slots = [{(asked.source, offset) for asked, offset in atoms} for atoms in self._looking_up]
        return Templates(
            [name for name, own in zip(self.names, slots, strict=True) if len(own) < 2]
        )

    def collect(
        self, text: Mapping[str, Strings], boundaries: np.ndarray, label_starts: np.ndarray
    ) -> tuple[list[str], Ragged]:
        """Return the names of a corpus's attributes, and each token's positions among them.

        `text` has all that they read, the usual labels too. A token with one candidate label gets
        no attributes, since they could not change its label.
        """
        sources, hasher = _compile(self.names, list(self._parsed.values()))
        tokens, keys = hasher.keys([text[source] for source in sources], boundaries, label_starts)
        sentence = np.cumsum(boundaries[:-1] > 0)
        strings = {source: text[source].distinct() for source in sources}
        value_of = {
            asked: np.array(
                [*property_values(strings[asked.source][0], asked.kind, asked.length), ""], object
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
                values.append(value_of[asked][np.where(inside, strings[asked.source][1][at], -1)])
            names += map("\t".join, zip(*values, strict=True))
        lengths = np.where(np.diff(label_starts) > 1, len(self.names), 0)
        return names, Ragged.of(lengths, ids.ravel())


def _looked_up(asked: Property) -> Property:
    """Outside training, a usual label follows from the word alone, as a suffix does."""
    if spelling := LOOKED_UP.get(asked.source):
        return Property("word", PROPERTIES.index(spelling), 0, is_looked_up=True)
    return asked


def _compile(names: list[str], templates: list[Atoms]) -> tuple[list[str], TemplateHasher]:
    """The sources that these templates read, with "word" first, and their hasher."""
    properties: dict[str, list[Property]] = {"word": []}
    for asked in sorted({asked for atoms in templates for asked, _ in atoms}):
        properties.setdefault(asked.source, []).append(asked)
    sources = list(properties)
    numbered = [
        [
            (sources.index(asked.source), properties[asked.source].index(asked), offset)
            for asked, offset in atoms
        ]
        for atoms in templates
    ]
    kinds = [[asked[1:] for asked in own] for own in properties.values()]
    return sources, TemplateHasher(names, numbered, kinds)


def _parse(template: str) -> tuple[str, Atoms]:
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
