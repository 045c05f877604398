"""A CRF over words, stacked on an HMM, or on a gate that only tells where entities may be.

score(label) = the CRF's weights + hmm_weight * log P(label at this token, by the HMM)
               + the weights of any listed name that the token is in
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from ..core.checks import check_flag, check_number
from ..core.states import UNLABELLED, State
from ..hmm import Counts, HMMSettings, WordHMM
from ..lattice import Scores
from ..lexicon import Lexicon
from .attributes import Attributes
from .gate import fit_gate, gated_candidates
from .gazetteer import NameMatches
from .keys import KeyIndex, hash_names
from .name_weights import NameWeights, fit_name_weights
from .objective import Objective, TrainingData
from .posteriors import HMMPosteriors, Trust, jackknife
from .pruning import FLOOR
from .ragged import Ragged
from .scores import Scorer
from .templates import LOOKED_UP, Strings, Templates
from .training import Progress, TrainingSettings, select_weights, train
from .usual import UsualLabels, fit_usual_labels
from .weights import STEP, THRESHOLD, Weights, fill_rows

LONGEST_SEQUENCE = 256
FEW_LABELS = 17  # those of four entity types
WORDS_TO_SCREEN = 250  # in the corpus, for each label. With fewer, the screen costs accuracy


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
    def kinds(self) -> list[str]:
        """Each label's tag, which is its first part, or its entity type, which is its last."""
        return [parts[0] if self.forbidden is None else parts[-1] for parts in self.parts]

    @property
    def permitted(self) -> np.ndarray | None:
        """The opposite of `forbidden`, as the HMM takes it."""
        return None if self.forbidden is None else ~self.forbidden


class FeatureInputs(NamedTuple):
    """What the attributes of a run of words are made from.

    Attributes:
        sources: The "word"s, and the "tag" and "pos" of an earlier component if they are read.
        extra: The attributes from a user's feature function, if there is one.
        lists: The labels of the lists of names that are weighed.
        find_names: Takes sentence boundaries and finds those names, or is None if there are none.
    """

    sources: dict[str, Strings]
    extra: Attributes | None = None
    lists: Sequence[str] = ()
    find_names: Callable[[np.ndarray], NameMatches] | None = None


class Recipe(NamedTuple):
    """How to train a `StackedCRF`.

    Attributes:
        templates: What the CRF looks at.
        hmm_weight: The weight of the HMM's log posteriors. At 0 they neither score nor prune.
        settings: Those of the CRF's training.
        hmm_settings: Those of the HMM.
        sharpness: Scales the trained scores. Margins and pruning make a CRF too sure of itself.
        lexicon: For the HMM's guesses, through which the CRF learns what it says.
    """

    templates: Templates
    hmm_weight: float
    settings: TrainingSettings
    hmm_settings: HMMSettings
    sharpness: float
    lexicon: Lexicon | None = None


@dataclass(eq=False)
class StackedCRF:
    """A trained CRF and what picks its candidates. It never changes once built.

    Attributes:
        prunes: Whether the HMM chooses the candidates.
        hmm: None for a recogniser that neither weighs nor reads one.
        gate: Without an HMM, what chooses the candidates. If it is None too, all are scored.
        usual: The words' usual labels, if a template reads them or there is no HMM.
        screen: Whether the HMM drops unlikely states before its search. A recogniser's must not,
            since no well-formed path might be left.
        reads_only_words: Whether it needs no earlier tags, and weighs no listed names.
    """

    scheme: LabelScheme
    templates: Templates
    weights: Weights
    part_names: list[str]
    name_weights: NameWeights | None
    hmm_weight: float
    prunes: bool
    hmm: WordHMM | None
    gate: Weights | None
    usual: UsualLabels | None
    screen: bool

    def __post_init__(self) -> None:
        scheme, weights, names = self.scheme, self.weights, self.name_weights
        states = self.hmm.states if self.hmm else scheme.states
        if states != scheme.states or len(self.part_names) != weights.parts.max() + 1:
            raise ValueError("its parts do not have the same labels")
        if names and not np.array_equal(names.weights.parts, weights.parts):
            raise ValueError("the weights of its gazetteer are for other labels")
        check_number("hmm_weight", self.hmm_weight, least=0, most=1)
        if self.hmm is None and _needs_hmm(scheme, self.templates, self.hmm_weight):
            raise ValueError("it lacks its HMM")
        if check_flag("screen", self.screen) and scheme.forbidden is not None:
            raise ValueError("a recogniser has no screen")
        if self.hmm:
            self.hmm.prepared(self.screen)
        self.trust = _trust(scheme, self.hmm_weight, check_flag("prunes", self.prunes))
        self.reads_only_words = not names and {"word", "hmm"}.issuperset(self.templates.sources)
        transitions = weights.transitions.copy()
        if scheme.forbidden is not None:
            transitions[scheme.forbidden] = -np.inf
        self.scorer = Scorer(self.templates.hasher, weights, self.gate, self.usual, transitions)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return StackedCRF, tuple(getattr(self, field.name) for field in fields(self))

    def compressed(self, threshold: float = THRESHOLD, step: float = STEP) -> "StackedCRF":
        """A copy without the weights below `threshold`, and the rest in multiples of `step`."""
        gate = self.gate and self.gate.compressed()
        return replace(self, weights=self.weights.compressed(threshold, step), gate=gate)

    @property
    def n_words(self) -> int:
        """How many distinct words it knows."""
        if self.hmm:
            return len(self.hmm.counts.words)
        return self.usual.n_words if self.usual else 0

    def knows(self, word: str) -> bool:
        """Whether the word was in the training corpus, in this letter case."""
        words = self.hmm or self.usual
        return words is not None and words.knows(word)

    def scores(
        self, text: FeatureInputs, sentences: np.ndarray, posteriors: HMMPosteriors | None = None
    ) -> Scores:
        """The scores of each word's candidates, given the HMM's `posteriors` if there is one."""
        sources, candidates = text.sources, None
        if posteriors:
            sources = sources | {"hmm": Strings.of(posteriors.best, self.scheme.names)}
            candidates = posteriors.candidates
        elif self.gate is None:
            candidates = Ragged.every_label(len(sentences) - 1, len(self.scheme.states))
        if candidates and text.extra:
            candidates = self.weights.added_to(candidates, text.extra.rows(self.weights.index))
        if candidates and self.name_weights and text.find_names:
            candidates = self.name_weights.added_to(candidates, text.find_names(sentences))
        return self.scorer.scores(
            [sources[name] for name in self.templates.sources], sentences, candidates
        )

    def to_payload(self) -> dict[str, Any]:
        """The model as plain data, without its labels. Unless compressed, it opens quickly."""
        hmm, is_small = self.hmm, self.weights.step > 0
        return {
            "hmm": hmm and (hmm.to_small_payload() if is_small else hmm.to_payload(self.screen)),
            "hmm_weight": self.hmm_weight,
            "prunes": self.prunes,
            "templates": self.templates.names,
            "weights": self.weights.to_quick_payload(),
            "part_names": self.part_names,
            **({"name_weights": self.name_weights.to_payload()} if self.name_weights else {}),
            **({"gate": self.gate.to_quick_payload()} if self.gate else {}),
            **({"usual": self.usual.to_payload()} if self.usual else {}),
            **({"screen": True} if self.screen else {}),
        }

    @classmethod
    def from_payload(
        cls, payload: dict[str, Any], scheme: LabelScheme, key_of: Callable[[str], int]
    ) -> "StackedCRF":
        """Check and rebuild what `to_payload` gave. `key_of` gives a word's key."""
        hmm, name_weights, gate = payload["hmm"], payload.get("name_weights"), payload.get("gate")
        return cls(
            scheme,
            Templates(payload["templates"]),
            Weights.from_payload(payload["weights"], len(scheme.states)),
            [str(name) for name in payload["part_names"]],
            name_weights and NameWeights.from_payload(name_weights, len(scheme.states)),
            payload["hmm_weight"],
            payload["prunes"],
            None if hmm is None else WordHMM.from_payload(hmm, key_of, scheme.permitted),
            None if gate is None else Weights.from_payload(gate, 2),
            UsualLabels.from_payload(payload["usual"]) if "usual" in payload else None,
            payload.get("screen", False),
        )


def fit_stack(
    text: FeatureInputs,
    labels: np.ndarray,
    boundaries: np.ndarray,
    scheme: LabelScheme,
    recipe: Recipe,
    key_of: Callable[[str], int],
    progress: Progress | None = None,
    fit_hmm: Callable[[np.ndarray], WordHMM] | None = None,
) -> StackedCRF:
    """Train a CRF, on the posteriors that an HMM would give to unseen text or else behind a gate.

    `labels` has each word's position in `scheme`, or UNLABELLED. `boundaries` is positive where a
    sentence starts, and after the last word. `fit_hmm` makes an HMM from such labels, if it is not
    to be the recipe's, which counts every word.
    """
    n_labels = len(scheme.states)
    forbidden = scheme.forbidden
    forbidden = np.zeros((n_labels + 1, n_labels + 1), bool) if forbidden is None else forbidden
    sources, (words, word_ids) = text.sources, text.sources["word"].distinct()
    sentences = settled(boundaries)
    can_start = ~forbidden[-1, :-1][labels] | (labels == UNLABELLED)
    pieces = _cut_long_sentences(sentences, can_start)
    offsets = np.flatnonzero(pieces > 0)

    def count_all(labels: np.ndarray) -> WordHMM:
        counts = Counts.of_sequence(words, word_ids, scheme.states, labels, sentences)
        return WordHMM(
            counts, recipe.hmm_settings, key_of, scheme.permitted, lexicon=recipe.lexicon
        )

    hmm, gate, usual, prunes = None, None, None, _is_worth_pruning(scheme, recipe, text)
    needs_hmm = _needs_hmm(scheme, recipe.templates, recipe.hmm_weight)
    is_ample = np.count_nonzero(labels != UNLABELLED) >= WORDS_TO_SCREEN * n_labels
    screen = scheme.forbidden is None and bool(is_ample)
    if not needs_hmm or recipe.templates.reads.intersection(LOOKED_UP):
        usual, looked_up = fit_usual_labels(sources["word"], labels, scheme.kinds, offsets)
        sources = sources | looked_up
    if needs_hmm:
        fit_hmm = fit_hmm or count_all
        trust = _trust(scheme, recipe.hmm_weight, prunes)
        posteriors = jackknife(fit_hmm, sources["word"], labels, pieces, trust, screen)
        hmm, candidates = fit_hmm(labels), posteriors.candidates
        sources = sources | {"hmm": Strings.of(posteriors.best, scheme.names)}
    elif text.extra or text.find_names:  # a gate would be blind to what these know
        candidates = Ragged.every_label(len(labels), n_labels)
    else:
        gate, passes = fit_gate(
            recipe.templates, sources, labels, sentences, offsets, recipe.settings
        )
        candidates = gated_candidates(passes, n_labels)
    names, attributes = recipe.templates.collect(sources, sentences, candidates.starts)
    if text.extra:
        names = list(dict.fromkeys(names + text.extra.names))  # both may have a "bias"
        attributes = attributes.beside(text.extra.rows(KeyIndex(hash_names(names))))

    # A token whose label was pruned counts as unlabelled, with the rest of its entity. Were the
    # label put back, the CRF would learn that the least likely candidate is right.
    owners, spans = candidates.owners(), np.cumsum(can_start)
    is_gold = candidates.ids == labels[owners]
    is_lost = np.bincount(spans, np.bincount(owners, is_gold) == 0)[spans] > 0
    agrees = is_gold | is_lost[owners]
    data = TrainingData(offsets, attributes, candidates, agrees)

    part_names, parts = _number_parts(scheme.parts)
    plausible = is_gold | (candidates.values > np.float32(FLOOR) * np.float32(recipe.hmm_weight))
    rows = select_weights(data, parts, len(names), plausible, recipe.settings.min_freq)
    if recipe.settings.min_freq <= 1:
        rows = fill_rows(rows, len(part_names))
    objective = Objective(rows, parts, ~forbidden, forbidden, scheme.margins)
    parameters, _ = train(data, objective, recipe.settings, progress)
    weights = objective.weights(recipe.sharpness * parameters, names)
    name_weights = None
    if text.find_names:
        name_weights = fit_name_weights(
            list(text.lists),
            text.find_names,
            data,
            objective,
            parameters,
            recipe.settings,
            recipe.sharpness,
        )
    crf = StackedCRF(
        scheme,
        recipe.templates,
        weights,
        part_names,
        name_weights,
        recipe.sharpness * recipe.hmm_weight,
        prunes,
        hmm,
        gate,
        usual,
        screen,
    )
    return crf.compressed() if recipe.settings.compress else crf


def settled(boundaries: np.ndarray) -> np.ndarray:
    """The same sentence boundaries, but with none where they were left open."""
    return np.where(boundaries > 0, np.int8(1), np.int8(-1))


def _needs_hmm(scheme: LabelScheme, templates: Templates, hmm_weight: float) -> bool:
    """A tagger always does, to find the sentences."""
    return scheme.forbidden is None or hmm_weight > 0 or "hmm" in templates.sources


def _is_worth_pruning(scheme: LabelScheme, recipe: Recipe, text: FeatureInputs) -> bool:
    """A few entity types are cheap to score, and a listed name may be one that the HMM missed."""
    of_entities = scheme.forbidden is not None
    keeps_all = of_entities and (len(scheme.states) <= FEW_LABELS or text.find_names)
    return recipe.hmm_weight > 0 and not keeps_all


def _trust(scheme: LabelScheme, hmm_weight: float, prunes: bool) -> Trust:
    """Where some transitions are forbidden, label 0 is never pruned."""
    if not prunes:
        return Trust(hmm_weight, len(scheme.states))
    return Trust(hmm_weight, 0 if scheme.forbidden is None else 1)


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
