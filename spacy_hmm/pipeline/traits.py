"""What a component reads, writes and can do. Workflows and commands ask here, and nowhere else."""

from enum import Flag, auto
from typing import Any, NamedTuple, Protocol, runtime_checkable

from spacy.attrs import intify_attr
from spacy.language import Language

from ..formats import WORD_LAYERS


class Ability(Flag):
    """Something that only some components can do. Each comment names the methods it promises."""

    NONE = 0
    KNOW_WORDS = auto()  # knows
    FOLLOW_RULES = auto()  # add_word, add_pattern, list_rules, remove_rule, clear_rules
    JACKKNIFE = auto()  # without
    EXPLAIN = auto()  # explain
    LEARN = auto()  # learn
    LEARN_RAW = auto()  # learn_raw
    WEIGH_FEATURES = auto()  # compress, top_features, top_transitions
    LIST_NAMES = auto()  # add_names, add_gazetteer, remove_names, list_names
    FIND_WORDS = auto()  # group_tokens, correct
    UPDATE = auto()  # update, as a network learns in `spacy train`


class Traits(NamedTuple):
    """A component's declaration.

    Attributes:
        reads: The layers that earlier components must have set.
        writes: The layers that it sets: "tag", "pos", "morph", "lemma", "dep", "ent", "sent", or
            the "words" of contractions.
        can: Its abilities.
        fit_options: The keyword arguments that its `fit` takes.
        raw_options: Those that its `learn_raw` takes.
        maps_tags: Whether it may overwrite UPOS and features, going by the tags.
        limits_length: Whether its memory calls for spaCy's limit on the length of a text.
    """

    reads: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()
    can: Ability = Ability.NONE
    fit_options: tuple[str, ...] = ()
    raw_options: tuple[str, ...] = ()
    maps_tags: bool = False
    limits_length: bool = False


@runtime_checkable
class Declaring(Protocol):
    """A component that gives its own traits, as all of this package's do."""

    @property
    def traits(self) -> Traits: ...


_LAYER_OF_ATTRIBUTE = {
    "token.tag": "tag",
    "token.pos": "pos",
    "token.morph": "morph",
    "token.lemma": "lemma",
    "token.dep": "dep",
    "token.is_sent_start": "sent",
    "doc.ents": "ent",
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
    component, meta = nlp.get_pipe(name), nlp.get_pipe_meta(name)
    if isinstance(component, Declaring):
        return component.traits
    known = _UNDECLARED.get(meta.factory, Traits())
    reads, writes = (
        frozenset(layer for attribute, layer in _LAYER_OF_ATTRIBUTE.items() if attribute in listed)
        for listed in (meta.requires, meta.assigns)
    )
    can = Ability.UPDATE if getattr(component, "is_trainable", False) else Ability.NONE
    return known._replace(reads=known.reads | reads, writes=writes, can=can)


def layers_set_by(nlp: Language, name: str) -> set[str]:
    """Those that a component writes. An attribute ruler declares none, but its rules say which."""
    traits = traits_of(nlp, name)
    component: Any = nlp.get_pipe(name)
    rules = component.patterns if traits.maps_tags else ()
    ruled = {intify_attr(key) for rule in rules for key in rule["attrs"]}
    return {layer for layer in WORD_LAYERS if intify_attr(layer) in ruled} | traits.writes


def able_to(nlp: Language, ability: Ability) -> list[str]:
    """The names of the enabled components that have an ability, in the pipeline's order."""
    return [name for name in nlp.pipe_names if ability in traits_of(nlp, name).can]
