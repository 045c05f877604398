"""From counts of words with their states and lemmas to the tables that a `LemmaModel` reads."""

import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, product
from os.path import commonprefix
from typing import Any, NamedTuple
from unicodedata import combining

import numpy as np

from ..core.spelling import lower
from ..core.spelling_table import AS_WRITTEN, Spelling
from ..core.states import State
from ..core.storage import pack_array
from ..lexicon import Lexicon
from .choice import Choice, fit_choices
from .homographs import Observation, fit_homographs
from .marks import Marks, find_marks
from .model import (
    ANYWHERE,
    N_CASINGS,
    N_SHAPES,
    LemmaModel,
    contexts_of,
    first_prefix,
    recase,
    shape_of,
)
from .ranking import PRIOR

LONGEST_WORD = 100  # a longer one teaches no edit
LONGEST_PREFIX, SHORTEST_STEM, LONGEST_SUFFIX = 4, 3, 7
LEAST_PREFIX_COUNT, LEAST_PREFIX_SHARE, MOST_PREFIXES = 5, 0.1, 64
SHORTER_SUFFIX_WEIGHT = 2.0  # as if that many more words voted as the next shorter suffix does
MOST_EDITS = 8  # that a suffix keeps
SCALE = 1000  # votes are saved as whole thousandths

FOLDS, ENOUGH_CHOICES, RARE_COUNT = 3, 10_000, 3
LIKE_ENDING_WEIGHT, SAME_POS_WEIGHT = 1.5, 0.15  # of examples with wrong states
PENALTY = 0.7


class Edit(NamedTuple):
    """What turns a word into its lemma, both in lower case: at each end, a cut and an addition."""

    cut_start: str
    add_start: str
    cut_end: str
    add_end: str


def find_edit(word: str, lemma: str) -> Edit:
    """The edit that keeps the longest stem. The start changes only if that gains two letters."""
    stem, skipped, added = _shared(word, lemma), 0, 0
    to_beat = max(stem + 1, SHORTEST_STEM - 1)
    if to_beat < min(len(word), len(lemma)):
        for i, j in product(range(LONGEST_PREFIX + 1), repeat=2):
            if (n := _shared(word[i:], lemma[j:])) > to_beat:
                stem, to_beat, skipped, added = n, n, i, j
    # The edit of "stopped" names the doubled letter, or it would also cut "wiped" to "wi".
    if stem > 1 and word[skipped + stem : skipped + stem + 1] == word[skipped + stem - 1]:
        stem -= 1
    return Edit(word[:skipped], lemma[:added], word[skipped + stem :], lemma[added + stem :])


def _shared(first: str, second: str) -> int:
    """How many letters both start with."""
    return len(commonprefix([first, second]))  # noqa: RUF071


def train(
    sentences: Sequence[Sequence[Observation]],
    lexicon: Lexicon | None = None,
    keep_marks: bool = False,
    spelling: Spelling = AS_WRITTEN,
) -> LemmaModel:
    """Learn a model from sentences of (word, state, lemma). A lemma may be "", for none."""
    counts = Counter(chain.from_iterable(sentences))
    marks = Marks() if keep_marks else find_marks({(word, lemma) for word, _, lemma in counts})
    lemmas = {each: each[2] and marks.strip(each[0], each[2]) for each in counts}
    pairs = [(each[0], lemma, counts[each]) for each, lemma in lemmas.items() if lemma]
    spelling = _fitted(spelling, pairs)
    respelt = {each: (spelling(each[0]), each[1], lemma) for each, lemma in lemmas.items()}
    sentences = [[respelt[each] for each in sentence] for sentence in sentences]
    given = Counter(each for each in chain.from_iterable(sentences) if each[2])
    tables = estimate(given, lexicon, spelling)
    tables["kept_letters"] = _kept_letters({(word, lemma) for word, lemma, _ in pairs}, spelling)
    tables["homographs"], weights = fit_homographs(sentences, given)
    tables |= {"homograph_weights": pack_weights(weights), "marks": marks.to_payload()}
    return LemmaModel(tables, lexicon)


def _fitted(spelling: Spelling, pairs: list[tuple[str, str, int]]) -> Spelling:
    """The spelling for a corpus with these counts of words and lemmas, none of which it spoils."""
    spelling = spelling.keeping_marks((word, n) for word, _, n in pairs)
    spelling = spelling.keeping_apart(((word, lower(lemma), n) for word, lemma, n in pairs), 1)
    # Turkish "mı" has the lemma "mi", which must not take the word's own letter.
    spoilt = {
        spelling.lower(word)
        for word, lemma, _ in (pairs if spelling.dotless else ())
        if spelling.written_like(lemma, word) != lemma and "I" not in word
    }
    return spelling.replace(distinct=spelling.distinct | spoilt)


def _kept_letters(pairs: Collection[tuple[str, str]], spelling: Spelling) -> str:
    """The letters that the spelling replaces, but that a corpus's lemmas take from their words.

    One Russian treebank has "ё" in its lemmas, and another only in its text.
    """
    in_lemmas = spelling.letters.keys() & set("".join(lemma for _, lemma in pairs))
    in_lemmas = {letter for letter in in_lemmas if not combining(letter)}
    votes = dict.fromkeys(in_lemmas, 0)
    for word, lemma in pairs:
        for letter in in_lemmas.intersection(word):
            plain = spelling.plain(lemma)
            if spelling.written_like(plain, word, letter) != spelling.written_like(plain, word):
                votes[letter] += 1 if letter in lemma else -1
    kept = "".join(letter for letter, n in votes.items() if n >= 0)
    return "".join(sorted(spelling.letters.keys() & {*kept, *kept.upper(), *kept.lower()}))


def estimate(
    counts: Mapping[Observation, int],
    lexicon: Lexicon | None = None,
    spelling: Spelling = AS_WRITTEN,
) -> dict[str, Any]:
    """The tables that need no sentences, as plain data. The counts may come in any order.

    Edits and casings are counted once a distinct word, since unknown words resemble rare ones. The
    words are in the `spelling` already. Known lemmas stay as they are, and edits give plain ones.
    """
    seen, plain = sorted(counts), Counter[Observation]()
    for (word, state, lemma), count in counts.items():
        plain[word, state, spelling.plain(lemma)] += count
    states = sorted({state for _, state, _ in seen})
    state_numbers = {state: number for number, state in enumerate(states)}
    folded = {(lower(word), state, lower(lemma)) for word, state, lemma in filter(_inflects, plain)}
    found = {pair: find_edit(*pair) for pair in {(word, lemma) for word, _, lemma in folded}}
    edits = sorted(set(found.values()))
    edit_numbers = {edit: number for number, edit in enumerate(edits)}
    prefixes = _inflecting_prefixes(found)

    groups: defaultdict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)
    for word, state, lemma in folded:
        prefix, voter = first_prefix(word, prefixes), (word, edit_numbers[found[word, lemma]])
        for context in _names(state):
            groups[context, prefix].append(voter)
    votes: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for context, prefix in sorted(groups):
        votes[context][prefix] = pack_votes(dict(_suffix_votes("", groups[context, prefix], {})))
    return {
        "states": states,
        "words": [word for word, _, _ in seen],
        "word_states": [state_numbers[state] for _, state, _ in seen],
        "lemmas": ["" if lemma == word else lemma for word, _, lemma in seen],
        "counts": [counts[observation] for observation in seen],
        "edits": edits,
        "prefixes": prefixes,
        "votes": dict(votes),
        "casings": _casings(plain),
        "weights": pack_weights({} if lexicon is None else _fit_weights(plain, lexicon)),
        "spelling": spelling.to_payload(),
        "clitic_marks": "-",
        "kept_letters": "",
        "marks": Marks().to_payload(),
        "homographs": {},
        "homograph_weights": pack_weights({}),
    }


def _inflects(observation: Observation) -> bool:
    """Whether other words may change as this one does. "Dec." for "December" shows no rule."""
    word, (_, _, features), lemma = observation
    is_spelt_out = "Abbr=Yes" in features and lemma != word and len(lemma) >= len(word)
    is_respelt_sign = lemma != word and not any(map(str.isalnum, word))
    return len(word) <= LONGEST_WORD and not is_spelt_out and not is_respelt_sign


def _fit_weights(counts: Mapping[Observation, int], lexicon: Lexicon) -> dict[int, float]:
    """Learn how far to trust the lexicon, from rare words that the edits have not been shown."""
    totals: Counter[str] = Counter()
    for (word, _, _), count in counts.items():
        totals[lower(word)] += count
    unknown_rate = sum(count == 1 for count in totals.values()) / totals.total()
    fold_of = {word: zlib.crc32(word.encode(errors="replace")) % FOLDS for word in totals}
    choices: list[Choice] = []
    for fold in range(FOLDS):
        rest = {each: count for each, count in counts.items() if fold_of[lower(each[0])] != fold}
        rare = [each for each in counts.keys() - rest if totals[lower(each[0])] <= RARE_COUNT]
        for_state = cache(LemmaModel(estimate(rest), lexicon).for_state)
        choices += [
            Choice(list(options.values()), list(options).index(right), weight)
            for (word, state, lemma), weight in _as_tagged(filter(_inflects, rare), unknown_rate)
            for options, right in for_state(state).candidates(word, lemma)
            if len(options) > 1 and right in options
        ]
        if len(choices) >= ENOUGH_CHOICES:
            break
    return fit_choices(choices, PRIOR, PENALTY)


def _as_tagged(
    rare: Iterable[Observation], unknown_rate: float
) -> Iterator[tuple[Observation, float]]:
    """Yield rare words in their own states and in wrong ones, each with a weight.

    A tagger errs on such words, so the lexicon must be able to overrule it. One wrong state is that
    of a word with a like ending. A tagger takes that the more often, the more words it has never
    seen. The other is some state of the word's own part of speech, such as a plural's singular.
    """
    words = sorted(rare, key=lambda each: (each[0].islower(), each[0][::-1], each))
    by_pos, rng = defaultdict(list), random.Random(0)
    for _, state, _ in words:
        by_pos[state[1]].append(state)
    for i in range(0, len(words), len(words) // ENOUGH_CHOICES + 1):
        word, state, lemma = words[i]
        weights = {words[i - 1][1]: min(LIKE_ENDING_WEIGHT * unknown_rate, 0.5)}
        if state[1] != "PROPN":  # a name is safest as it is
            weights[rng.choice(by_pos[state[1]])] = SAME_POS_WEIGHT
        for given, weight in (weights | {state: 1.0}).items():
            yield (word, given, lemma), weight


def pack_weights(weights: Mapping[int, float]) -> tuple[bytes, bytes]:
    """The features' keys and their weights, each as an array."""
    keys = np.array(sorted(weights), np.uint64)
    values = np.array([weights[key] for key in keys.tolist()])
    return pack_array(keys, np.uint64), pack_array(values, np.float32)


def pack_votes(by_suffix: Mapping[str, list[int]]) -> tuple[list[str], bytes]:
    """The suffixes, and an array with, for each, how many numbers it has and then those numbers."""
    numbers = [n for votes in by_suffix.values() for n in (len(votes), *votes)]
    return list(by_suffix), pack_array(np.array(numbers), np.int32)


def _names(state: State) -> list[str]:
    return [*(name for name, _ in contexts_of(state)), ANYWHERE]


def _inflecting_prefixes(found: Mapping[tuple[str, str], Edit]) -> tuple[str, ...]:
    """Those that are often cut, as "ge" is in German, the longest first. Their words vote apart."""
    cut = Counter(edit.cut_start for edit in found.values() if edit.cut_start.isalpha())
    lengths = range(LONGEST_PREFIX)
    starts = Counter(start for word, _ in found for start in {word[: n + 1] for n in lengths})
    often = [
        prefix
        for prefix in sorted(cut, key=lambda prefix: (-cut[prefix], prefix))
        if cut[prefix] >= max(LEAST_PREFIX_COUNT, LEAST_PREFIX_SHARE * starts[prefix])
    ]
    return tuple(sorted(often[:MOST_PREFIXES], key=len, reverse=True))


def _suffix_votes(
    suffix: str, voters: list[tuple[str, int]], shorter: dict[int, float]
) -> Iterator[tuple[str, list[int]]]:
    """For this suffix and each longer one of (word, edit) pairs: [edit, vote, edit, vote, ...].

    A vote is P(edit | suffix), smoothed by the next shorter suffix. Where all the words with a
    suffix agree, no longer one is listed.
    """
    counts = Counter(edit for _, edit in voters)
    total = len(voters) + SHORTER_SUFFIX_WEIGHT
    shares = {
        edit: (counts[edit] + SHORTER_SUFFIX_WEIGHT * shorter.get(edit, 0)) / total
        for edit in {*counts, *shorter}
    }
    best = sorted(shares, key=lambda edit: (-shares[edit], edit))[:MOST_EDITS]
    kept = {edit: shares[edit] for edit in best if shares[edit] * SCALE >= 1}
    yield suffix, [n for edit, share in kept.items() for n in (edit, round(share * SCALE))]
    if len(counts) > 1 and len(suffix) < LONGEST_SUFFIX:
        longer = defaultdict(list)
        for voter in voters:
            if len(voter[0]) > len(suffix):
                longer[voter[0][-len(suffix) - 1 :]].append(voter)
        for each in sorted(longer):
            yield from _suffix_votes(each, longer[each], kept)


def _casings(seen: Collection[Observation]) -> dict[str, list[int | None]]:
    """For each context and shape of word, the casing that is most often right, if any was."""
    right: defaultdict[str, list[list[int]]] = defaultdict(
        lambda: [[0] * N_CASINGS for _ in range(N_SHAPES)]
    )
    for word, (tag, pos, _), lemma in seen:
        folded, plain = lower(word), lower(lemma)
        casings = [c for c in range(N_CASINGS) if recase(plain, c, word, folded) == lemma]
        for context, casing in product(_names((tag, pos, "")), casings):
            right[context][shape_of(word, folded)][casing] += 1
    return {
        context: [counts.index(max(counts)) if any(counts) else None for counts in right[context]]
        for context in sorted(right)
    }
