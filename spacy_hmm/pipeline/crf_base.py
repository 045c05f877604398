"""What `crf_tagger` and `crf_ner` share: training, saving and inspecting a stacked CRF."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.util import logger

from ..core.checks import check_number
from ..crf.stack import FeatureInputs, LabelScheme, Recipe, StackedCRF, fit_stack
from ..crf.templates import Templates
from ..crf.training import TrainingSettings
from ..crf.weights import STEP, THRESHOLD
from ..docio.batch import Batch
from ..hmm.model import WordHMM
from ..hmm.settings import HMMSettings
from .crf_inputs import EARLIER, FeatureFunction, name_of, read_text
from .earlier import as_at_run_time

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


class CRFMixin:
    """A mixin for a lattice component, which calls `configure` first."""

    hmm_settings: ClassVar[HMMSettings] = HMMSettings()
    sharpness: ClassVar[float]
    name: str

    def configure(
        self,
        templates: Sequence[str],
        features: FeatureFunction | None,
        hmm_weight: float,
        settings: TrainingSettings,
    ) -> None:
        if not (features is None or callable(features)):
            raise ValueError(
                "features must be a registered function of (doc, i), given as "
                f'{{"@misc": "its name"}}; got {features!r}.'
            )
        self.templates, self.features, self.settings = Templates(templates), features, settings
        self.hmm_weight = check_number("hmm_weight", hmm_weight, least=0, most=1)
        self._stack: StackedCRF
        self._trained_with: str | None = None

    @property
    def stack(self) -> StackedCRF:
        """The trained model, or an error that says how to train one."""
        raise NotImplementedError

    @property
    def hmm(self) -> WordHMM:
        return self.stack.hmm

    def knows(self, word: str) -> bool:
        """Whether the word was in the training data, in this letter case."""
        return self.hmm.knows(word)

    def compress(self, threshold: float = THRESHOLD, step: float = STEP) -> None:
        """Drop the weights below `threshold`, and round the rest to multiples of `step`."""
        self._stack = self.stack.with_weights(self.stack.weights.compressed(threshold, step))

    def top_features(self, n: int = 20) -> list[tuple[str, str, float]]:
        """(Attribute, part of a label, weight), the largest weights of either sign first."""
        found = self.stack.weights.state_features(self.stack.part_names)
        return [
            (attribute.replace("\t", "=", 1).replace("\t", "|"), part, weight)
            for attribute, part, weight in found[: check_number("n", n, whole=True)]
        ]

    def top_transitions(self, n: int = 20) -> list[tuple[str, str, float]]:
        """(Label, next label, weight), the largest weights of either sign first."""
        found = self.stack.weights.transition_features(self.stack.scheme.names)
        return found[: check_number("n", n, whole=True)]

    def train_stack(
        self,
        gold: Batch,
        labels: np.ndarray,
        boundaries: np.ndarray,
        scheme: LabelScheme,
        nlp: Language | None,
    ) -> None:
        from tqdm import tqdm

        batch, needs = gold, [source for source in self.templates.sources if source in EARLIER]
        if needs or self.features:
            batch = Batch(as_at_run_time(gold.docs, self.name, nlp, needs))
        text = read_text(batch, self.templates, self.features)
        recipe = Recipe(
            self.templates, self.hmm_weight, self.settings, self.hmm_settings, self.sharpness
        )
        with tqdm(desc=f"Training {self.name}", unit="pass", disable=None, leave=False) as bar:

            def progress(done: int, total: int, objective: float) -> None:
                logger.info("%s: pass %d of %d, objective %.1f", self.name, done, total, objective)
                bar.total = total
                bar.set_postfix_str(f"objective {objective:.1f}", refresh=False)
                bar.update()

            stack = fit_stack(text, labels, boundaries, scheme, recipe, get_string_id, progress)
        self._stack, self._trained_with = stack, name_of(self.features) if self.features else None
        self.trained_here = True

    def read(self, batch: Batch) -> FeatureInputs:
        if self._trained_with and not self.features:
            raise ValueError(
                f"'{self.name}' was trained with the feature function {self._trained_with!r}. "
                "Give it the same function, in the setting `features`."
            )
        return read_text(
            batch, self._stack.templates, self.features if self._trained_with else None
        )

    def model_payload(self) -> dict[str, Any]:
        return {"function": self._trained_with, **self._stack.to_payload()}

    def load_stack(self, payload: dict[str, Any], scheme: LabelScheme) -> None:
        function = None if payload["function"] is None else str(payload["function"])
        self._stack = StackedCRF.from_payload(payload, scheme, get_string_id)
        self._trained_with = function
