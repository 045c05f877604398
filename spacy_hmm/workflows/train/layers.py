"""Which of a corpus's layers a tagger learns beside its tags."""

from collections.abc import Collection, Sequence
from typing import Any

from spacy.language import Language

from ...core.checks import check_choice
from ...core.options import option
from ...core.reporting import logger
from ...core.states import MAX_STATES
from ...formats import Sentence
from ...pipeline.traits import layers_set_by
from .components import Settings
from .rare_labels import MOST_LABELS, count_labels, merge_rare_labels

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
    strings = [given] if isinstance(given, str) else given
    names = (name.strip().lower() for string in strings for name in string.split(","))
    return {check_choice(option("without"), name, OPTIONAL) for name in names}


def turned_off(without: Collection[str]) -> dict[str, Any]:
    """The settings under which a tagger leaves out these layers."""
    return {name: False for layer, name in OPTIONAL.items() if name and layer in without}


def for_new_pipeline(train: Sequence[Sentence], given: Settings) -> dict[str, Any]:
    """The settings under which a tagger learns all that it can of the corpus."""
    is_cut = 2 * sum(sentence.is_single for sentence in train) > len(train)
    return {"morph": _can_learn_features(train, given), "sentences": is_cut}


def beside_others(nlp: Language, train: Sequence[Sentence], given: Settings) -> dict[str, Any]:
    """The settings for a tagger that joins a pipeline.

    Features that go with another tagger's tags would contradict its own, so it learns features too.
    """
    theirs = {layer for name in nlp.pipe_names for layer in layers_set_by(nlp, name)}
    if not {"tag", "morph"} <= theirs:
        return {}
    can_learn = _can_learn_features(train, given)
    if not given.get("morph", can_learn):
        logger.warning("The pipeline's features will still follow the tags of its earlier tagger.")
    return {"morph": can_learn}


def _can_learn_features(train: Sequence[Sentence], given: Settings) -> bool:
    """Whether there are features, and few enough labels once the rarest are merged in place."""
    has_features = any(sentence.has("morph") for sentence in train)
    if has_features and not given.get("morph", True):
        return True
    if n_words := merge_rare_labels(train):
        logger.warning(
            f"Only the {MOST_LABELS:,} commonest labels are learnt. The {n_words:,} words with "
            "another count towards the nearest of those."
        )
    if has_features and (n_labels := len(count_labels(train))) > MAX_STATES:
        logger.warning(
            f"Features are left out: with them there would be {n_labels:,} distinct labels, "
            f"and the limit is {MAX_STATES:,}."
        )
        return False
    return has_features


def describe(components: Sequence[Any]) -> str:
    """Each component with what it writes, as in "hmm_tagger (tags, sentences)"."""
    *others, last = (
        f"{each.name} ({', '.join(_NAMES[n] for n in _NAMES if n in each.traits.writes)})"
        for each in components
    )
    return f"{', '.join(others)} and {last}" if others else last
