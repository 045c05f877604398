"""Which of a corpus's layers a new pipeline learns beside its tags."""

from collections.abc import Collection, Sequence
from typing import Any

from spacy.language import Language

from ...core.checks import check_choice
from ...core.options import option
from ...core.states import MAX_STATES
from ...formats import Sentence
from ...pipeline.contractions import NAME as CONTRACTIONS
from ...pipeline.traits import layers_set_by
from ..save.overwriting import EarlierPipeline
from ..written_text import all_as_written
from . import training
from .rare_labels import MOST_LABELS, count_labels, merge_rare_labels
from .tokenizer_choice import Say

LEMMATIZER = "hmm_lemmatizer"

# The layers that can be turned off, each with the tagger's setting for it.
OPTIONAL = {"features": "morph", "lemmas": None, "sentences": "sentences", "contractions": None}

_NAMES = {
    "tag": "tags",
    "morph": "features",
    "lemma": "lemmas",
    "sent": "sentences",
    "ent": "entities",
    "words": "multiword tokens",
}


def parse_layers(given: Collection[str]) -> set[str]:
    """The optional layers that are named, one or several to a string, or else a ValueError."""
    names = (name.strip().lower() for names in given for name in names.split(","))
    return {check_choice(option("without"), name, OPTIONAL) for name in names}


def turned_off(factory: str, without: Collection[str]) -> dict[str, Any]:
    """The settings under which a component leaves out these layers."""
    settings = training.config_names(Language(), factory)
    return {name: False for layer in without if (name := OPTIONAL[layer]) and name in settings}


def tagger_settings(
    factory: str, given: dict[str, Any], train: Sequence[Sentence], say: Say
) -> dict[str, Any]:
    """Settings under which a tagger learns all that it can of the corpus. Those `given` stand."""
    settings = _with_features(given, train, say)
    if "sentences" in training.config_names(Language(), factory):
        return {"sentences": 2 * sum(each.is_single for each in train) > len(train)} | settings
    return settings


def settings_beside(
    nlp: Language, factory: str, given: dict[str, Any], train: Sequence[Sentence], say: Say
) -> dict[str, Any]:
    """Settings for a tagger that joins a pipeline. Those `given` stand.

    Features that go with another tagger's tags would contradict its own, so it learns features too.
    """
    theirs = {layer for name in nlp.pipe_names for layer in layers_set_by(nlp, name)}
    if factory in nlp.component_names or not {"tag", "morph"} <= theirs:
        return given
    settings = _with_features(given, train, say)
    if not settings.get("morph"):
        say("The pipeline's features will still follow the tags of its earlier tagger.")
    return settings


def _with_features(given: dict[str, Any], train: Sequence[Sentence], say: Say) -> dict[str, Any]:
    has_features = any(sentence.has("morph") for sentence in train)
    if (given.get("morph", True) or not has_features) and (n_words := merge_rare_labels(train)):
        say(
            f"Only the {MOST_LABELS:,} commonest labels are learnt. The {n_words:,} words with "
            "another count towards the nearest of those."
        )
    if "morph" in given or not has_features:
        return given
    if (n_labels := len(count_labels(train))) > MAX_STATES:
        say(
            f"Features are left out: with them there would be {n_labels:,} distinct labels, "
            f"and the limit is {MAX_STATES:,}."
        )
    return {"morph": n_labels <= MAX_STATES} | given


def add_lemmatizer(
    nlp: Language, earlier: EarlierPipeline, train: Sequence[Sentence], wanted: bool, say: Say
) -> list[Any]:
    """Train a lemmatizer if it is `wanted` and the corpus has lemmas. Returns it in a list, if so.

    Otherwise the earlier pipeline's is kept. If that is unwanted or of another language, it is
    kept only for the sake of its owner's exceptions, and turned off.
    """
    if wanted and any(sentence.has("lemma") for sentence in train):
        lemmatizer, _ = training.add_component(nlp, LEMMATIZER, {})
        earlier.hand_on_to(lemmatizer)
        training.train_component(nlp, lemmatizer, train, (), {})
        return [lemmatizer]
    for old in (old for old in earlier.replaced if "lemma" in old.traits.writes):
        is_of_use = wanted and earlier.lang == nlp.lang and old.name not in earlier.disabled
        if is_of_use or old.list_rules():
            kept, _ = training.add_component(nlp, LEMMATIZER, {"overwrite": old.overwrite})
            kept.from_bytes(old.to_bytes()).add_rules(old.list_rules())
        if is_of_use:
            say(f"The corpus has no lemmas, so the lemmatizer of {earlier.path} is kept as it is.")
        elif old.list_rules():
            nlp.disable_pipe(LEMMATIZER)
            say(f"The lemmatizer of {earlier.path} is disabled, and kept for its exceptions.")
    return []


def add_contractions(
    nlp: Language, earlier: EarlierPipeline, train: Sequence[Sentence], wanted: bool
) -> list[Any]:
    """Learn the multiword tokens if they are `wanted` and there are any. Returns as above.

    The words that the earlier pipeline's owner gave to tokens are kept in any case.
    """
    learns = wanted and any(sentence.multiwords for sentence in train)
    if not (learns or any("words" in o.traits.writes and o.list_rules() for o in earlier.replaced)):
        return []
    component, _ = training.add_component(nlp, CONTRACTIONS, {})
    earlier.hand_on_to(component)
    if not wanted:
        nlp.disable_pipe(CONTRACTIONS)
    if learns:
        component.fit_sentences(list(all_as_written(train)))
    return [component] * learns


def describe(components: Sequence[Any]) -> str:
    """Each component with what it writes, as in "hmm_tagger (tags, sentences)"."""
    *others, last = (
        f"{each.name} ({', '.join(_NAMES[n] for n in _NAMES if n in each.traits.writes)})"
        for each in components
    )
    return f"{', '.join(others)} and {last}" if others else last
