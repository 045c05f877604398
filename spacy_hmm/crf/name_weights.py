"""What a gazetteer's matches add to a CRF's scores, and how that is learnt.

These weights are trained after the rest of the CRF, which stays as it would be with no gazetteer.
Trained together, a list that holds most of the corpus's names would teach the CRF that a name which
is not listed is no name.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

import numpy as np

from .gazetteer import MAX_LISTS, NameMatches
from .keys import hash_names
from .name_matcher import NAME_CUT
from .objective import Objective, TrainingData
from .ragged import Ragged
from .training import TrainingSettings, select_weights, train
from .weights import Weights

# What is known of a word in a match, beside its list. Saved models hold these names.
FIELDS = {
    "place": ("inside", "first", "last", "whole"),
    "case": ("as_other", "as_listed"),
    "capitals": ("x_x", "X_x", "x_X", "X_X"),
    "capital": ("x", "X"),
    "neighbours": ("none", "before", "after", "both"),
    "flanked": ("alone", "flanked"),
    "opening": ("within", "opening"),
    "shared": ("one_list", "more_lists"),
}
# Nearly all tell flanked names apart: "Peter" alone is a person, but not in "Peter Hansen".
TEMPLATES = [
    ("place", "capitals", "neighbours"),
    ("place", "capitals", "case", "opening", "flanked"),
    ("list", "place", "capitals", "flanked"),
    ("list", "capital", "flanked"),
    ("list", "capital", "shared", "flanked"),
]
CUT_EVERY = 3  # Training hides every third name that has several words.


class NameAttributes:
    """Numbers every attribute that a word in a name can have, for lists with these labels.

    Lists that are added after training share one extra label, "\\n", which has no weights.
    """

    def __init__(self, labels: list[str]) -> None:
        self.labels = labels
        fields = {"list": (*labels, "\n"), **FIELDS}
        self.names: list[str] = []
        self._strides = np.zeros((len(fields), len(TEMPLATES)))
        self._firsts = np.zeros(len(TEMPLATES))
        for number, template in enumerate(TEMPLATES):
            values, self._firsts[number] = [fields[field] for field in template], len(self.names)
            self.names += map("\t".join, product(["name:" + "+".join(template)], *values))
            for at, field in enumerate(template):
                stride = prod(map(len, values[at + 1 :]))
                self._strides[list(fields).index(field), number] = stride

    def rows(self, found: NameMatches, n_words: int) -> Ragged:
        """Each word's attributes, as positions in `names`. Most words have none."""
        words, matches = found.words()
        order = np.argsort(words, kind="stable")  # names may overlap
        words, of_word = words[order], NameMatches(*np.array(found)[:, matches[order]])
        fields = [
            np.minimum(of_word.lists, len(self.labels)),
            (words == of_word.starts) + 2 * (words + 1 == of_word.stops),
            of_word.as_listed,
            of_word.capitals,
            of_word.capitals > 0,
            of_word.neighbours,
            of_word.neighbours > 0,
            of_word.opens_sentence,
            of_word.is_shared,
        ]
        ids = np.array(fields, float).T @ self._strides + self._firsts
        return Ragged.of(len(TEMPLATES) * np.bincount(words, minlength=n_words), ids.ravel())


class NameWeights:
    """The weights of `NameAttributes`. Read-only, so threads can share it."""

    def __init__(self, attributes: NameAttributes, weights: Weights) -> None:
        self.attributes, self.weights = attributes, weights
        self._rows = weights.index.find(hash_names(attributes.names))

    def added_to(self, candidates: Ragged, found: NameMatches) -> Ragged:
        """The same candidates, with what the names add to their scores."""
        rows = self.attributes.rows(found, len(candidates.starts) - 1)
        return self.weights.added_to(candidates, rows._replace(ids=self._rows[rows.ids]))

    def to_payload(self) -> dict[str, Any]:
        """The weights as plain data."""
        return {"labels": self.attributes.labels, "weights": self.weights.to_payload()}

    @classmethod
    def from_payload(cls, payload: dict[str, Any], n_labels: int) -> "NameWeights":
        """Check and rebuild what `to_payload` gave."""
        attributes = NameAttributes(list(payload["labels"][:MAX_LISTS]))
        return cls(attributes, Weights.from_payload(payload["weights"], n_labels))


def fit_name_weights(
    labels: list[str],
    find_names: Callable[[np.ndarray], NameMatches],
    data: TrainingData,
    objective: Objective,
    parameters: np.ndarray,
    settings: TrainingSettings,
    sharpness: float,
) -> NameWeights:
    """Learn what names add to a CRF whose `objective` was fitted to `data` with `parameters`.

    `find_names` takes sentence boundaries, and gives the matches of lists with these `labels`.
    """
    attributes = NameAttributes(labels)
    boundaries = np.full(data.offsets[-1] + 1, -1, np.int8)
    boundaries[data.offsets] = 1
    # New text has longer names that are not listed, though parts of them are. A list that was drawn
    # from the corpus would never show that, so some names are cut in two.
    found = find_names(boundaries)
    long_starts = np.unique(found.starts[found.stops - found.starts > 1])
    boundaries[long_starts[::CUT_EVERY] + 1] = NAME_CUT
    rows = attributes.rows(find_names(boundaries), len(boundaries) - 1)

    scores = _held_out_scores(data, objective, settings)
    data = data._replace(attributes=rows, candidates=data.candidates._replace(values=scores))
    data = data.take(np.flatnonzero(np.diff(rows.starts[data.offsets])))
    every = np.ones(len(data.agrees), bool)
    weighted = select_weights(data, objective.parts, len(attributes.names), every, 0)
    none = np.zeros_like(objective.learnt)
    name_objective = Objective(weighted, objective.parts, none, none, objective.margins)
    name_objective.fixed = objective.transitions(parameters)
    learnt, _ = train(
        data, name_objective, TrainingSettings(c1=0, c2=1, learn_rate=0.3, seed=settings.seed)
    )
    return NameWeights(attributes, name_objective.weights(sharpness * learnt, attributes.names))


def _held_out_scores(
    data: TrainingData, objective: Objective, settings: TrainingSettings
) -> np.ndarray:
    """The scores of each half of the corpus by a CRF that has learnt only the other half.

    A CRF makes no mistakes on its own training data, so the names would have nothing to correct.
    """
    sequences = np.array_split(np.arange(len(data.offsets) - 1), 2)
    if not len(sequences[1]):
        return data.candidates.values
    halves = [data.take(half) for half in sequences]
    if settings.algorithm != "online":  # Online training is ten times as fast, and close enough.
        settings = replace(settings, algorithm="online", max_iterations=None)
    scores = [
        objective.scorer.score(
            train(other, objective, settings)[0], half.attributes, half.candidates
        )
        for half, other in zip(halves, reversed(halves), strict=True)
    ]
    return (np.concatenate(scores) + data.candidates.values).astype(np.float32)
