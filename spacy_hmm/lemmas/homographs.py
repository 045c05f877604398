"""Words whose lemma depends on their neighbours, as that of "'s" does on a participle after it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from ..core.spelling import lower
from ..core.states import State
from .choice import Choice, fit_choices

LEAST_COUNT = 10  # of the word with other lemmas than its usual one
MOST_LEMMAS = 4
MOST_ERRORS = 0.7  # as a share of those that the word's own tags leave, on held-out examples
PENALTY = 0.3
REACH = 6  # how many of the following words are read
_PASSED_OVER = ("ADV", "PART")  # "has never seen" and "has not seen" are like "has seen"
_EDGE = ("", "")

Tagged = tuple[str, State]  # a word and its (tag, UPOS, features)
Observation = tuple[str, State, str]  # those, and its lemma


def features_of(before: Tagged | None, state: State, after: Iterable[Tagged]) -> list[str]:
    """Describe a word by its state, by the word before it, and by the next three of its clause."""
    own = " ".join(state)
    previous = "" if before is None or before[1][1] == "PUNCT" else before[1][0] or before[1][1]
    following = [*islice(_rest_of_clause(after), 3), _EDGE, _EDGE, _EDGE]
    (word1, tag1), (word2, tag2), (_, tag3) = following[:3]
    return [
        "",
        f"0 {own}",
        f"-1 {previous}",
        f"1 {tag1}",
        f"-1,1,2 {previous} {tag1} {tag2}",
        f"1,2 {tag1} {tag2}",
        f"1,2,3 {tag1} {tag2} {tag3}",
        f"w1 {word1}",
        f"w1,2 {word1} {tag2}",
        f"1,w2 {tag1} {word2}",
    ]


def _rest_of_clause(words: Iterable[Tagged]) -> Iterator[tuple[str, str]]:
    for word, (tag, pos, _) in words:
        if pos == "PUNCT":
            return
        if pos not in _PASSED_OVER and not word.isspace():
            yield lower(word), tag or pos


def choose(weights: Mapping[str, Mapping[str, float]], features: Sequence[str]) -> str:
    """Return the lemma whose weights for these features have the highest sum."""
    return max(weights, key=lambda lemma: sum([weights[lemma].get(f, 0) for f in features]))


def fit_homographs(
    sentences: Sequence[Sequence[Observation]], counts: Mapping[Observation, int]
) -> dict[str, Any]:
    """Return {UPOS: {word in lower case: {lemma: {feature: weight}}}}.

    It has only the words whose neighbours prove to tell more than their own tags.
    """
    lemmas = _ambiguous_words(counts)
    wanted = {each for each in counts if (each[1][1], lower(each[0])) in lemmas}
    examples = defaultdict(list)
    for sentence in sentences:
        for i in (i for i, each in enumerate(sentence) if each in wanted):
            word, state, lemma = sentence[i]
            before = sentence[i - 1][:2] if i else None
            after = (each[:2] for each in sentence[i + 1 : i + 1 + REACH])
            if lemma := lemmas[state[1], lower(word)].get(lower(lemma), ""):
                examples[state[1], lower(word)].append((features_of(before, state, after), lemma))
    homographs: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for (pos, word), found in sorted(examples.items()):
        if _do_neighbours_help(found):
            homographs[pos][word] = _fit(found)
    return dict(homographs)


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


def _do_neighbours_help(examples: list[tuple[list[str], str]]) -> bool:
    """Learn from each half and test on the other. The second feature is the word's own state."""
    usual = Counter((features[1], lemma) for features, lemma in examples)
    most = {state: count for (state, _), count in reversed(usual.most_common())}
    errors_by_state, errors = len(examples) - sum(most.values()), 0
    if errors_by_state < LEAST_COUNT / 2:
        return False
    halves = examples[: len(examples) // 2], examples[len(examples) // 2 :]
    for taught, held_out in (halves, halves[::-1]):
        weights = _fit(taught)
        errors += sum(choose(weights, features) != lemma for features, lemma in held_out)
    return errors <= MOST_ERRORS * errors_by_state


def _fit(examples: list[tuple[list[str], str]]) -> dict[str, dict[str, float]]:
    """The commonest lemma comes first, and needs no weights: the others' are relative to it."""
    usual, *others = (lemma for lemma, _ in Counter(lemma for _, lemma in examples).most_common())
    weights: dict[str, dict[str, float]] = {lemma: {} for lemma in (usual, *others)}
    choices = [
        Choice(
            [{}, *({(other, feature): 1 for feature in features} for other in others)],
            [usual, *others].index(lemma),
        )
        for features, lemma in (examples if others else ())
    ]
    no_prior: dict[tuple[str, str], float] = {}
    for (lemma, feature), weight in fit_choices(choices, no_prior, PENALTY).items():
        weights[lemma][feature] = weight
    return weights
