"""The CRF over words, as the components hold it."""

import copy
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.util import logger

from ...core.checks import check_number
from ...core.reporting import progress
from ...crf import (
    FeatureInputs,
    Gazetteer,
    HMMPosteriors,
    LabelScheme,
    Recipe,
    StackedCRF,
    Templates,
    TrainingSettings,
    fit_stack,
    reach,
    screened_beam,
    settled,
)
from ...docio.batch import Batch
from ...docio.gold import Gold, LabelSet
from ...hmm import HMMSettings, WordHMM
from ...lattice import Lattice, Scores
from .crf_inputs import EARLIER_LAYERS, FeatureFunction, name_of, read_inputs, read_layer
from .crf_names import ListedNames, find_names
from .direct import best_gated_path, best_stacked_path
from .model import Model, Name, Search

TRAINING_CONFIG = {
    "features": None,
    "algorithm": "online",
    "c1": 0.3,
    "c2": 0.1,
    "max_iterations": None,
    "min_freq": 0,
    "seed": 0,
    "compress": False,
}


class CRFModel(Model):
    """A CRF that weighs an HMM's marginals together with features of its own, or has no HMM.

    Args:
        templates: What it looks at, such as "suffix3[-1]".
        function: The user's function for more features, or None.
        hmm_weight: The weight of the HMM's log marginals.
        training: The optimiser's settings.
        hmm_settings: Those of the HMM beneath it.
        margin: In training, how far a label that is not the background must beat the others.
        sharpness: What the trained scores are scaled by, so that confidence is not overstated.
        reads_spacing: Whether the HMM heeds spaces, line breaks, quotes and Title Case.
    """

    crf: StackedCRF
    names = ListedNames()
    needs_tags = True  # whether it is an error if a template reads a tag that is not set

    def __init__(
        self,
        templates: Sequence[str],
        function: FeatureFunction | None,
        hmm_weight: float,
        training: TrainingSettings,
        hmm_settings: HMMSettings,
        margin: float,
        sharpness: float,
        reads_spacing: bool = False,
    ) -> None:
        if not (function is None or callable(function)):
            raise ValueError(
                "features must be a registered function of (doc, i), given as "
                f'{{"@misc": "its name"}}; got {function!r}.'
            )
        check_number("hmm_weight", hmm_weight, least=0, most=1)
        self.recipe = Recipe(Templates(templates), hmm_weight, training, hmm_settings, sharpness)
        self.function, self.margin, self.reads_spacing = function, margin, reads_spacing
        self.reads = frozenset(EARLIER_LAYERS).intersection(self.recipe.templates.sources)
        self.reads_docs = bool(self.reads or function)
        self._trained_with: str | None = None  # the name of the feature function

    def read(self, docs: Iterable[Doc]) -> Batch:
        # The bundled recogniser finds no sentences, and would make one name of a list of names.
        batch = Batch(docs, self.verbatim, self.bundled and self.crf.hmm is None, self.spelling)
        if self.names.weighed or self.names.certain:
            self.names.keep_in_one_sentence(batch)
        return batch

    def fit(self, gold: Gold, name: str) -> None:
        inputs = read_inputs(gold.batch, self.recipe.templates, self.function, self.needs_tags)
        self.names, is_worth_weighing = self.names.sorted_by(gold)
        if is_worth_weighing:
            inputs = self._with_names(inputs, gold.batch)
        scheme, recipe = self._scheme(gold.label_set), self.recipe._replace(lexicon=self.lexicon)
        with progress(None, f"Training {name}", "passes") as bar:

            def report(done: int, total: int, objective: float) -> None:
                logger.info("%s: pass %d of %d, objective %.1f", name, done, total, objective)
                bar.total = total
                bar.set_postfix_str(f"objective {objective:.1f}", refresh=False)
                bar.update()

            self.crf = fit_stack(
                inputs, gold.labels, gold.boundaries, scheme, recipe, get_string_id, report
            )
        self._trained_with = name_of(self.function) if self.function else None
        self.label_set = gold.label_set

    def scores(self, batch: Batch, boundaries: np.ndarray) -> Scores:
        """The HMM's scores, if there is one. The CRF's then depend on its search, in `lattice`."""
        if self.crf.hmm is None:
            return self.crf.scores(self._inputs(batch), boundaries)
        spacing = batch.spacing if self.reads_spacing else None
        return self.crf.hmm.scores(
            batch.keys, boundaries, batch.text, screen=self.crf.screen, spacing=spacing
        )

    def lattice(self, batch: Batch, scores: Scores, search: Search) -> Lattice:
        if self.crf.hmm is None:
            return search._replace(boundaries=settled(search.boundaries)).over(scores)
        first = search._replace(beam=screened_beam(search.beam)) if self.crf.screen else search
        found = HMMPosteriors.of(first.over(scores), search.boundaries, search.beam, self.crf.trust)
        rescored = self.crf.scores(self._inputs(batch), found.boundaries, found)
        return search._replace(boundaries=found.boundaries).over(rescored)

    @property
    def has_direct_search(self) -> bool:
        """Whether nothing but the words and its HMM bears on its labels."""
        return self.crf.reads_only_words and not (self._trained_with or self.names.certain)

    def best_path(
        self, batch: Batch, beam: float | None, max_states: int | None, starts: np.ndarray | None
    ) -> np.ndarray:
        crf, hmm = self.crf, self.crf.hmm
        assert hmm is not None and self.reads_spacing
        screen, hmm_beam = (hmm.screen, screened_beam(beam)) if crf.screen else (None, beam)
        first_pass = hmm.arcs, screen, hmm.settings.order, hmm_beam, reach(beam), crf.trust
        return best_stacked_path(
            batch, *first_pass, crf.scorer, crf.scheme.names, beam, max_states, starts
        )

    @property
    def is_plain(self) -> bool:
        """Whether it has a gate, and no listed names, so that `gated_path` will do."""
        has_names = self.names.weighed or self.names.certain
        return self.crf.gate is not None and not has_names

    def gated_path(self, batch: Batch, beam: float | None, max_states: int | None) -> np.ndarray:
        """The best path of a plain model under no masks, found in one compiled call."""
        layers = self.crf.templates.sources[1:]
        earlier = [read_layer(batch, name, self.needs_tags) for name in layers]
        return best_gated_path(batch, earlier, self.crf.scorer, beam, max_states)

    def _inputs(self, batch: Batch) -> FeatureInputs:
        if self._trained_with and not self.function:
            raise ValueError(
                f"The CRF was trained with the feature function {self._trained_with!r}. "
                "Give it the same function, in the setting `features`."
            )
        function = self.function if self._trained_with else None
        inputs = read_inputs(batch, self.crf.templates, function, self.needs_tags)
        return self._with_names(inputs, batch) if self.crf.name_weights else inputs

    def _with_names(self, inputs: FeatureInputs, batch: Batch) -> FeatureInputs:
        weighed = self.names.weighed
        return inputs._replace(lists=weighed.labels, find_names=partial(find_names, weighed, batch))

    @property
    def certain_labels(self) -> list[str]:
        return [label for label, names in self.names.certain.lists.items() if label and names]

    def certain_names(self, batch: Batch, boundaries: np.ndarray) -> list[Name]:
        return self.names.find_certain(batch, boundaries)

    def add_names(self, new: Gazetteer, by_hand: Gazetteer) -> None:
        """Add the `new` names, of which some came `by_hand`. Warns of any that can do nothing."""
        self.names = self.names.with_names(new, by_hand, self.label_set)

    @property
    def hmm(self) -> WordHMM | None:
        """The HMM beneath the CRF, if it has one, which holds the counts of the training words."""
        return self.crf.hmm

    def compressed(self, threshold: float, step: float) -> "CRFModel":
        """A copy without the weights below `threshold`, and the rest in multiples of `step`."""
        model = copy.copy(self)
        model.crf = self.crf.compressed(threshold, step)
        return model

    def features(self) -> list[tuple[str, str, float]]:
        """Each (feature, part of a label, weight), the largest weights of either sign first."""
        features = self.crf.weights.state_features(self.crf.part_names)
        if self.crf.name_weights:
            features += self.crf.name_weights.weights.state_features(self.crf.part_names)
        return [
            (attribute.replace("\t", "=", 1).replace("\t", "|"), part, weight)
            for attribute, part, weight in sorted(features, key=lambda found: -abs(found[2]))
        ]

    def transitions(self) -> list[tuple[str, str, float]]:
        """Each (label, next label, weight), the largest weights of either sign first."""
        return self.crf.weights.transition_features(self.crf.scheme.names)

    def to_payload(self) -> dict[str, Any]:
        return {"function": self._trained_with, **self.crf.to_payload(), **self.names_payload()}

    def names_payload(self) -> dict[str, Any]:
        return {"gazetteer": self.names.to_payload()} if self.names.all.labels else {}

    def load_names(self, payload: dict[str, Any], label_set: LabelSet | None) -> None:
        # Names that were added before there was a model are meant for the one that comes.
        waiting = ListedNames() if self.label_set else self.names
        self.label_set, saved = label_set, payload.get("gazetteer")
        self.names = ListedNames.from_payload(saved) if saved else ListedNames()
        if waiting.all:
            self.add_names(waiting.all, waiting.by_hand)

    def from_payload(self, payload: dict[str, Any], label_set: LabelSet) -> None:
        self._trained_with = None if payload["function"] is None else str(payload["function"])
        self.crf = StackedCRF.from_payload(payload, self._scheme(label_set), get_string_id)
        self.lexicon = self.hmm.lexicon if self.hmm else None
        self.load_names(payload, label_set)

    def _scheme(self, labels: LabelSet) -> LabelScheme:
        margins = self.margin * ~labels.is_background
        return LabelScheme(labels.states, labels.names, labels.parts(), margins, labels.forbidden)
