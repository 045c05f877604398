"""Add a component to a pipeline and train it on a corpus, with no config file."""

from collections.abc import Collection, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import dot_to_dict
from spacy.vocab import Vocab
from thinc.api import Config

from ..docio.examples import gold_example
from ..formats import Sentence
from ..pipeline.traits import Traits, traits_of
from .written_text import contraction_lessons


def traits_with(factory: str, settings: dict[str, Any]) -> Traits:
    """The traits that a new component would have under these settings."""
    nlp = Language()
    component: Any = nlp.create_pipe(factory, config=_config(nlp, factory, settings))
    return component.traits


def train_component(
    nlp: Language,
    factory: str,
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    settings: dict[str, Any],
    raw: Sequence[Doc] = (),
) -> None:
    """Add the component, or replace the one that does its job, and train it alone.

    Each of `settings` goes to its config or to the method that trains it, whichever has that name.
    """
    traits = traits_with(factory, settings)
    known = {
        *_config_names(nlp, factory),
        *traits.fit_options,
        *(traits.raw_options if raw else ()),
    }
    if unknown := settings.keys() - _among(settings, known).keys():
        choices = ", ".join(sorted(known))
        raise ValueError(f"{factory} has no setting '{min(unknown)}'. It has: {choices}.")
    component = _add(nlp, factory, _config(nlp, factory, settings), traits)
    lessons = contraction_lessons(train) if "tag" in traits.writes else ()
    examples, held_out = _examples([*train, *lessons], nlp.vocab), _examples(dev, nlp.vocab)
    component.fit(examples, nlp=nlp, dev=held_out, **_among(settings, traits.fit_options))
    if raw:
        references = [example.reference for example in held_out]
        component.learn_raw(raw, dev=references, **_among(settings, traits.raw_options))


def _examples(sentences: Sequence[Sentence], vocab: Vocab) -> list[Example]:
    """Without lemmas and syntax, whose strings would be saved with the pipeline to no purpose."""
    layers = ("tag", "pos", "morph", "ent")
    return [gold_example(sentence.to_doc(vocab, layers)) for sentence in sentences]


def _add(nlp: Language, factory: str, config: dict[str, Any], traits: Traits) -> Any:
    """A component of the same name and job is replaced, and hands on its settings and rules."""
    name = factory
    if name in nlp.component_names and not traits_of(nlp, name).writes & traits.writes:
        name += "_tags" if "tag" in traits.writes else "_entities"
    if name not in nlp.component_names:
        return nlp.add_pipe(factory, name, config=config, **_place(nlp, traits))
    config = Config(nlp.get_pipe_config(name)).merge(config)
    del config["factory"]
    nlp.enable_pipe(name)
    earlier: Any = nlp.get_pipe(name)
    component: Any = nlp.replace_pipe(name, factory, config=config)
    component.inherit(earlier)
    return component


def _place(nlp: Language, traits: Traits) -> dict[str, Any]:
    """A tagger goes after any other, so that its tags stand, and before what reads tags."""
    if "tag" not in traits.writes:
        return {}
    others = {name: traits_of(nlp, name) for name in nlp.component_names}
    taggers = [name for name, other in others.items() if "tag" in other.writes]
    readers = [name for name, other in others.items() if other.reads & traits.writes]
    return {"after": taggers[-1]} if taggers else {"before": readers[0]} if readers else {}


def _config_names(nlp: Language, factory: str) -> Collection[str]:
    return nlp.get_factory_meta(factory).default_config or ()


def _config(nlp: Language, factory: str, settings: dict[str, Any]) -> dict[str, Any]:
    return dot_to_dict(_among(settings, _config_names(nlp, factory)))


def _among(settings: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key.split(".")[0] in names}
