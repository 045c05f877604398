"""The task of finding entities, whichever model does it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import registry

from ...docio.batch import Batch
from ...docio.entities import EntityScheme, gold_entities, preset_constraints, write_entities
from ...docio.gold import Gold
from ...lattice import span_probabilities
from ..lattice_component import SEARCH_CONFIG, LatticeComponent, Prediction
from ..traits import Traits

ASSIGNS = ["doc.ents", "token.ent_iob", "token.ent_type"]
SCORE_WEIGHTS = {"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None}
RECOGNIZER_CONFIG = {**SEARCH_CONFIG, "scorer": {"@scorers": "spacy_hmm.ner_scorer.v1"}}

Span.set_extension("ent_confidence", default=None, force=True)


def score_entities(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """`ents_p`, `ents_r`, `ents_f` and `ents_per_type`."""
    return get_ner_prf(examples)


@registry.scorers("spacy_hmm.ner_scorer.v1")
def make_ner_scorer() -> Callable:
    """Return the function that gives `ents_p`, `ents_r`, `ents_f` and `ents_per_type`."""
    return score_entities


class Recognizer(LatticeComponent):
    """Adds to `doc.ents`, and keeps the entities that are there.

    This is the class of `hmm_ner`, `crf_ner`, and `neural_tagger` with `entities = true`. Add one
    with `nlp.add_pipe`. Its arguments are those of `LatticeComponent`.
    """

    @property
    def traits(self) -> Traits:
        """What the component reads, writes and can do."""
        return super().traits._replace(writes=frozenset({"ent"}))

    @property
    def labels(self) -> tuple[str, ...]:
        """The entity types. There are none before training."""
        scheme = self._model.label_set
        return scheme.types if scheme else ()

    def read_gold(self, batch: Batch) -> Gold:
        return gold_entities(batch)

    def predict(self, docs: Sequence[Doc]) -> Prediction:
        model = self.trained
        batch, scheme = model.read(docs), model.label_set
        search = self.search(*preset_constraints(batch, scheme))
        lattice = model.lattice(batch, model.scores(batch, search.boundaries), search)
        path = lattice.best_path()
        if not self.confidence:
            return Prediction(batch, scheme, path)
        return Prediction(
            batch, scheme, path, span_probabilities(lattice, path, *scheme.spans(path))
        )

    def set_annotations(self, docs: Sequence[Doc], prediction: Prediction) -> None:
        batch, scheme, path, confidence = prediction
        if list(docs) != batch.docs:
            batch = Batch(docs)
        earlier = [set() if confidence is None else {e.start for e in doc.ents} for doc in docs]
        write_entities(batch, scheme, path)
        if confidence is not None:
            of_word = np.ones(len(batch))
            of_word[scheme.spans(path)[0]] = confidence
            of_token = batch.split(batch.words_to_tokens(of_word, 1))
            for doc, values, kept in zip(docs, of_token, earlier, strict=True):
                for entity in doc.ents:
                    if entity.start not in kept or entity._.ent_confidence is None:
                        entity._.ent_confidence = float(values[entity.start])

    def to_payload(self) -> dict[str, Any]:
        model = self._model
        if model.label_set is None:
            return {"types": None}
        return {"types": model.label_set.types, **self._model_payload(model)}

    def from_payload(self, payload: dict[str, Any]) -> None:
        types = payload["types"]
        self._load_model(payload, None if types is None else EntityScheme(types))
