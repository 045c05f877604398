"""The task of finding entities, whichever model does it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from ...docio.batch import Batch
from ...docio.entities import EntityScheme, gold_entities, preset_constraints
from ...docio.gold import Gold
from ...formats.extensions import ENT_CONFIDENCE
from ...lattice import Lattice, span_probabilities
from ..bundled_models import load_bundled
from ..lattice_component import SEARCH_CONFIG, LatticeComponent, Prediction
from ..models.model import Name
from ..traits import Traits
from .names import constrained, names_to_impose, write_new_types

ASSIGNS = ["doc.ents", "token.ent_iob", "token.ent_type"]
SCORE_WEIGHTS = {"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None}
RECOGNIZER_CONFIG = {**SEARCH_CONFIG, "scorer": {"@scorers": "spacy_hmm.ner_scorer.v1"}}


def score_entities(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """`ents_p`, `ents_r`, `ents_f` and `ents_per_type`."""
    return get_ner_prf(examples)


@registry.scorers("spacy_hmm.ner_scorer.v1")
def make_ner_scorer() -> Callable:
    """Return the function that gives `ents_p`, `ents_r`, `ents_f` and `ents_per_type`."""
    return score_entities


class Recognizer(LatticeComponent):
    """Adds to `doc.ents`, and keeps the entities that are there.

    It is the base of `hmm_ner`, `crf_ner`, and `neural_tagger` with `entities = true`. Its
    arguments are those of `LatticeComponent`.
    """

    gold_attrs = (ENT_IOB, ENT_TYPE)

    @property
    def traits(self) -> Traits:
        """What the component reads and writes."""
        return super().traits._replace(writes=frozenset({"ent"}))

    @property
    def labels(self) -> tuple[str, ...]:
        """The entity types, with any that only listed names have. With no model there are none."""
        self._learn_updates()
        model = self._model
        types = model.label_set.types if model.label_set else ()
        if path := self._unopened_file():
            types = load_bundled(path, _saved_types)
        return tuple(sorted({*types, *model.certain_labels})) if types else ()

    def _read_gold(self, batch: Batch, more_labels: Sequence[str] = ()) -> Gold:
        return gold_entities(batch, more_labels)

    def _lattice(
        self, docs: Sequence[Doc], **changes: Any
    ) -> tuple[Batch, EntityScheme, Lattice, list[Name]]:
        """The lattice under the presets and the listed names, with any changes to the search."""
        model = self.trained
        batch, scheme = model.read(docs), model.label_set
        search = self.search(*preset_constraints(batch, scheme))._replace(**changes)
        lattice = model.lattice(batch, model.scores(batch, search.boundaries), search)
        if names := model.certain_names(batch, search.boundaries):
            names = names_to_impose(names, batch, scheme, lattice.best_path())
            search = constrained(search, names, scheme)
            lattice = model.lattice(batch, model.scores(batch, search.boundaries), search)
        return batch, scheme, lattice, names

    def predict(self, docs: Sequence[Doc]) -> Prediction:
        batch, scheme, lattice, names = self._lattice(docs)
        path, confidence = lattice.best_path(), None
        if self.confidence:
            confidence = span_probabilities(lattice, path, *scheme.spans(path))
            if self.beam and not confidence.all():  # an exact best path may run outside the beam
                wider = self._lattice(docs, beam=2 * self.beam, max_states=None)[2]
                again = span_probabilities(wider, path, *scheme.spans(path))
                confidence = np.where(confidence > 0, confidence, again)
        return Prediction(batch, scheme, path, confidence, names=names)

    def label_probabilities(self, doc: Doc) -> tuple[list[str], np.ndarray]:
        """The probability of each BILUO label at each token, given all the words.

        Args:
            doc: The Doc, which is not changed. The entities that it has are taken as given.

        Returns:
            The labels, and an array of shape (tokens, labels). Whitespace tokens are "O".
        """
        batch, scheme, lattice, _ = self._lattice([doc])
        records, _ = lattice.marginals()
        table = np.zeros((len(batch), len(scheme.names)))
        table[records["token"], records["label"]] = records["probability"]
        return list(scheme.names), batch.words_to_tokens(table.clip(0, 1), scheme.is_background)

    def set_annotations(self, docs: Sequence[Doc], prediction: Prediction) -> None:
        batch, scheme, path, confidence, _, names = prediction
        if list(docs) != batch.docs:
            batch = Batch(docs)
        if names:
            write_new_types(batch, names, scheme)
        if confidence is None:
            scheme.write(batch, path)
            return
        # An entity that an earlier recogniser found keeps that one's confidence.
        settled = [{e.start for e in doc.ents if ENT_CONFIDENCE.get(e) is not None} for doc in docs]
        scheme.write(batch, path)
        of_word = np.ones(len(batch))
        of_word[scheme.spans(path)[0]] = confidence
        of_token = batch.split(batch.words_to_tokens(of_word, 1))
        for doc, values, kept in zip(docs, of_token, settled, strict=True):
            new = [entity for entity in doc.ents if entity.start not in kept]
            found = [((e.start_char, e.end_char), e.label, float(values[e.start])) for e in new]
            ENT_CONFIDENCE.record(doc, found)

    def to_payload(self) -> dict[str, Any]:
        if not self.labels:
            return {"types": None, **self._model.names_payload()}
        model = self.trained
        return {"types": model.label_set.types, **self._model_payload(model)}

    def from_payload(self, payload: dict[str, Any]) -> None:
        types = payload["types"]
        self._load_model(payload, None if types is None else EntityScheme(types))


def _saved_types(payload: dict[str, Any]) -> tuple[str, ...]:
    return tuple(payload["types"])
