"""A CRF over words, stacked on an HMM.

score(label) = the CRF's weights + hmm_weight * log P(label at this token, by the HMM)
               + the weights of any listed name that the token is in
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..core.checks import check_flag, check_number
from ..core.states import UNLABELLED, State
from ..hmm import Counts, HMMSettings, WordHMM
from ..lattice import SparseChainScores
from .attributes import Attributes
from .gazetteer import Gazetteer
from .keys import KeyIndex, hash_names
from .name_matcher import hash_words
from .name_weights import NameWeights, fit_name_weights
from .objective import Objective, TrainingData
from .posteriors import HMMPosteriors, jackknife
from .ragged import Ragged
from .templates import HashedStrings, Strings, Templates
from .training import Progress, TrainingSettings, select_weights, train
from .weights import Weights, fill_rows

FLOOR = -7.0  # for entities, and where none is pruned, the HMM's log posteriors stop at this
LONGEST_SEQUENCE = 256
FEW_LABELS = 17  # those of four entity types


class LabelScheme(NamedTuple):
    """The labels of a task, as the CRF needs to know them.

    Attributes:
        states: How the HMM knows them. They are sorted.
        names: How the templates know them.
        parts: The names of each label's parts. Labels learn from those with a part in common.
        margins: For each label, by how much it must win in training.
        forbidden: Flags for the ill-formed transitions, or None. Where there are any, label 0 must
            be able to fill any gap, as "O" can. It is never pruned, so a path is always left.
    """

    states: list[State]
    names: list[str]
    parts: list[list[str]]
    margins: np.ndarray
    forbidden: np.ndarray | None = None

    @property
    def permitted(self) -> np.ndarray | None:
        """The opposite of `forbidden`, as the HMM takes it."""
        return None if self.forbidden is None else ~self.forbidden


class FeatureInputs(NamedTuple):
    """What the attributes of a run of words are made from.

    Attributes:
        keys: Each word's key.
        spell: Gives the text of the word at a position.
        annotations: The "tag" and "pos" of an earlier component, where a template reads them.
        extra: The attributes from a user's feature function, if there is one.
        gazetteer: The names to weigh, if there are any.
        spaces: With a gazetteer, flags for the words that a space follows.
    """

    keys: np.ndarray
    spell: Callable[[int], str]
    annotations: dict[str, Strings]
    extra: Attributes | None
    gazetteer: Gazetteer | None = None
    spaces: np.ndarray = np.empty(0, np.uint8)


class Recipe(NamedTuple):
    """How to train a `StackedCRF`.

    Attributes:
        templates: What the CRF looks at.
        hmm_weight: The weight of the HMM's log posteriors. At 0 they neither score nor prune.
        settings: Those of the CRF's training.
        hmm_settings: Those of the HMM.
        sharpness: Scales the trained scores. Margins and pruning make a CRF too sure of itself.
    """

    templates: Templates
    hmm_weight: float
    settings: TrainingSettings
    hmm_settings: HMMSettings
    sharpness: float


class StackedCRF:
    """A trained HMM and the CRF that rescores its posteriors. It never changes once built."""

    def __init__(
        self,
        scheme: LabelScheme,
        hmm: WordHMM,
        hmm_weight: float,
        prunes: bool,
        templates: Templates,
        weights: Weights,
        part_names: list[str],
        name_weights: NameWeights | None,
    ) -> None:
        if hmm.states != scheme.states or len(part_names) != weights.parts.max() + 1:
            raise ValueError("its parts do not have the same labels")
        if name_weights and not np.array_equal(name_weights.weights.parts, weights.parts):
            raise ValueError("the weights of its gazetteer are for other labels")
        self.scheme, self.hmm, self.name_weights = scheme, hmm, name_weights
        self.hmm_weight = check_number("hmm_weight", hmm_weight, least=0, most=1)
        self.prunes = check_flag("prunes", prunes)
        self.templates, self.weights, self.part_names = templates, weights, part_names
        self._transitions = weights.transitions.copy()
        if scheme.forbidden is not None:
            self._transitions[scheme.forbidden] = -np.inf
        words = hmm.counts.words
        self._word_index = KeyIndex(np.array([hmm.key_of(word) for word in words], np.uint64))
        self._word_hashes = templates.hash("word", words)
        self._name_hashes = hash_words(words if name_weights else [])
        self._label_hashes = templates.hash("hmm", scheme.names)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return StackedCRF, self._arguments(self.weights)

    def with_weights(self, weights: Weights) -> "StackedCRF":
        """A copy with other weights, such as compressed ones."""
        return StackedCRF(*self._arguments(weights))

    def _arguments(self, weights: Weights) -> tuple[Any, ...]:
        below = self.scheme, self.hmm, self.hmm_weight, self.prunes
        return *below, self.templates, weights, self.part_names, self.name_weights

    def scores(self, text: FeatureInputs, posteriors: HMMPosteriors) -> SparseChainScores:
        """The scores of each word's candidates, to be searched within `posteriors.boundaries`."""
        candidates = _candidates(posteriors, self.scheme, self.hmm_weight, self.prunes)
        templates, index = self.templates, self.weights.index
        rows = self._word_index.find(text.keys)
        unknown = [*map(text.spell, (rows < 0).nonzero()[0].tolist())]
        sources = {
            "word": HashedStrings(self._word_hashes, rows, templates.hash("word", unknown)),
            "hmm": HashedStrings(self._label_hashes, posteriors.best, self._label_hashes),
            **{name: templates.hashed(name, own) for name, own in text.annotations.items()},
        }
        attributes = templates.find(sources, posteriors.boundaries, candidates.starts, index)
        if text.extra:
            attributes = attributes.beside(text.extra.rows(index))
        scores = self.weights.score(attributes, candidates)
        if self.name_weights and text.gazetteer:
            hashed = self._name_hashes.take(rows, axis=0)
            hashed[rows < 0] = hash_words(unknown)
            found = text.gazetteer.find(hashed, text.spaces, posteriors.boundaries)
            scores = self.name_weights.added_to(candidates._replace(values=scores), found)
        return SparseChainScores(candidates.starts, candidates.ids, scores, self._transitions)

    def to_payload(self) -> dict[str, Any]:
        """The model as plain data, without its labels."""
        return {
            "hmm": self.hmm.to_small_payload() if self.weights.step else self.hmm.to_payload(),
            "hmm_weight": self.hmm_weight,
            "prunes": self.prunes,
            "templates": self.templates.names,
            "weights": self.weights.to_payload(),
            "part_names": self.part_names,
            **({"name_weights": self.name_weights.to_payload()} if self.name_weights else {}),
        }

    @classmethod
    def from_payload(
        cls, payload: dict[str, Any], scheme: LabelScheme, key_of: Callable[[str], int]
    ) -> "StackedCRF":
        """Check and rebuild what `to_payload` gave. `key_of` gives a word's key."""
        name_weights = payload.get("name_weights")
        return cls(
            scheme,
            WordHMM.from_payload(payload["hmm"], key_of, scheme.permitted),
            payload["hmm_weight"],
            payload["prunes"],
            Templates(payload["templates"]),
            Weights.from_payload(payload["weights"], len(scheme.states)),
            [str(name) for name in payload["part_names"]],
            name_weights and NameWeights.from_payload(name_weights, len(scheme.states)),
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
    """Train an HMM, and a CRF on the posteriors that the HMM would give to unseen text.

    `labels` has each word's position in `scheme`, or UNLABELLED. `boundaries` is positive where a
    sentence starts, and after the last word.
    """
    n_labels = len(scheme.states)
    forbidden = scheme.forbidden
    forbidden = np.zeros((n_labels + 1, n_labels + 1), bool) if forbidden is None else forbidden
    _, first, word_ids = np.unique(text.keys, return_index=True, return_inverse=True)
    words = Strings([*map(text.spell, first.tolist())], word_ids)
    sentences = np.where(boundaries > 0, np.int8(1), np.int8(-1))
    can_start = ~forbidden[-1, :-1][labels] | (labels == UNLABELLED)
    pieces = _cut_long_sentences(sentences, can_start)

    def fit_hmm(labels: np.ndarray) -> WordHMM:
        counts = Counts.of_sequence(*words, scheme.states, labels, sentences)
        return WordHMM(counts, recipe.hmm_settings, key_of, scheme.permitted)

    posteriors = jackknife(fit_hmm, text.keys, text.spell, labels, pieces)
    prunes = _is_worth_pruning(scheme, recipe, text)
    candidates = _candidates(posteriors, scheme, recipe.hmm_weight, prunes)
    strings = {"word": words, "hmm": Strings(scheme.names, posteriors.best), **text.annotations}
    names, attributes = recipe.templates.collect(strings, sentences, candidates.starts)
    if text.extra:
        names = list(dict.fromkeys(names + text.extra.names))  # both may have a "bias"
        attributes = attributes.beside(text.extra.rows(KeyIndex(hash_names(names))))

    # A token whose label the HMM pruned counts as unlabelled, with the rest of its entity. Were the
    # label put back, the CRF would learn that the least likely candidate is right.
    owners, spans = candidates.owners(), np.cumsum(can_start)
    is_gold = candidates.ids == labels[owners]
    is_lost = np.bincount(spans, np.bincount(owners, is_gold) == 0)[spans] > 0
    agrees = is_gold | is_lost[owners]
    data = TrainingData(np.flatnonzero(pieces > 0), attributes, candidates, agrees)

    part_names, parts = _number_parts(scheme.parts)
    plausible = is_gold | (candidates.values > np.float32(FLOOR * recipe.hmm_weight))
    rows = select_weights(data, parts, len(names), plausible, recipe.settings.min_freq)
    if recipe.settings.min_freq <= 1:
        rows = fill_rows(rows, len(part_names))
    objective = Objective(rows, parts, ~forbidden, forbidden, scheme.margins)
    parameters, _ = train(data, objective, recipe.settings, progress)
    weights = objective.weights(recipe.sharpness * parameters, names)
    if recipe.settings.compress:
        weights = weights.compressed()
    name_weights = None
    if text.gazetteer:
        find = partial(text.gazetteer.find, hash_words(words.distinct)[words.ids], text.spaces)
        name_weights = fit_name_weights(
            text.gazetteer.labels,
            find,
            data,
            objective,
            parameters,
            recipe.settings,
            recipe.sharpness,
        )
    below = scheme, fit_hmm(labels), recipe.sharpness * recipe.hmm_weight, prunes
    return StackedCRF(*below, recipe.templates, weights, part_names, name_weights)


def _is_worth_pruning(scheme: LabelScheme, recipe: Recipe, text: FeatureInputs) -> bool:
    """A few entity types are cheap to score, and a listed name may be one that the HMM missed."""
    of_entities = scheme.forbidden is not None
    keeps_all = of_entities and (len(scheme.states) <= FEW_LABELS or text.gazetteer)
    return recipe.hmm_weight > 0 and not keeps_all


def _candidates(
    posteriors: HMMPosteriors, scheme: LabelScheme, hmm_weight: float, prunes: bool
) -> Ragged:
    """The labels to score at each token, with the HMM's share of their scores."""
    if not prunes:
        candidates = posteriors.for_every_label(len(scheme.states), FLOOR)
    elif scheme.forbidden is None:
        candidates = posteriors.candidates
    else:
        candidates = posteriors.with_background(0, FLOOR)
    return candidates._replace(values=candidates.values * np.float32(hmm_weight))


def _cut_long_sentences(boundaries: np.ndarray, can_start: np.ndarray) -> np.ndarray:
    """A corpus that marks no sentences must still fall into folds and minibatches."""
    offsets = np.flatnonzero(boundaries > 0)
    places = np.arange(len(can_start)) - np.repeat(offsets[:-1], np.diff(offsets))
    pieces = boundaries.copy()
    pieces[:-1][(places % LONGEST_SEQUENCE == 0) & can_start] = 1
    return pieces


def _number_parts(parts: list[list[str]]) -> tuple[list[str], np.ndarray]:
    """The distinct parts, and a row for each label of their numbers, padded with -1."""
    numbers: dict[str, int] = {}
    table = np.full((len(parts), max(map(len, parts))), -1, np.int32)
    for row, names in zip(table, parts, strict=True):
        row[: len(names)] = [numbers.setdefault(name, len(numbers)) for name in names]
    return list(numbers), table
