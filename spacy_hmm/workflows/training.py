"""Add a component to a pipeline and train it on a corpus, with no config file."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import dot_to_dict
from spacy.vocab import Vocab
from thinc.api import Config

from ..formats import Sentence
from .corpus import gold_example
from .written_text import contraction_lessons

_TAG_USERS = ("attribute_ruler", "lemmatizer")


def _examples(sentences: Sequence[Sentence], vocab: Vocab) -> list[Example]:
    """Without lemmas and syntax, whose strings would be saved with the pipeline to no purpose."""
    layers = ("tag", "pos", "morph", "ent")
    return [gold_example(sentence.to_doc(vocab, layers)) for sentence in sentences]


def train_component(
    nlp: Language,
    factory: str,
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    settings: dict[str, Any],
    raw: Sequence[Doc] = (),
) -> None:
    """Add the component, or replace the one of that name, and train it alone.

    Each of `settings` goes to its config or to a method that trains it, whichever has that name.
    """
    meta = nlp.get_factory_meta(factory)
    in_config = set(meta.default_config or ())
    is_tagger = "token.tag" in meta.assigns and not settings.get("entities")
    component = _add(nlp, factory, _among(settings, in_config), is_tagger)
    fit = getattr(component, "fit", None)
    in_fit = _options(fit or component.initialize)
    in_raw = _options(component.learn_raw) if raw else set()
    known = in_config | in_fit | in_raw
    if unknown := settings.keys() - _among(settings, known).keys():
        choices = ", ".join(sorted(known))
        raise ValueError(f"{factory} has no setting '{min(unknown)}'. It has: {choices}.")

    examples = _examples([*train, *(contraction_lessons(train) if is_tagger else ())], nlp.vocab)
    held_out = _examples(dev, nlp.vocab) if fit or raw else []
    if fit:
        fit(examples, nlp=nlp, dev=held_out or None, **_among(settings, in_fit))
    else:
        component.initialize(lambda: examples, nlp=nlp, **_among(settings, in_fit))
    if raw:
        references = [example.reference for example in held_out]
        component.learn_raw(raw, dev=references, **_among(settings, in_raw))


def _add(nlp: Language, factory: str, settings: dict[str, Any], is_tagger: bool) -> Any:
    """A component that does the same job is replaced, and hands on its settings and rules."""
    name, entities = factory, settings.get("entities", False)
    if name in nlp.component_names and nlp.get_pipe_config(name).get("entities", False) != entities:
        name += "_entities" if entities else "_tags"
    if name not in nlp.component_names:
        place = _place_of_tagger(nlp) if is_tagger else {}
        return nlp.add_pipe(factory, name, config=dot_to_dict(settings), **place)
    config = Config(nlp.get_pipe_config(name)).merge(dot_to_dict(settings))
    del config["factory"]
    nlp.enable_pipe(name)
    rules = getattr(nlp.get_pipe(name), "rules", None)
    component: Any = nlp.replace_pipe(name, factory, config=config)
    if rules:
        component.rules = rules
    return component


def _place_of_tagger(nlp: Language) -> dict[str, Any]:
    """After any other tagger, so that its tags stand, and before what reads tags."""
    names = nlp.component_names
    taggers = [name for name in names if "token.tag" in nlp.get_pipe_meta(name).assigns]
    users = [name for name in names if nlp.get_pipe_meta(name).factory in _TAG_USERS]
    return {"after": taggers[-1]} if taggers else {"before": users[0]} if users else {}


def _options(function: Callable) -> set[str]:
    parameters = inspect.signature(function).parameters.values()
    named = {p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    return named - {"nlp", "get_examples", "examples", "docs", "dev"}


def _among(settings: dict[str, Any], names: set[str]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key.split(".")[0] in names}
