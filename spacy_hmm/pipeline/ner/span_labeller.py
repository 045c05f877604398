"""What finding entities and finding noun chunks share: a search over BILUO labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ...docio.batch import Batch
from ...docio.entities import EntityScheme, sentence_constraints
from ...docio.masks import Masks, grouped
from ...lattice import Lattice, span_probabilities
from ..bundled_models import bundled_labels
from ..lattice_component import LatticeComponent, Prediction
from ..models.model import Model, Name, Search
from .names import constrained, names_to_impose

NEAR = 30  # words. Labels further from a span have next to no bearing on its probability


class SpanLabeller(LatticeComponent):
    """Finds spans that do not overlap, each with a type. A subclass reads and writes them.

    A `Prediction` has a confidence for each span. The arguments are those of `LatticeComponent`.
    """

    @property
    def labels(self) -> tuple[str, ...]:
        """The types, with any that only listed names have. With no model there are none."""
        self._learn_updates()
        model = self._model
        types = model.label_set.types if model.label_set else ()
        if path := self._unopened_file():
            types = bundled_labels(path)
        return tuple(sorted({*types, *model.certain_labels})) if types else ()

    def _constraints(self, batch: Batch, scheme: EntityScheme) -> tuple[np.ndarray, Masks]:
        """The boundaries and the masks of a search."""
        return sentence_constraints(batch, scheme)

    def _lattice(self, docs: Sequence[Doc]) -> tuple[Batch, Any, Search, Lattice, list[Name]]:
        """The words, the model, and its search and lattice under the presets and listed names."""
        model = self.trained
        batch, scheme = model.read(docs), model.label_set
        search = self.search(*self._constraints(batch, scheme))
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
            doc: The Doc, which is not changed. A recogniser takes its entities as given.

        Returns:
            The labels, and an array of shape (tokens, labels). Whitespace tokens are "O".
        """
        batch, model, _, lattice, _ = self._lattice([doc])
        scheme, (records, _) = model.label_set, lattice.marginals()
        table = np.zeros((len(batch), len(scheme.names)))
        table[records["token"], records["label"]] = records["probability"]
        return list(scheme.names), batch.words_to_tokens(table.clip(0, 1), scheme.is_background)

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
