"""The hidden Markov model, as the components hold it."""

from typing import Any

import numpy as np
from spacy.strings import get_string_id

from ...core.checks import check_flag
from ...docio.batch import Batch
from ...docio.gold import Gold, LabelSet
from ...hmm import Counts, HMMSettings, WordHMM, WordScores
from .direct import best_path
from .model import AUTO, Model


class HMMModel(Model):
    """A model that is trained by counting, under the given settings."""

    hmm: WordHMM

    def __init__(self, settings: HMMSettings) -> None:
        self.settings = settings

    def fit(self, gold: Gold, name: str) -> None:
        states = gold.label_set.states
        counts = Counts.of_sequence(*gold.batch.types(), states, gold.labels, gold.boundaries)
        self.estimate(counts, self.settings, gold.label_set)

    def estimate(self, counts: Counts, settings: HMMSettings, label_set: LabelSet) -> None:
        """Take on the HMM of these counts."""
        self.use(WordHMM(counts, settings, get_string_id, _permitted(label_set)), label_set)

    def use(self, hmm: WordHMM, label_set: LabelSet) -> None:
        """Take on an HMM that is already estimated."""
        if hmm.states != label_set.states:
            raise ValueError("its counts do not match its labels")
        self.hmm, self.label_set = hmm, label_set

    def scores(self, batch: Batch, boundaries: np.ndarray) -> WordScores:
        return self.hmm.scores(batch.keys, boundaries, batch.text)

    def to_payload(self) -> dict[str, Any]:
        return self.hmm.to_payload()

    def from_payload(self, payload: dict[str, Any], label_set: LabelSet) -> None:
        self.use(WordHMM.from_payload(payload, get_string_id, _permitted(label_set)), label_set)


class ScreenedHMMModel(HMMModel):
    """An HMM that can drop unlikely states before the search, if `screen` is on.

    At "auto", a new model has the screen on, and a loaded one as it was saved.
    """

    def __init__(self, settings: HMMSettings, screen: bool | str = AUTO) -> None:
        super().__init__(settings)
        self._given_screen = None if screen == AUTO else check_flag("screen", screen)
        self.choose_screen(True)

    def choose_screen(self, default: bool) -> None:
        """Set `screen` as the user asked, or else to `default`."""
        self.screen = default if self._given_screen is None else self._given_screen

    def use(self, hmm: WordHMM, label_set: LabelSet) -> None:
        super().use(hmm.prepared(self.screen), label_set)

    def scores(self, batch: Batch, boundaries: np.ndarray) -> WordScores:
        return self.hmm.scores(
            batch.keys, boundaries, batch.text, screen=self.screen, spacing=batch.spacing
        )

    @property
    def has_direct_search(self) -> bool:
        return True

    def best_path(
        self, batch: Batch, beam: float | None, max_states: int | None, starts: np.ndarray | None
    ) -> np.ndarray:
        hmm = self.hmm
        screen = hmm.screen if self.screen else None
        return best_path(batch, hmm.arcs, screen, hmm.settings.order, beam, max_states, starts)

    def to_payload(self) -> dict[str, Any]:
        return self.hmm.to_payload(self.screen) | {"screen": self.screen}

    def from_payload(self, payload: dict[str, Any], label_set: LabelSet) -> None:
        self.choose_screen(check_flag("screen", payload["screen"]))
        super().from_payload(payload, label_set)
        self.lexicon = self.hmm.lexicon


def _permitted(label_set: LabelSet) -> np.ndarray | None:
    return None if label_set.forbidden is None else ~label_set.forbidden
