"""`hmm_ner`: a `Recognizer` that is trained by counting."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ...core.states import UNLABELLED
from ...docio.batch import Batch
from ...docio.counting import count_weighted
from ...docio.entities import NO_ENTITIES, gold_entities
from ...hmm import Counts, HMMSettings
from ..hmm_component import HMMComponent
from ..migrations import FORMATS
from ..models.hmm import HMMModel
from .recognizer import ASSIGNS, RECOGNIZER_CONFIG, SCORE_WEIGHTS, Recognizer

# Every word counts as rare, and so may take any label. One that had only ever begun an entity
# could otherwise not end a sentence.
ENTITY_SETTINGS = HMMSettings(rare_count=1e8)


@Language.factory(
    "hmm_ner",
    assigns=ASSIGNS,
    default_config={"order": 2, **RECOGNIZER_CONFIG},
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
    """Make an `hmm_ner` from its settings."""
    return HMMRecognizer(
        nlp.vocab,
        name,
        HMMModel(replace(ENTITY_SETTINGS, order=order)),
        beam=beam,
        max_states=max_states,
        confidence=confidence,
        n_threads=n_threads,
        scorer=scorer,
    )


class HMMRecognizer(Recognizer, HMMComponent):
    """A `Recognizer` that holds an HMM."""

    format = FORMATS["hmm_ner"]

    def mistakes(self, docs: list[Doc]) -> np.ndarray:
        cleared = [doc.copy() for doc in docs]
        for doc in cleared:
            doc.set_ents([], default="missing")
        _, scheme, given, _ = gold_entities(Batch(docs), self.labels)
        found = gold_entities(Batch(self.pipe(cleared)), scheme.types).labels  # type: ignore[attr-defined]
        return (given != UNLABELLED) & (given != found)

    def with_added_counts(self, batch: Batch, weights: np.ndarray) -> "HMMRecognizer":
        _, scheme, labels, boundaries = gold_entities(batch, self.labels)
        other = self.with_model(self.trained)
        with other._replacing_model() as model:
            # A new type may sort before the others, and so give their labels new numbers.
            state_of = dict(zip(scheme.names, scheme.states, strict=True))
            known = replace(model.hmm.counts, states=[*map(state_of.get, model.label_set.names)])
            added = count_weighted(batch, scheme.states, labels, boundaries, weights)
            model.estimate(Counts.merge([known, added]), model.hmm.settings, scheme)
        return other

    def _train_further(self, docs: list[Doc]) -> None:
        batch = self.trained.read(docs)
        self._hold(self.with_added_counts(batch, np.ones(len(batch))).trained)

    def _check_corrections(self, batch: Batch) -> list[str]:
        _, scheme, labels, _ = gold_entities(batch, self.labels)
        if (labels == UNLABELLED).all():
            raise ValueError(NO_ENTITIES)
        return sorted({*scheme.types} - {*self.labels})  # type: ignore[attr-defined]
