"""Which of a corpus's layers a tagger learns beside its tags."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from spacy.language import Language

from ...core.checks import check_choice
from ...core.options import option
from ...core.reporting import logger
from ...core.states import MAX_STATES, State
from ...formats import WORD_LAYERS, Sentence
from ...pipeline.traits import layers_set_by
from .components import Settings

# The layers that can be turned off, each with the tagger's setting for it.
OPTIONAL = {
    "features": "morph",
    "lemmas": None,
    "sentences": "sentences",
    "contractions": None,
    "lexicon": None,
}

MOST_LABELS = 3000  # memory and loading time grow with their square
MOST_MERGED = 0.02  # of the words. Any more, and the column probably holds something else

_NAMES = {
    "tag": "tags",
    "morph": "features",
    "lemma": "lemmas",
    "sent": "sentences",
    "ent": "entities",
    "chunk": "noun chunks",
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
    if n_words := _merge_rare_labels(train):
        logger.warning(
            f"Only the {MOST_LABELS:,} commonest labels are learnt. The {n_words:,} words with "
            "another count towards the nearest of those."
        )
    if has_features and (n_labels := len(_count_labels(train))) > MAX_STATES:
        logger.warning(
            f"Features are left out: with them there would be {n_labels:,} distinct labels, "
            f"and the limit is {MAX_STATES:,}."
        )
        return False
    return has_features


def _count_labels(sentences: Sequence[Sentence]) -> Counter[State]:
    """How often each tag occurs with each UPOS and each set of features."""
    return Counter(label for sentence in sentences for label in _labels(sentence))


def _merge_rare_labels(sentences: Sequence[Sentence]) -> int:
    """Give the words whose label is not among the commonest the nearest one that is.

    The sentences are changed in place. Returns how many words that was, which is 0 if there are
    few enough labels, or if too many words would change.
    """
    counts = _count_labels(sentences)
    ranked = [label for label, _ in counts.most_common()]
    n_words = sum(counts[label] for label in ranked[MOST_LABELS:])
    if not 0 < n_words <= MOST_MERGED * counts.total():
        return 0
    by_pos = defaultdict(list)
    for label in ranked[:MOST_LABELS]:
        by_pos[label[1]].append((label, _parts(label)))
    nearest = {}
    for label in ranked[MOST_LABELS:]:
        parts, others = _parts(label), by_pos[label[1]]
        nearest[label] = min(others, key=lambda other: len(parts ^ other[1]), default=[label])[0]
    for sentence in sentences:
        for word, label in enumerate(_labels(sentence)):
            for name, old, new in zip(WORD_LAYERS, label, nearest.get(label, ()), strict=False):
                if new != old and name in sentence.layers:
                    sentence.layers[name][word] = new
    return n_words


def _labels(sentence: Sentence) -> Iterator[State]:
    none = "_" if "morph" in sentence.layers else ""  # no features, or unknown ones
    features = [value or none for value in sentence.layer("morph")]
    return zip(sentence.layer("tag"), sentence.layer("pos"), features, strict=True)


def _parts(label: State) -> set[str]:
    return {label[0], *label[0].split("+"), *label[2].split("|")}


def describe(components: Sequence[Any]) -> str:
    """Each component with what it writes, as in "hmm_tagger (tags, sentences)"."""
    *others, last = (
        f"{each.name} ({', '.join(_NAMES[n] for n in _NAMES if n in each.traits.writes)})"
        for each in components
    )
    return f"{', '.join(others)} and {last}" if others else last
