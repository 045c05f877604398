"""A CRF over words, stacked on an HMM.

score(label) = the CRF's weights + hmm_weight * log P(label at this token, by the HMM)
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..core.states import UNLABELLED, State
from ..hmm.counts import Counts
from ..hmm.model import WordHMM
from ..hmm.settings import HMMSettings
from ..lattice.columns import ColumnScores
from .attributes import Attributes
from .guide import HMMPosteriors, jackknife
from .keys import Index, hash_names
from .objective import Objective, Sample
from .ragged import Ragged
from .templates import Source, Strings, Templates
from .training import Progress, TrainingSettings, check_range, select_weights, train
from .weights import Weights, fill_rows

FLOOR = -7.0
LONGEST_SEQUENCE = 256


class LabelScheme(NamedTuple):
    """The labels.

    states     how the HMM knows them. Sorted
    names      how the templates know them
    parts      the names of each one's parts, as in Layout
    margins    as in Objective
    forbidden  the ill-formed transitions, or None. Pruning could leave no well-formed path, so
               where there are any, every label is a candidate at every token
    """

    states: list[State]
    names: list[str]
    parts: list[list[str]]
    margins: np.ndarray
    forbidden: np.ndarray | None = None

    @property
    def permitted(self) -> np.ndarray | None:
        return None if self.forbidden is None else ~self.forbidden


class FeatureInputs(NamedTuple):
    """Words end to end. `spell(i)` is the word with the key `keys[i]`."""

    keys: np.ndarray
    spell: Callable[[int], str]
    annotations: dict[str, Strings]
    extra: Attributes | None


class Recipe(NamedTuple):
    """How to train.

    sharpness  scales the trained scores. Margins and pruning make a CRF too sure of itself
    """

    templates: Templates
    hmm_weight: float
    settings: TrainingSettings
    hmm_settings: HMMSettings
    sharpness: float


class StackedCRF:
    """Read-only once built."""

    def __init__(
        self,
        scheme: LabelScheme,
        hmm: WordHMM,
        hmm_weight: float,
        templates: Templates,
        weights: Weights,
        part_names: list[str],
    ) -> None:
        if hmm.states != scheme.states or len(part_names) != weights.parts.max() + 1:
            raise ValueError("its parts do not have the same labels")
        self.scheme, self.hmm = scheme, hmm
        self.hmm_weight = check_range("hmm_weight", hmm_weight, 0, 1)
        self.templates, self.weights, self.part_names = templates, weights, part_names
        self._transitions = weights.transitions.copy()
        if scheme.forbidden is not None:
            self._transitions[scheme.forbidden] = -np.inf
        words = hmm.counts.words
        self._known = Index(np.array([hmm.key_of(word) for word in words], np.uint64))
        self._word_fields = templates.hash("word", words)
        self._label_fields = templates.hash("hmm", scheme.names)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        parts = self.hmm, self.hmm_weight, self.templates, self.weights, self.part_names
        return StackedCRF, (self.scheme, *parts)

    def with_weights(self, weights: Weights) -> "StackedCRF":
        parts = self.hmm, self.hmm_weight, self.templates, weights, self.part_names
        return StackedCRF(self.scheme, *parts)

    def scores(self, text: FeatureInputs, hints: HMMPosteriors) -> ColumnScores:
        """Search them with `hints.boundaries`."""
        columns = _columns(hints, self.scheme, self.hmm_weight)
        templates, index, rows = self.templates, self.weights.index, self._known.find(text.keys)
        unknown = templates.hash("word", [*map(text.spell, (rows < 0).nonzero()[0].tolist())])
        sources = {
            "word": Source(self._word_fields, rows, unknown),
            "hmm": Source(self._label_fields, hints.best, self._label_fields),
            **{name: templates.source(name, own) for name, own in text.annotations.items()},
        }
        features = templates.find(sources, hints.boundaries, columns.starts, index)
        if text.extra:
            features = features.beside(text.extra.rows(index))
        scores = self.weights.score(features, columns)
        return ColumnScores(columns.starts, columns.ids, scores, self._transitions)

    def to_payload(self) -> dict[str, Any]:
        return {
            "hmm": self.hmm.to_payload(),
            "hmm_weight": self.hmm_weight,
            "templates": self.templates.names,
            "weights": self.weights.to_payload(),
            "part_names": self.part_names,
        }

    @classmethod
    def from_payload(
        cls, payload: dict[str, Any], scheme: LabelScheme, key_of: Callable[[str], int]
    ) -> "StackedCRF":
        return cls(
            scheme,
            WordHMM.from_payload(payload["hmm"], key_of, scheme.permitted),
            payload["hmm_weight"],
            Templates(payload["templates"]),
            Weights.from_payload(payload["weights"], len(scheme.states)),
            [str(name) for name in payload["part_names"]],
        )


def fit_stack(
    text: FeatureInputs,
    labels: np.ndarray,
    boundaries: np.ndarray,
    scheme: LabelScheme,
    recipe: Recipe,
    key_of: Callable[[str], int],
    progress: Progress | None = None,
) -> StackedCRF:
    n_labels = len(scheme.states)
    forbidden = scheme.forbidden
    forbidden = np.zeros((n_labels + 1, n_labels + 1), bool) if forbidden is None else forbidden
    _, first, word_ids = np.unique(text.keys, return_index=True, return_inverse=True)
    words = Strings([*map(text.spell, first.tolist())], word_ids)
    sentences = np.where(boundaries > 0, np.int8(1), np.int8(-1))
    pieces = _cut_long_sentences(sentences, ~forbidden[-1, :-1][labels] | (labels == UNLABELLED))

    def fit_hmm(labels: np.ndarray) -> WordHMM:
        counts = Counts.of_sequence(*words, scheme.states, labels, sentences)
        return WordHMM(counts, recipe.hmm_settings, key_of, scheme.permitted)

    hints = jackknife(fit_hmm, text.keys, text.spell, labels, pieces)
    columns = _columns(hints, scheme, recipe.hmm_weight)
    strings = {"word": words, "hmm": Strings(scheme.names, hints.best), **text.annotations}
    names, features = recipe.templates.collect(strings, sentences, columns.starts)
    if text.extra:
        names = list(dict.fromkeys(names + text.extra.names))  # both may have a "bias"
        features = features.beside(text.extra.rows(Index(hash_names(names))))

    # A token whose label the HMM pruned counts as unlabelled. Were the label put back, the CRF
    # would learn that the least likely candidate is right.
    owners = columns.owners()
    is_gold = columns.ids == labels[owners]
    agrees = is_gold | (np.bincount(owners, is_gold) == 0)[owners]
    sample = Sample(np.flatnonzero(pieces > 0), features, columns, agrees)

    part_names, parts = _number_parts(scheme.parts)
    plausible = is_gold | (columns.values > np.float32(FLOOR * recipe.hmm_weight))
    rows = select_weights(sample, parts, len(names), plausible, recipe.settings.min_freq)
    if recipe.settings.min_freq <= 1:
        rows = fill_rows(rows, len(part_names))
    objective = Objective(rows, parts, ~forbidden, forbidden, scheme.margins)
    parameters, _ = train(sample, objective, recipe.settings, progress)
    weights = objective.weights(recipe.sharpness * parameters, names)
    if recipe.settings.compress:
        weights = weights.compressed()
    hmm_weight = recipe.sharpness * recipe.hmm_weight
    return StackedCRF(scheme, fit_hmm(labels), hmm_weight, recipe.templates, weights, part_names)


def _columns(hints: HMMPosteriors, scheme: LabelScheme, hmm_weight: float) -> Ragged:
    prunes = hmm_weight and scheme.forbidden is None
    columns = hints.columns if prunes else hints.for_every_label(len(scheme.states), FLOOR)
    return Ragged(columns.starts, columns.ids, columns.values * np.float32(hmm_weight))


def _cut_long_sentences(boundaries: np.ndarray, can_start: np.ndarray) -> np.ndarray:
    """A corpus that marks no sentences must still fall into folds and minibatches."""
    offsets = np.flatnonzero(boundaries > 0)
    places = np.arange(len(can_start)) - np.repeat(offsets[:-1], np.diff(offsets))
    pieces = boundaries.copy()
    pieces[:-1][(places % LONGEST_SEQUENCE == 0) & can_start] = 1
    return pieces


def _number_parts(parts: list[list[str]]) -> tuple[list[str], np.ndarray]:
    numbers: dict[str, int] = {}
    table = np.full((len(parts), max(map(len, parts))), -1, np.int32)
    for row, names in zip(table, parts, strict=True):
        row[: len(names)] = [numbers.setdefault(name, len(numbers)) for name in names]
    return list(numbers), table
