"""Annotated Docs to an HMM's counts."""

from collections.abc import Iterable

from spacy.tokens import Doc
from spacy.util import minibatch

from ..hmm.counts import Counts
from .batch import Batch
from .gold import gold_states

DOCS_PER_BATCH = 20_000


def count(docs: Iterable[Doc], *, morph: bool = False, weight: float = 1.0) -> Counts:
    """Count each tagged word once. The Counts of a corpus's parts merge into those of the whole."""
    parts = []
    for some in minibatch(docs, DOCS_PER_BATCH):
        batch = Batch(some)
        states, labels = gold_states(batch, morph)
        parts.append(Counts.of_sequence(*batch.types(), states, labels, batch.boundaries, weight))
    return Counts.merge(parts)
