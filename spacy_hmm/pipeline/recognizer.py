"""What the entity recognisers share: everything but their scores."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ..docio.batch import Batch
from ..docio.entities import EntityScheme, preset_masks, write_entities
from ..lattice import Lattice, span_probabilities
from ..lattice.trellis import Scores
from .component import AUTO, LatticeComponent, Prediction, check_flag

DEFAULT_CONFIG = {
    "beam": AUTO,
    "max_states": AUTO,
    "confidence": False,
    "n_threads": 1,
    "scorer": {"@scorers": "spacy_hmm.ner_scorer.v1"},
}
ASSIGNS = ["doc.ents", "token.ent_iob", "token.ent_type"]
SCORE_WEIGHTS = {"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None}

Span.set_extension("ent_confidence", default=None, force=True)


def score_entities(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    return get_ner_prf(examples)


@registry.scorers("spacy_hmm.ner_scorer.v1")
def make_ner_scorer() -> Callable:
    return score_entities


class LatticeRecognizer(LatticeComponent):
    """A subclass gives `scores`, `model_payload` and `load_model`, and sets `_scheme`."""

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        *,
        confidence: bool = False,
        scorer: Callable | None = score_entities,
        **search: Any,
    ) -> None:
        LatticeComponent.__init__(self, vocab, name, scorer=scorer, **search)
        self.confidence = check_flag("confidence", confidence)
        self._scheme: EntityScheme | None = None

    def scores(
        self, batch: Batch, masks: np.ndarray, boundaries: np.ndarray
    ) -> tuple[Scores, np.ndarray]:
        """The model's scores, -inf where `scheme.forbidden`, and the boundaries to search with."""
        raise NotImplementedError

    def model_payload(self) -> Any:
        raise NotImplementedError

    def load_model(self, payload: Any, scheme: EntityScheme) -> None:
        """Check `payload` against `scheme`, and assign only once nothing more can fail."""
        raise NotImplementedError

    @property
    def scheme(self) -> EntityScheme:
        if self._scheme is None:
            raise ValueError(
                f"'{self.name}' has no model. Train it with `spacy-hmm train CORPUS --component "
                f"{self.format.kind} --output DIR`, with `spacy train`, or with "
                "`ner.initialize(lambda: examples, nlp=nlp)`."
            )
        return self._scheme

    @property
    def labels(self) -> tuple[str, ...]:
        """The entity types."""
        return self._scheme.types if self._scheme else ()

    def lattice(self, scores: Scores, boundaries: np.ndarray, masks: np.ndarray) -> Lattice:
        constraints: dict[str, Any] = {"masks": masks, "allowed": self.scheme.allowed}
        return Lattice(scores, boundaries, **self.pruning, **constraints, n_threads=self.n_threads)

    def predict(self, docs: Sequence[Doc]) -> Prediction:
        batch, scheme = Batch(docs), self.scheme
        masks, boundaries = preset_masks(batch, scheme)
        lattice = self.lattice(*self.scores(batch, masks, boundaries), masks)
        path = lattice.best_path()
        if not self.confidence:
            return Prediction(batch, path, None)
        return Prediction(batch, path, span_probabilities(lattice, path, *scheme.spans(path)))

    def set_annotations(self, docs: Sequence[Doc], prediction: Prediction) -> None:
        batch, path, confidence = prediction
        if list(docs) != batch.docs:
            batch = Batch(docs)
        earlier = [set() if confidence is None else {e.start for e in doc.ents} for doc in docs]
        write_entities(batch, self.scheme, path)
        if confidence is not None:
            of_word = np.ones(len(batch))
            of_word[self.scheme.spans(path)[0]] = confidence
            of_token = batch.split(batch.words_to_tokens(of_word, 1))
            for doc, values, kept in zip(docs, of_token, earlier, strict=True):
                for entity in doc.ents:
                    if entity.start not in kept or entity._.ent_confidence is None:
                        entity._.ent_confidence = float(values[entity.start])

    def to_payload(self) -> dict[str, Any]:
        if self._scheme is None:
            return {"types": None}
        return {"types": self.labels, "pruning": self.pruning, "model": self.model_payload()}

    def from_payload(self, payload: dict[str, Any]) -> None:
        if payload["types"] is None:
            if self._scheme:
                raise ValueError("it was saved untrained, and would replace a trained model")
            return
        scheme = EntityScheme(payload["types"])
        pruning = self.resolve_pruning(payload["pruning"])
        self.load_model(payload["model"], scheme)
        self._scheme, (self.beam, self.max_states) = scheme, pruning
