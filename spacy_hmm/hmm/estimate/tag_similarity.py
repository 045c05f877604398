"""Pairs of states that were never seen together, judged from states like them.

States are built from parts: an adjective and its noun agree in Case or, where only Czech tags tell,
in their fifth letters. So a pair borrows from all pairs that share a part, or agree in it.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.states import State, features_of, pieces_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_LETTERS = 16
DAMPING = 0.25  # a power of the counts: which pairs were seen matters more than how often
PRIOR = 2.0  # counts that pull a group's ratio of seen to expected towards 1


class View(NamedTuple):
    """One way of telling states apart. The sentence boundary comes after the last state.

    kinds      [state]: the number of its kind
    groupings  each [kind, kind]: the number of the group that such a pair belongs to
    """

    kinds: np.ndarray
    groupings: list[np.ndarray]


def by_tag_similarity(base: np.ndarray, seen: "csr_array", views: Sequence[View]) -> np.ndarray:
    """Reshape `base[b, c]`, a P(c | b), by one round of iterative scaling towards `seen[b, c]`.

    A view's groupings are fitted on sums over its kinds, so it reads the whole table only twice.
    """
    from scipy.sparse import csr_array

    seen = seen.power(DAMPING)
    table, totals = base.T.copy(), seen.sum(axis=1)
    for kinds, groupings in views:
        members = csr_array((np.ones(len(kinds)), (kinds, np.arange(len(kinds)))))
        pairs, shares = (members @ seen @ members.T).toarray(), members @ table
        factors = np.ones_like(shares)  # [c's kind, b]
        for groups in groupings:
            expected = members @ (shares * factors * totals).T
            observed, expected = (np.bincount(groups.ravel(), n.ravel()) for n in (pairs, expected))
            factors *= ((observed + PRIOR) / (expected + PRIOR))[groups.T[:, kinds]]
            factors /= (shares * factors).sum(axis=0).clip(1e-300)
        for row, kind in zip(table, kinds, strict=True):
            row *= factors[kind]
    return table.T.copy()


def views_of(states: Sequence[State], factored: bool) -> list[View]:
    """By word class, and then by features and the pieces of tags if `factored`, or by letters."""
    classes = [state[1] if any(state[1:2]) else state[0][:1] for state in states]
    kinds, (numbers,) = _kinds(classes)
    by_parts = [*_by_features(states, classes), *_by_pieces(states)] if factored else []
    first = View(kinds, [_paired(numbers, numbers)])
    return [first, *(by_parts or _by_letters(states, classes))]


def _by_letters(states: Sequence[State], classes: list[str]) -> Iterator[View]:
    for place in range(MOST_LETTERS):
        kinds, (pos, letter) = _kinds(classes, [state[0][place : place + 1] for state in states])
        if letter.max() > 1:
            agreement = 2 * _paired(pos, pos) + (letter[:, None] == letter)
            yield View(kinds, [_paired(letter, letter), agreement])


def _by_features(states: Sequence[State], classes: list[str]) -> Iterator[View]:
    """A view by the tag, if tags are finer than word classes, and then one for each feature."""
    features = [features_of(state) for state in states]
    tags = [state[0] for state in states]
    if any(features) and len(set(tags)) > len(set(classes)):
        kinds, (tag,) = _kinds(tags)
        yield View(kinds, [_paired(tag, tag)])
    for name in sorted({name for own in features for name in own}):
        values = [own.get(name, "") for own in features]
        kinds, (pos, value) = _kinds(classes, values)
        first_value = 2 if "" in values else 1  # after the boundary, and the lack of a value
        has, each = value >= first_value, np.arange(len(pos))
        # Two states agree in the feature (2), disagree (1), or one of them lacks it (0).
        agrees = np.where(np.outer(has, has), np.where(value[:, None] == value, 2, 1), 0)
        agreement = 3 * _paired(pos, pos) + agrees
        yield View(kinds, [agreement, _paired(value, value), _paired(each, each)])


def _by_pieces(states: Sequence[State]) -> Iterator[View]:
    """A view by the pieces of compound tags, since a word's last morpheme bears on the next."""
    pieces = [pieces_of(state) for state in states]
    if any(len(own) > 1 for own in pieces):
        kinds, (first, last) = _kinds([own[0] for own in pieces], [own[-1] for own in pieces])
        yield View(kinds, [_paired(last, first), _paired(last, last)])


def _kinds(*columns: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Group the states that are equal in all columns into kinds.

    Returns each state's kind, and [column, kind] its value as a number (0 for the boundary).
    """
    numbers = [np.r_[1 + np.unique(column, return_inverse=True)[1], 0] for column in columns]
    codes = np.ravel_multi_index(numbers, [len(numbers[0])] * len(numbers))
    _, first, kinds = np.unique(codes, return_index=True, return_inverse=True)
    return kinds, np.array(numbers)[:, first]


def _paired(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return before[:, None] * (after.max() + 1) + after
