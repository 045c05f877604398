"""Fitting a corpus with a long tail of labels into what a tagger can hold."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ...core.states import State
from ...formats import Sentence

LAYERS = ("tag", "pos", "morph")
MOST_LABELS = 3000  # memory and loading time grow with their square
MOST_MERGED = 0.02  # of the words. Any more, and the column probably holds something else


def count_labels(sentences: Sequence[Sentence]) -> Counter[State]:
    """How often each tag occurs with each UPOS and each set of features."""
    return Counter(label for sentence in sentences for label in _labels(sentence))


def merge_rare_labels(sentences: Sequence[Sentence]) -> int:
    """Give the words whose label is not among the commonest the nearest one that is.

    The sentences are changed in place. Returns how many words that was, which is 0 if there are
    few enough labels, or if too many words would change.
    """
    counts = count_labels(sentences)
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
            for name, old, new in zip(LAYERS, label, nearest.get(label, ()), strict=False):
                if new != old and name in sentence.layers:
                    sentence.layers[name][word] = new
    return n_words


def _labels(sentence: Sentence) -> Iterator[State]:
    none = "_" if "morph" in sentence.layers else ""  # no features, or unknown ones
    features = [value or none for value in sentence.layer("morph")]
    return zip(sentence.layer("tag"), sentence.layer("pos"), features, strict=True)


def _parts(label: State) -> set[str]:
    return {label[0], *label[0].split("+"), *label[2].split("|")}
