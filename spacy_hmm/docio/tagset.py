"""How a tagger's states become annotations."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from spacy.attrs import MORPH, POS, TAG
from spacy.parts_of_speech import IDS as UPOS
from spacy.strings import get_string_id
from spacy.vocab import Vocab

from ..core.states import State, check_state_count
from .batch import Batch

SPACE_TAG = "_SP"
SPACE_STATE = (SPACE_TAG, "SPACE", "_")


class Tagset:
    """The (tag, UPOS, features) states of a model.

    labels   the sorted tags, with the one for whitespace
    columns  each state's index in `labels`
    attrs    the attributes that some state has a value for
    ids      each state's values for `attrs`
    """

    def __init__(self, states: Sequence[Sequence[str]]) -> None:
        self.states: list[State] = [tuple(state) for state in states]
        check_state_count(len(self.states))
        if not self.states or not all(map(_is_state, self.states)):
            raise ValueError("Expected states of a tag, a UPOS tag and features.")
        self.labels = tuple(sorted({SPACE_TAG, *(state[0] for state in self.states)}))
        self.column_of = {tag: column for column, tag in enumerate(self.labels)}
        self.columns = np.array([self.column_of[state[0]] for state in self.states], np.int32)
        parts = [part for part in range(3) if any(state[part] for state in self.states)]
        self.attrs = [(TAG, POS, MORPH)[part] for part in parts]
        ids = [[get_string_id(part) for part in state] for state in self._with_space()]
        self._annotations = np.array(ids, np.uint64)
        self.ids = self._annotations[:-1, parts]
        self._interned_in: Vocab | None = None

    def __reduce__(self) -> tuple[type, tuple[list[State]]]:
        return Tagset, (self.states,)

    def write(self, batch: Batch, path: np.ndarray, overwrite: bool) -> None:
        for doc in batch.docs:
            if doc.vocab is not self._interned_in:
                self.intern(doc.vocab)
        if batch.token_indices is not None and POS not in self.attrs:
            for token in (token for doc in batch.docs for token in doc if token.is_space):
                token.pos_ = "SPACE" if overwrite or not token.pos else token.pos_
        if MORPH in self.attrs:
            features = {SPACE_STATE[2], *(self.states[state][2] for state in set(path.tolist()))}
            for vocab, string in product({doc.vocab for doc in batch.docs}, features):
                vocab.morphology.add(string)
        batch.annotate(self.attrs, self._annotations, path, overwrite)

    def intern(self, vocab: Vocab) -> None:
        """Make the strings readable through `vocab`."""
        for string in {part for state in self._with_space() for part in state}:
            vocab.strings.add(string, allow_transient=False)  # type: ignore[call-arg]
        # In a zone, a string that was first seen as a word is dropped all the same at its end.
        self._interned_in = None if vocab.in_memory_zone else vocab  # type: ignore[attr-defined]

    def _with_space(self) -> list[State]:
        return [*self.states, SPACE_STATE]


def _is_state(state: State) -> bool:
    is_text = len(state) == 3 and all(isinstance(part, str) for part in state)
    return is_text and state[0] != "" and state[1] in UPOS
