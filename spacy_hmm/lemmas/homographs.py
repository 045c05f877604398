"""Finding the words whose lemma depends on their neighbours, as that of "'s" does."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..core.spelling import lower
from ..core.states import State
from .choice import Choice, fit_choices
from .neighbours import features_of

LEAST_COUNT = 10  # of the word with other lemmas than its usual one
MOST_LEMMAS = 4
MOST_ERRORS = 0.7  # as a share of those that the word's own tags leave, on held-out examples
PENALTY = 0.3

Observation = tuple[str, State, str]  # a word, its (tag, UPOS, features) and its lemma


class Example(NamedTuple):
    """One occurrence of a homograph: its state, each lemma's features, and which is right."""

    state: State
    features: list[list[int]]
    right: int


def fit_homographs(
    sentences: Sequence[Sequence[Observation]], counts: Mapping[Observation, int]
) -> tuple[dict[str, dict[str, list[str]]], dict[int, float]]:
    """Return {UPOS: {word in lower case: its lemmas}}, and the weights that choose among those.

    It has only the words whose neighbours prove to tell more than their own tags.
    """
    lemmas = _ambiguous_words(counts)
    wanted = {each for each in counts if (each[1][1], lower(each[0])) in lemmas}
    examples = defaultdict(list)
    for sentence in sentences:
        for i in (i for i, each in enumerate(sentence) if each in wanted):
            word, state, lemma = sentence[i]
            options = list(lemmas[state[1], lower(word)])
            if lower(lemma) in options:
                features = features_of(sentence, i, len(options))
                right = options.index(lower(lemma))
                examples[state[1], lower(word)].append(Example(state, features, right))
    homographs: dict[str, dict[str, list[str]]] = {}
    weights: dict[int, float] = {}
    for (pos, word), found in sorted(examples.items()):
        if _do_neighbours_help(found):
            homographs.setdefault(pos, {})[word] = list(lemmas[pos, word].values())
            weights |= _fit(found)
    return homographs, weights


def _ambiguous_words(counts: Mapping[Observation, int]) -> dict[tuple[str, str], dict[str, str]]:
    """For each (UPOS, word) with several lemmas: the usual spelling of each, by its lower case."""
    totals: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    spellings = {}
    for (word, state, lemma), count in sorted(counts.items(), key=lambda item: item[1]):
        key, folded = (state[1], lower(word)), lower(lemma)
        totals[key][folded] = totals[key].get(folded, 0) + count
        spellings[key, folded] = lemma
    return {
        key: {lemma: spellings[key, lemma] for lemma, _ in Counter(own).most_common(MOST_LEMMAS)}
        for key, own in totals.items()
        if sum(own.values()) - max(own.values()) >= LEAST_COUNT
    }


def _do_neighbours_help(examples: list[Example]) -> bool:
    """Learn from each half and test on the other."""
    usual = Counter((example.state, example.right) for example in examples)
    most = {state: count for (state, _), count in reversed(usual.most_common())}
    errors_by_state, errors = len(examples) - sum(most.values()), 0
    if errors_by_state < LEAST_COUNT / 2:
        return False
    halves = examples[::2], examples[1::2]
    for taught, held_out in (halves, halves[::-1]):
        weights = _fit(taught)
        for _, features, right in held_out:
            scores = [sum(weights.get(key, 0) for key in keys) for keys in features]
            errors += scores.index(max(scores)) != right
    return errors <= MOST_ERRORS * errors_by_state


def _fit(examples: list[Example]) -> dict[int, float]:
    """A feature that occurs just once is left out."""
    counts = Counter(key for example in examples for keys in example.features for key in keys)
    choices = [
        Choice([{key: 1 for key in keys if counts[key] > 1} for keys in features], right)
        for _, features, right in examples
    ]
    return fit_choices(choices, {}, PENALTY)
