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
from ...docio.masks import Masks, grouped
from ...formats.extensions import ENT_CONFIDENCE
from ...lattice import Lattice, span_probabilities
from ..bundled_models import load_bundled
from ..lattice_component import SEARCH_CONFIG, LatticeComponent, Prediction
from ..models.model import Model, Name, Search
from ..traits import Traits
from .names import constrained, names_to_impose, write_new_types

ASSIGNS = ["doc.ents", "token.ent_iob", "token.ent_type"]
SCORE_WEIGHTS = {"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None}
RECOGNIZER_CONFIG = {**SEARCH_CONFIG, "scorer": {"@scorers": "spacy_hmm.ner_scorer.v1"}}
NEAR = 30  # words. Labels further from an entity have next to no bearing on its probability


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

    def _lattice(self, docs: Sequence[Doc]) -> tuple[Batch, Any, Search, Lattice, list[Name]]:
        """The words, the model, and its search and lattice under the presets and listed names."""
        model = self.trained
        batch, scheme = model.read(docs), model.label_set
        search = self.search(*preset_constraints(batch, scheme))
        lattice = _lattice_of(model, batch, search)
        if names := model.certain_names(batch, search.boundaries):
            names = names_to_impose(names, batch, scheme, lattice.best_path())
            search = constrained(search, names, scheme)
            lattice = _lattice_of(model, batch, search)
        return batch, model, search, lattice, names

    def predict(self, docs: Sequence[Doc]) -> Prediction:
        batch, model, search, lattice, names = self._lattice(docs)
        path, confidence = lattice.best_path(), None
        if self.confidence:
            firsts, lasts = model.label_set.spans(path)
            confidence = span_probabilities(lattice, path, firsts, lasts)
            lost = confidence == 0  # an exact best path may run outside the beam
            if search.beam and lost.any():
                spans = firsts[lost], lasts[lost]
                wider = _lattice_of(
                    model, batch, _widened_near(search, path, model.label_set, *spans)
                )
                confidence[lost] = span_probabilities(wider, path, *spans)
        return Prediction(batch, model.label_set, path, confidence, names=names)

    def label_probabilities(self, doc: Doc) -> tuple[list[str], np.ndarray]:
        """The probability of each BILUO label at each token, given all the words.

        Args:
            doc: The Doc, which is not changed. The entities that it has are taken as given.

        Returns:
            The labels, and an array of shape (tokens, labels). Whitespace tokens are "O".
        """
        batch, model, _, lattice, _ = self._lattice([doc])
        scheme, (records, _) = model.label_set, lattice.marginals()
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


def _lattice_of(model: Model, batch: Batch, search: Search) -> Lattice:
    return model.lattice(batch, model.scores(batch, search.boundaries), search)


def _widened_near(
    search: Search, path: np.ndarray, scheme: EntityScheme, firsts: np.ndarray, lasts: np.ndarray
) -> Search:
    """A search with twice the beam. That is costly, so words far from these spans keep the path."""
    is_far = np.ones(len(path), bool)
    for first, last in zip(firsts, lasts, strict=True):
        is_far[max(first - NEAR, 0) : last + NEAR + 1] = False
    masks, far = search.masks or Masks(len(path)), np.flatnonzero(is_far)
    for label, words in grouped(far, path[far]):
        masks.narrow(words, np.arange(len(scheme.names)) == label)
    return search._replace(masks=masks, beam=search.beam and 2 * search.beam, max_states=None)


def _saved_types(payload: dict[str, Any]) -> tuple[str, ...]:
    return tuple(payload["types"])
