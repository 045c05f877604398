"""What a component reads and writes, and what it can do.

A component has only the methods that work on it. So to ask what it can do, ask whether it is of a
class or a protocol, as `components_of` does for a whole pipeline.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, runtime_checkable

from spacy.attrs import intify_attr
from spacy.language import Language
from spacy.tokens import Doc, Token

from ..formats import WORD_LAYERS, Tagset, are_upos


@runtime_checkable
class HasRules(Protocol):
    """A component that follows a user's rules. Its `add_word` adds one."""

    def list_rules(self) -> Any: ...
    def add_rules(self, rules: Any) -> None: ...
    def remove_rule(self, rule: Any) -> None: ...
    def clear_rules(self) -> None: ...


@runtime_checkable
class Correctable(Protocol):
    """A component that learns corrected Docs at once, and returns the tokens still wrong."""

    def learn(self, docs: Iterable[Doc], weight: float | str | None = None) -> list[Token]: ...


@runtime_checkable
class KnowsWords(Protocol):
    """A component or a tokenizer that can tell whether it met a word in training."""

    def knows(self, word: str) -> bool: ...


class Traits(NamedTuple):
    """How a component fits into a pipeline.

    Attributes:
        reads: The layers that earlier components must have set.
        writes: The layers that it sets: "tag", "pos", "morph", "lemma", "dep", "ent", "chunk",
            "sent", or the "words" of contractions.
        maps_tags: Whether it may overwrite UPOS and features, going by the tags.
        limits_length: Whether its memory calls for spaCy's limit on the length of a text.
    """

    reads: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()
    maps_tags: bool = False
    limits_length: bool = False

    @property
    def job(self) -> str | None:
        """The main layer that it writes. One component can replace another of the same job."""
        jobs = "tag", "lemma", "ent", "chunk", "words"
        return next((job for job in jobs if job in self.writes), None)


_LAYER_OF_ATTRIBUTE = {
    "token.tag": "tag",
    "token.pos": "pos",
    "token.morph": "morph",
    "token.lemma": "lemma",
    "token.dep": "dep",
    "token.is_sent_start": "sent",
    "doc.sents": "sent",
    "doc.ents": "ent",
    "token.ent_iob": "ent",
    "token.ent_type": "ent",
    "doc.noun_chunks": "chunk",
}

# What spaCy's own factories leave undeclared.
_UNDECLARED = {
    "attribute_ruler": Traits(reads=frozenset({"tag"}), maps_tags=True),
    "lemmatizer": Traits(reads=frozenset({"pos"})),
    "parser": Traits(limits_length=True),
    "ner": Traits(limits_length=True),
}


def traits_of(nlp: Language, name: str) -> Traits:
    """The traits of any component of a pipeline: its own declaration, or else its factory's."""
    if isinstance(declared := getattr(nlp.get_pipe(name), "traits", None), Traits):
        return declared
    meta = nlp.get_pipe_meta(name)
    known = _UNDECLARED.get(meta.factory, Traits())
    reads, writes = (
        frozenset(layer for attribute, layer in _LAYER_OF_ATTRIBUTE.items() if attribute in listed)
        for listed in (meta.requires, meta.assigns)
    )
    return known._replace(reads=known.reads | reads, writes=writes)


def declare(nlp: Language, factory: str, traits: Traits, **more: Any) -> None:
    """Tell `nlp.analyze_pipes` the traits of a component that is being made or sourced.

    They depend on its settings. spaCy knows them only of a factory, and copies that record to the
    component just after adding it. `more` holds other fields of the record.
    """
    requires, assigns = (
        [attribute for attribute, layer in _LAYER_OF_ATTRIBUTE.items() if layer in layers]
        for layers in (traits.reads, traits.writes)
    )
    meta = replace(nlp.get_factory_meta(factory), requires=requires, assigns=assigns, **more)
    nlp.set_factory_meta(factory, meta)


def layers_set_by(nlp: Language, name: str) -> set[str]:
    """Those that a component writes. An attribute ruler declares none, but its rules say which."""
    traits = traits_of(nlp, name)
    component: Any = nlp.get_pipe(name)
    rules = component.patterns if traits.maps_tags else ()
    ruled = {intify_attr(key) for rule in rules for key in rule["attrs"]}
    return {layer for layer in WORD_LAYERS if intify_attr(layer) in ruled} | traits.writes


def writers_of(nlp: Language, layer: str) -> list[str]:
    """The names of the enabled components that write a layer. The last one's labels stand."""
    return [name for name in nlp.pipe_names if layer in traits_of(nlp, name).writes]


def tagset_of(nlp: Language) -> Tagset | None:
    """Whether a pipeline's tags are XPOS or UPOS, as the labels of its last tagger record."""
    taggers = writers_of(nlp, "tag")
    labels = nlp.pipe_labels.get(taggers[-1]) if taggers else None
    return None if not labels else "upos" if are_upos(labels) else "xpos"


def components_of(nlp: Language, kind: type) -> list[Any]:
    """The enabled components that are of a class or a protocol, in the pipeline's order."""
    return [component for _, component in nlp.pipeline if isinstance(component, kind)]
