"""From counts of words with their states and lemmas to the tables that a `LemmaModel` reads."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import product
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np

from ..core.spelling import lower
from ..core.states import State
from ..core.storage import pack_array
from .model import ANYWHERE, N_CASINGS, N_SHAPES, contexts_of, first_prefix, recase, shape_of

LONGEST_WORD = 100  # a longer one teaches no edit
LONGEST_PREFIX, SHORTEST_STEM, LONGEST_SUFFIX = 4, 3, 7
LEAST_PREFIX_COUNT, LEAST_PREFIX_SHARE, MOST_PREFIXES = 5, 0.1, 64
SHORTER_SUFFIX_WEIGHT = 2.0  # as if that many more words voted as the next shorter suffix does
MOST_EDITS = 8  # that a suffix keeps
SCALE = 1000  # votes are saved as whole thousandths

Observation = tuple[str, State, str]  # a word, its (tag, UPOS, features) and its lemma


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


def estimate(counts: Mapping[Observation, int]) -> dict[str, Any]:
    """The tables, as plain data. The same counts in any order give the same tables.

    Edits and casings are counted once a distinct word, since unknown words resemble rare ones.
    """
    seen = sorted(counts)
    states = sorted({state for _, state, _ in seen})
    state_numbers = {state: number for number, state in enumerate(states)}
    folded = {(lower(w), state, lower(lemma)) for w, state, lemma in seen if len(w) <= LONGEST_WORD}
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
        "casings": _casings(seen),
    }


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
