"""All that training remembers of a corpus: how often each word had each state and neighbours."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from ...core.spelling import compose
from ...core.states import UNLABELLED, State, check_state_count, complete, completions
from ...core.storage import pack_array, unpack_array

EDGE = -2  # the neighbour at a sentence's start or end
MAX_WORDS = 10_000_000
MAX_WEIGHT = 1e15


@dataclass(frozen=True, eq=False)
class Counts:
    """`weights[k]` is the count of `events[k]`, a row of (word, before, state, after).

    Everything is sorted, so equal corpora give equal Counts however they were cut or ordered.
    """

    words: list[str]
    states: list[State]
    events: np.ndarray
    weights: np.ndarray

    @classmethod
    def of_sequence(
        cls,
        words: Sequence[str],
        word_ids: np.ndarray,
        states: Sequence[State],
        labels: np.ndarray,
        boundaries: np.ndarray,
        weight: float = 1.0,
    ) -> "Counts":
        """Count labelled tokens. `boundaries`, one longer, is above 0 where a sentence starts."""
        events = np.column_stack([word_ids, with_neighbours(labels, boundaries)])
        events = events[labels != UNLABELLED]
        return cls.of_events(words, states, events, np.full(len(events), float(weight)))

    @classmethod
    def of_events(
        cls, words: Sequence[str], states: Sequence[State], events: np.ndarray, weights: np.ndarray
    ) -> "Counts":
        """Sort and sum events. `words` and `states` may hold repeats."""
        used = np.flatnonzero(np.bincount(events[:, 0], minlength=len(words)))
        word_ids = np.zeros(len(words), np.int64)
        spellings = [compose(words[word]) for word in used.tolist()]
        sorted_words, word_ids[used] = _sort(spellings)
        sorted_states, state_ids = _sort(states)
        _check_size(len(sorted_words), len(sorted_states))
        keys, width = word_ids[events[:, 0]], len(sorted_states) - EDGE
        for labels in events.T[1:]:
            keys = keys * width + renumber(labels, state_ids) - EDGE
        keys, rows = distinct(keys)
        summed = np.empty((len(keys), 4), np.int32)
        for column in 3, 2, 1:
            keys, labels = np.divmod(keys, width)
            summed[:, column] = labels + EDGE
        summed[:, 0] = keys
        return cls(sorted_words, sorted_states, summed, np.bincount(rows, weights))

    @classmethod
    def merge(cls, parts: Sequence["Counts"]) -> "Counts":
        """The counts of several corpora together."""
        if len(parts) == 1:
            return parts[0]
        words: list[str] = []
        states: list[State] = []
        events, weights = [np.empty((0, 4), np.int32)], [np.empty(0)]
        for part in parts:
            labels = renumber(part.events[:, 1:], np.arange(len(part.states)) + len(states))
            events.append(np.column_stack([part.events[:, 0] + len(words), labels]))
            weights.append(part.weights)
            words += part.words
            states += part.states
        return cls.of_events(words, states, np.concatenate(events), np.concatenate(weights))

    def without(self, other: "Counts") -> "Counts":
        """These counts less the others, and none below zero."""
        rest = Counts.merge([self, replace(other, weights=-other.weights)])
        kept = rest.weights > 0
        return Counts.of_events(rest.words, rest.states, rest.events[kept], rest.weights[kept])

    def respelt(self, spell: Callable[[str], str]) -> "Counts":
        """The same counts with each word respelt, so that its spellings count together."""
        words = list(map(spell, self.words))
        if words == self.words:
            return self
        return Counts.of_events(words, self.states, self.events, self.weights)

    def completed(self) -> "Counts":
        """The same counts with gaps in states filled, from the word's own record if it has one."""
        options = completions(self.states)
        if not options:
            return self
        word, _, state, _ = self.events.T
        commonest = complete(self.states, state, self.weights)
        gaps = np.flatnonzero(np.isin(state, list(options)))
        own = np.isin(word, word[gaps])
        seen: Counter[tuple[int, int]] = Counter()
        for key, weight in zip(
            self.events[own][:, [0, 2]].tolist(), self.weights[own], strict=True
        ):
            seen[tuple(key)] += weight
        events = np.column_stack([word, renumber(self.events[:, 1:], commonest)])
        for row in gaps:
            choices = [events[row, 2], *options[state[row]]]
            events[row, 2] = choices[np.argmax([seen[word[row], choice] for choice in choices])]
        states = [self.states[full] for full in commonest]
        return Counts.of_events(self.words, states, events, self.weights)

    def to_payload(self) -> dict[str, Any]:
        """Plain data for a model file."""
        return {
            "words": self.words,
            "states": self.states,
            "word_steps": pack_array(np.diff(self.events[:, 0], prepend=0), np.int8),
            "labels": pack_array(self.events[:, 1:].T, np.int16),
            "weights": pack_array(self.weights, np.float64),
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "Counts":
        """Read what `to_payload` gave, and raise a ValueError if it is damaged."""
        words, states = list(payload["words"]), [tuple(state) for state in payload["states"]]
        _check_size(len(words), len(states))
        steps = unpack_array(payload["word_steps"], np.int8)
        labels = unpack_array(payload["labels"], np.int16).reshape(3, len(steps))
        weights = unpack_array(payload["weights"], np.float64).reshape(len(steps))
        if not (
            all(isinstance(word, str) and word for word in words)
            and all(isinstance(part, str) for state in states for part in state)
            and all(earlier < later for earlier, later in pairwise(words))
            and states == sorted(set(states))
            and np.isin(steps, (0, 1)).all()
            and steps[0] == 0
            and steps.sum() == len(words) - 1
            and labels.min() >= EDGE
            and labels[1].min() >= 0
            and labels.max() < len(states)
            and ((weights > 0) & (weights < MAX_WEIGHT)).all()
        ):
            raise ValueError("its counts are damaged")
        return cls(words, states, np.column_stack([steps.cumsum(dtype=np.int32), *labels]), weights)


def with_neighbours(labels: np.ndarray, boundaries: np.ndarray) -> np.ndarray:
    """A row of (before, label, after) for each token."""
    before = np.where(boundaries[:-1] > 0, EDGE, np.roll(labels, 1))
    after = np.where(boundaries[1:] > 0, EDGE, np.roll(labels, -1))
    return np.column_stack([before, labels, after])


def renumber(labels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """`numbers[labels]`, keeping EDGE and UNLABELLED."""
    return np.append(numbers, [EDGE, UNLABELLED])[labels]


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What `np.unique(keys, return_inverse=True)` gives for 64-bit integers that are not negative.

    NumPy sorts numbers several times as fast as it finds their order. So where there is room, each
    key carries its place through the sort in its low bits.
    """
    bits = len(keys).bit_length()
    if keys.max(initial=0) >= 1 << (63 - bits):
        return np.unique(keys, return_inverse=True)
    packed = np.sort(keys << bits | np.arange(len(keys)))
    ordered, numbers = packed >> bits, np.empty(len(keys), np.int64)
    is_first = np.diff(ordered, prepend=-1) != 0
    numbers[packed & ((1 << bits) - 1)] = is_first.cumsum() - 1
    return ordered[is_first], numbers


def _sort(items: Sequence[Any]) -> tuple[list[Any], np.ndarray]:
    ordered = sorted(dict.fromkeys(items))  # unlike a set, it keeps any runs that are sorted
    index = {item: number for number, item in enumerate(ordered)}
    return ordered, np.array([index[item] for item in items], np.int64)


def _check_size(n_words: int, n_states: int) -> None:
    check_state_count(n_states)
    if n_words > MAX_WORDS:
        raise ValueError(f"There are {n_words:,} distinct words, and the limit is {MAX_WORDS:,}.")
