"""The `hmm_ner` component."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.training import Example
from spacy.vocab import Vocab

from ..core.storage import ModelFormat
from ..docio.batch import Batch
from ..docio.entities import EntityScheme, gold_entities
from ..docio.gold import training_docs
from ..hmm.counts import Counts
from ..hmm.model import WordHMM
from ..hmm.settings import HMMSettings
from ..lattice.trellis import Scores
from .recognizer import ASSIGNS, DEFAULT_CONFIG, SCORE_WEIGHTS, LatticeRecognizer

# Every word counts as rare, and so may take any label. One that had only ever begun an entity
# could otherwise not end a sentence.
ENTITY_SETTINGS = HMMSettings(rare_count=1e8)


@Language.factory(
    "hmm_ner",
    assigns=ASSIGNS,
    default_config={"order": 2, **DEFAULT_CONFIG},
    default_score_weights=SCORE_WEIGHTS,
)
def make_hmm_ner(
    nlp: Language,
    name: str,
    order: int,
    beam: float | int | str | None,
    max_states: int | str | None,
    confidence: bool,
    n_threads: int,
    scorer: Callable | None,
) -> "HMMRecognizer":
    return HMMRecognizer(
        nlp.vocab,
        name,
        order=order,
        beam=beam,
        max_states=max_states,
        confidence=confidence,
        n_threads=n_threads,
        scorer=scorer,
    )


class HMMRecognizer(LatticeRecognizer):
    """An entity recogniser that is trained by counting."""

    kind = "hmm_ner"
    format = ModelFormat(kind, 1)

    def __init__(
        self, vocab: Vocab, name: str = "hmm_ner", *, order: int = 2, **options: Any
    ) -> None:
        super().__init__(vocab, name, **options)
        self.settings = replace(ENTITY_SETTINGS, order=order)
        self._hmm: WordHMM

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Train on the examples, in place of any earlier model."""
        if (docs := training_docs(get_examples, nlp)) is None:
            return
        batch = Batch(docs)
        scheme, labels, boundaries = gold_entities(batch)
        counts = Counts.of_sequence(*batch.types(), scheme.states, labels, boundaries)
        hmm = WordHMM(counts, self.settings, get_string_id, ~scheme.forbidden)
        self._hmm, self._scheme, self.trained_here = hmm, scheme, True

    def scores(
        self, batch: Batch, masks: np.ndarray, boundaries: np.ndarray
    ) -> tuple[Scores, np.ndarray]:
        return self._hmm.scores(batch.keys, boundaries, batch.text), boundaries

    def model_payload(self) -> dict[str, Any]:
        return self._hmm.to_payload()

    def load_model(self, payload: dict[str, Any], scheme: EntityScheme) -> None:
        hmm = WordHMM.from_payload(payload, get_string_id, ~scheme.forbidden)
        if hmm.states != scheme.states:
            raise ValueError("its counts do not match its entity types")
        self._hmm = hmm
