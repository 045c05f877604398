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
from ...docio.masks import Masks
from ...docio.roots import add_root_hook
from ...formats.extensions import ENT_CONFIDENCE
from ..lattice_component import SEARCH_CONFIG, Prediction
from ..traits import Traits
from .names import write_new_types
from .span_labeller import SpanLabeller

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


class Recognizer(SpanLabeller):
    """Adds to `doc.ents`, and keeps the entities that are there.

    It is the base of `hmm_ner`, `crf_ner`, and `neural_tagger` with `entities = true`. Its
    arguments are those of `LatticeComponent`.
    """

    gold_attrs = (ENT_IOB, ENT_TYPE)

    @property
    def traits(self) -> Traits:
        """What the component reads and writes."""
        return super().traits._replace(writes=frozenset({"ent"}))

    def _read_gold(self, batch: Batch, more_labels: Sequence[str] = ()) -> Gold:
        return gold_entities(batch, more_labels)

    def _constraints(self, batch: Batch, scheme: EntityScheme) -> tuple[np.ndarray, Masks]:
        return preset_constraints(batch, scheme)

    def set_annotations(self, docs: Sequence[Doc], prediction: Prediction) -> None:
        batch, scheme, path, confidence, _, names = prediction
        if list(docs) != batch.docs:
            batch = Batch(docs)
        add_root_hook(docs)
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
