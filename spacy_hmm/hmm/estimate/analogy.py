"""States that a corpus is too small to have shown, made by analogy with those that it has.

If nouns of one gender come in the dative and the genitive, a genitive of another gender implies its
dative. The tag changes as it does in the known pair, so that it still agrees with the features.

A saved model holds only its counts, so a change to what is made needs a new format version.
"""

from collections import Counter, defaultdict
from itertools import combinations, permutations
from os.path import commonprefix

import numpy as np

from ...core.states import State, features_of
from .counts import Counts

RARE_COUNT = 3  # a state takes new words if one of its words was seen at most this often
AMPLE_COUNT = 200  # with more words than this for each state, a corpus needs no new states
FEWEST_NEW = 16
MOST_STATES = 1500  # beyond this, new states cost more memory than they are worth
MOST_PAIRED = 30  # how many states of one frame are compared, which bounds the time

# A UPOS, the name of one feature, and all the features with that one's value left blank.
Frame = tuple[str, str, tuple[tuple[str, str], ...]]
TagEdit = tuple[int, str, str]  # at this place, these letters become those


def with_new_states(counts: Counts) -> Counts:
    """The same counts, over their own states and the likeliest of those that they lack.

    As in Good-Turing, the states that were seen once tell how many more there are to come.
    """
    word, _, state, _ = counts.events.T
    is_rare = np.bincount(word, counts.weights)[word] <= RARE_COUNT
    totals, rare = (
        np.bincount(state, weights, len(counts.states))
        for weights in (counts.weights, counts.weights * is_rare)
    )
    n_singletons = int(((totals <= 1) & (rare > 0)).sum())
    n_new = min(max(n_singletons // 2, FEWEST_NEW), MOST_STATES - len(counts.states))
    if n_new < 1 or not any(map(features_of, counts.states)) or totals.mean() > AMPLE_COUNT:
        return counts
    known = {state[1:] for state in counts.states}
    found = _analogues({counts.states[k]: rare[k] for k in np.flatnonzero(rare)})
    states = counts.states + [state for state in found if state[1:] not in known][:n_new]
    return Counts.of_events(counts.words, states, counts.events, counts.weights)


def _analogues(counts: dict[State, float]) -> list[State]:
    """Return the states that differ from a counted one in a single feature, likeliest first.

    A state comes last if two of its features were never seen together, since they may not fit.
    """
    frames: defaultdict[Frame, list[tuple[State, str]]] = defaultdict(list)
    totals: defaultdict[tuple[str, str, str], float] = defaultdict(float)
    for state, count in counts.items():
        features = features_of(state)
        for name, value in features.items():
            frames[state[1], name, (*(features | {name: ""}).items(),)].append((state, value))
            totals[state[1], name, value] += count
    edits = _edits(frames)
    tags: defaultdict[State, Counter[str]] = defaultdict(Counter)
    expected: defaultdict[State, dict[str, float]] = defaultdict(dict)
    for (pos, name, others), members in frames.items():
        share = sum(counts[s] for s, _ in members) / sum(totals[pos, name, v] for _, v in members)
        for (tag, *_), old in members:
            for (new, (place, cut, added)), n_pairs in edits[pos, name, old].items():
                if tag.startswith(cut, place):
                    key = pos, "|".join(map("=".join, (dict(others) | {name: new}).items()))
                    tags[key][tag[:place] + added + tag[place + len(cut) :]] += n_pairs
                    expected[key][name] = share * totals[pos, name, new]
    seen = {pair for state in counts for pair in _pairs(*state[1:])}
    ranked = sorted(tags, key=lambda key: (not _pairs(*key) <= seen, -sum(expected[key].values())))
    return [(tags[key].most_common(1)[0][0], *key) for key in ranked]


def _pairs(pos: str, features: str) -> set[tuple[str, ...]]:
    return {(pos, *pair) for pair in combinations(features.split("|"), 2)}


def _edits(
    frames: dict[Frame, list[tuple[State, str]]],
) -> defaultdict[tuple[str, str, str], Counter[tuple[str, TagEdit]]]:
    """For a UPOS, a feature and its value: the other values, with what each does to the tag."""
    edits: defaultdict[tuple[str, str, str], Counter[tuple[str, TagEdit]]] = defaultdict(Counter)
    for (pos, name, _), members in frames.items():
        for (state, old), (other, new) in permutations(members[:MOST_PAIRED], 2):
            if old != new:
                edits[pos, name, old][new, _tag_edit(state[0], other[0])] += 1
    return edits


def _tag_edit(tag: str, other: str) -> TagEdit:
    start = len(commonprefix([tag, other]))  # noqa: RUF071
    end = len(commonprefix([tag[start:][::-1], other[start:][::-1]]))  # noqa: RUF071
    return start, tag[start : len(tag) - end], other[start : len(other) - end]
