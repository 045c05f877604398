"""Which examples of a training loop a model has met, so that it counts each just once.

spaCy's usual loop shows `initialize` a sample, and then shows `update` the corpus in every epoch.
"""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import pairwise

import numpy as np
from spacy.tokens import Doc, DocBin
from spacy.util import minibatch

from ..docio.batch import Batch
from .corrections import LEARNT_ATTRS

MAX_WAITING_TOKENS = 1_000_000  # more are learnt at once, to free their memory
_DOCS_AT_ONCE = 256


class Updates:
    """The annotated Docs that a component has met, and those that it has yet to learn.

    Args:
        attrs: The token attributes that, with the words, tell one Doc from another.
        has_seen_all: Whether `initialize` read the whole corpus, as it does under `spacy train`.

    Attributes:
        waiting: Copies of the Docs, since their owner may change them or end their memory zone.
        is_learning: Whether the component is now learning those.
    """

    def __init__(self, attrs: Iterable[int], has_seen_all: bool) -> None:
        self._attrs, self._has_seen_all = list(attrs), has_seen_all
        self._seen: set[bytes] = set()
        self.is_learning = False
        self.clear_waiting()

    def clear_waiting(self) -> None:
        """Let no Docs wait."""
        self.waiting, self.n_waiting_tokens = DocBin(LEARNT_ATTRS), 0

    def noting(self, docs: Iterable[Doc]) -> Iterator[Doc]:
        """Yield the Docs, and note each as seen."""
        for some in minibatch(docs, _DOCS_AT_ONCE):
            if not self._has_seen_all:
                self._seen.update(self._fingerprints(some))
            yield from some

    def unseen(self, docs: Iterable[Doc]) -> dict[bytes, Doc]:
        """The distinct Docs that have not been seen, under their fingerprints."""
        if self._has_seen_all:
            return {}
        docs = list(docs)
        pairs = zip(self._fingerprints(docs), docs, strict=True)
        return {fingerprint: doc for fingerprint, doc in pairs if fingerprint not in self._seen}

    def add(self, new: dict[bytes, Doc]) -> None:
        """Put what `unseen` returned among the Docs that are waiting to be learnt."""
        self._seen.update(new)
        for doc in new.values():
            self.waiting.add(doc)
            self.n_waiting_tokens += len(doc)

    def _fingerprints(self, docs: list[Doc]) -> list[bytes]:
        """A hash of each Doc's words and labels."""
        batch = Batch(docs)
        rows = np.column_stack([batch.keys, batch.read(self._attrs)])
        parts = (rows[start:end] for start, end in pairwise(batch.offsets.tolist()))
        return [blake2b(part.tobytes(), digest_size=8).digest() for part in parts]
