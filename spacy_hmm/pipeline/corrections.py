"""The record of a user's corrections, which a component saves apart from its model.

A model that is trained anew starts from nothing, and this record lets it learn them again.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..core.checks import check_number
from ..core.storage import refusing_damage
from .models.model import AUTO

Weight = float | str  # how many times a correction counts, or "auto" for just enough

_LABELS: list[Any] = ["TAG", "POS", "MORPH", "ENT_IOB", "ENT_TYPE"]
LEARNT_ATTRS = [*_LABELS, "LEMMA", "SENT_START"]


def check_weight(weight: Any) -> Weight:
    """Return a weight that is "auto" or above zero, and otherwise raise a ValueError."""
    return AUTO if weight == AUTO else float(check_number("weight", weight, advice=', or "auto"'))


class Corrections:
    """Batches of corrected Docs, oldest first, each with its weight. It never changes.

    The batches stay packed as DocBins, since only a new training reads them.
    """

    def __init__(self, batches: Iterable[tuple[Weight, bytes]] = ()) -> None:
        self._batches = tuple(batches)

    def __bool__(self) -> bool:
        return bool(self._batches)

    def __add__(self, later: "Corrections") -> "Corrections":
        return Corrections(self._batches + later._batches)

    def __sub__(self, other: "Corrections") -> "Corrections":
        return Corrections(batch for batch in self._batches if batch not in other._batches)

    def with_added(
        self, docs: Sequence[Doc], weight: Weight, *, user_data: bool = False
    ) -> "Corrections":
        """A copy that also has the Docs' labels and, if asked, their `user_data`."""
        packed = DocBin(LEARNT_ATTRS, store_user_data=user_data, docs=docs)
        return Corrections([*self._batches, (weight, packed.to_bytes())])

    def by_weight(self, vocab: Vocab) -> dict[Weight, list[Doc]]:
        """The Docs under their weights. Where a text was corrected twice, the later labels win."""
        latest: dict[bytes, tuple[Weight, list[Doc]]] = {}
        for weight, packed in self._batches:
            with refusing_damage("the saved corrections"):
                batch = list(DocBin(store_user_data=True).from_bytes(packed).get_docs(vocab))
            copies = defaultdict(list)
            for doc in batch:
                words = doc.to_array("ORTH").tobytes()
                if words in latest:
                    _fill_gaps(doc, latest[words][1][-1])
                copies[words].append(doc)
            latest |= {words: (weight, docs) for words, docs in copies.items()}
        grouped: defaultdict[Weight, list[Doc]] = defaultdict(list)
        for weight, docs in latest.values():
            grouped[weight] += docs
        return dict(grouped)

    def to_payload(self) -> list[tuple[Weight, bytes]]:
        """The batches as plain data."""
        return list(self._batches)

    @classmethod
    def from_payload(cls, payload: Any) -> "Corrections":
        """Check and rebuild what `to_payload` gave."""
        if not all(isinstance(packed, bytes) for _, packed in payload):
            raise ValueError("its corrections are damaged")
        return cls((check_weight(weight), packed) for weight, packed in payload)


def _fill_gaps(doc: Doc, earlier: Doc) -> None:
    """Give each word that has no labels those that an earlier correction gave it."""
    labels = doc.to_array(_LABELS)
    is_labelled = np.array([bool(t.tag or t.pos or t.morph or t.ent_iob) for t in doc], bool)
    doc.from_array(_LABELS, np.where(is_labelled[:, None], labels, earlier.to_array(_LABELS)))
