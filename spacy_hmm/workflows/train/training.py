"""Add a component to a pipeline and train it on a corpus, with no config file."""

from collections.abc import Collection, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import dot_to_dict
from spacy.vocab import Vocab
from thinc.api import Config

from ...docio.examples import gold_example
from ...formats import Sentence
from ...pipeline.crf_component import CRFComponent
from ...pipeline.neural_component import NeuralComponent
from ...pipeline.traits import HasRules, Traits, traits_of
from ..written_text import in_both_ways

FIT_OPTIONS = ("max_steps", "learn_rate", "dropout", "seed")
RAW_OPTIONS = ("iterations", "hard", "weight")


def fit(nlp: Language, component: Any, examples: list[Example], **options: Any) -> None:
    """Run a whole training. Only a network takes options."""
    if isinstance(component, NeuralComponent):
        component.fit(examples, nlp=nlp, **options)
    else:
        component.train((example.reference for example in examples), nlp)


def inherit(component: Any, earlier: Any) -> None:
    """Give a component the rules and names of the one that it replaces."""
    if isinstance(earlier, CRFComponent) and earlier.names.all:
        if not isinstance(component, CRFComponent):
            raise ValueError(
                f"Replacing '{earlier.name}' would lose its gazetteer, since '{component.name}' "
                "can have none. Save the new pipeline elsewhere."
            )
        component.adopt_names(earlier.names)
    if isinstance(component, HasRules) and isinstance(earlier, HasRules):
        component.add_rules(earlier.list_rules())


def traits_with(factory: str, settings: dict[str, Any]) -> Traits:
    """The traits that a new component would have under these settings."""
    nlp = Language()
    component: Any = nlp.create_pipe(factory, config=_config(nlp, factory, settings))
    return component.traits


def check_settings(factory: str, settings: dict[str, Any], has_raw: bool) -> None:
    """Refuse a setting that neither the component's config nor its training takes."""
    options = [
        *(FIT_OPTIONS if factory == "neural_tagger" else ()),
        *(RAW_OPTIONS if has_raw else ()),
    ]
    known = {*config_names(Language(), factory), *options}
    if unknown := settings.keys() - _among(settings, known).keys():
        choices = ", ".join(sorted(known))
        raise ValueError(f"{factory} has no setting '{min(unknown)}'. It has: {choices}.")


def add_component(nlp: Language, factory: str, settings: dict[str, Any]) -> tuple[Any, Any]:
    """Add an untrained component. Returns it, and the one that it replaces or else None.

    One of the same name and job is replaced, and hands on its settings and rules.
    """
    name, traits = factory, traits_with(factory, settings)
    config = _config(nlp, factory, settings)
    if name in nlp.component_names and not traits_of(nlp, name).writes & traits.writes:
        name += "_tags" if "tag" in traits.writes else "_entities"
    if name not in nlp.component_names:
        return nlp.add_pipe(factory, name, config=config, **_place(nlp, traits)), None
    config = Config(nlp.get_pipe_config(name)).merge(config)
    del config["factory"]
    nlp.enable_pipe(name)
    earlier = nlp.get_pipe(name)
    component: Any = nlp.replace_pipe(name, factory, config=config)
    inherit(component, earlier)
    return component, earlier


def train_component(
    nlp: Language,
    component: Any,
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    settings: dict[str, Any],
    raw: Sequence[Doc] = (),
) -> None:
    """Train one component of a pipeline alone, with those of `settings` that its training takes."""
    traits = component.traits
    held_out = examples_of(dev, nlp.vocab, Traits())
    options = _among(settings, FIT_OPTIONS)
    # A pipeline saves every string that its Vocab has met, and needs none of the corpus's lemmas.
    vocab = Vocab() if "lemma" in traits.writes else nlp.vocab
    fit(nlp, component, examples_of(train, vocab, traits), dev=held_out, **options)
    if raw:
        references = [example.reference for example in held_out]
        component.learn_raw(raw, dev=references, **_among(settings, RAW_OPTIONS))


def examples_of(sentences: Sequence[Sentence], vocab: Vocab, traits: Traits) -> list[Example]:
    """The Examples from which a component with these traits learns the sentences.

    They have no syntax, and lemmas only if it writes those.
    """
    shown = in_both_ways(sentences) if traits.writes & {"tag", "lemma"} else sentences
    layers = ("tag", "pos", "morph", "lemma" if "lemma" in traits.writes else "ent")
    return [gold_example(sentence.to_doc(vocab, layers)) for sentence in shown]


def _place(nlp: Language, traits: Traits) -> dict[str, Any]:
    """A tagger goes before what reads tags, but after any other tagger so that its own stand.

    What maps that tagger's tags to UPOS, as en_core_web_sm's attribute ruler does, counts as part
    of it: the mapping would overwrite the UPOS that the new tagger has learnt.
    """
    if not traits.writes & {"tag", "lemma"}:
        return {}
    others = {name: traits_of(nlp, name) for name in nlp.component_names}
    if "tag" in traits.writes and any("tag" in other.writes for other in others.values()):
        names = [name for name, other in others.items() if "tag" in other.writes or other.maps_tags]
        return {"after": names[-1]}
    readers = [name for name, other in others.items() if other.reads & traits.writes]
    return {"before": readers[0]} if readers else {}


def config_names(nlp: Language, factory: str) -> Collection[str]:
    """The settings that a factory takes."""
    return nlp.get_factory_meta(factory).default_config or ()


def _config(nlp: Language, factory: str, settings: dict[str, Any]) -> dict[str, Any]:
    return dot_to_dict(_among(settings, config_names(nlp, factory)))


def _among(settings: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key.split(".")[0] in names}
