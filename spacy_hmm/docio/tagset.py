"""Tags as labels: read from annotated Docs, and written back."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np
from spacy.attrs import MORPH, POS, TAG
from spacy.parts_of_speech import IDS as UPOS
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..core.states import UNLABELLED, State, check_state_count, completed, without_context
from .batch import Batch
from .gold import Gold, new_label_error
from .missing_tags import with_likely_tags

SPACE_TAG = "_SP"
NO_TAG = "_"  # written for a kind of word that the corpus gives a UPOS, but never a tag
SPACE_STATE = (SPACE_TAG, "SPACE", "_")
SHORTEST_POSITIONAL_TAG = 6
NO_TAGS = (
    "The training data holds no tagged words: token.tag_ is empty throughout. If it has only "
    "UPOS, or is not a DocBin, read it with spacy_hmm.Corpus.v1 or `spacy-hmm train`. To keep the "
    "tagger as it is and train the rest, use `nlp.select_pipes`, or source and freeze it."
)


class Tagset:
    """The `LabelSet` of a tagger, whose states are each a (tag, UPOS, features).

    Attributes:
        hides_features: Whether the states' features only serve the model, and are not written.
        tags: The sorted tags, with the one for whitespace.
        shown: Each state without what only serves the model. Several may then be alike.
        written: Each of those as it is written to a token, and last that of whitespace.
        index_of: Each tag's index in `tags`.
        tag_of_state: The index in `tags` of each state's tag.
        attrs: Those of TAG, POS and MORPH that are written, and that some state has a value for.
        ids: Each state's values for `attrs`.
    """

    forbidden = None

    def __init__(self, states: Sequence[Sequence[str]], hides_features: bool = False) -> None:
        self.hides_features = hides_features
        self.states: list[State] = [tuple(state) for state in states]
        check_state_count(len(self.states))
        if not self.states or not all(map(_is_state, self.states)):
            raise ValueError("Expected states of a tag, a UPOS tag and features.")
        self.shown = [(*s[:2], "") if hides_features else without_context(s) for s in self.states]
        self.written = [*((tag or NO_TAG, *rest) for tag, *rest in self.shown), SPACE_STATE]
        self.tags = tuple(sorted({tag for tag, *_ in self.written}))
        self.index_of = {tag: index for index, tag in enumerate(self.tags)}
        self.tag_of_state = np.array(
            [self.index_of[tag] for tag, *_ in self.written[:-1]], np.int32
        )
        self.names = ["/".join(filter(None, state)) for state in self.states]
        self.is_background = np.zeros(len(self.states), bool)
        parts = [part for part in range(3) if any(state[part] for state in self.shown)]
        self.attrs = [(TAG, POS, MORPH)[part] for part in parts]
        ids = [[get_string_id(part) for part in state] for state in self.written]
        self._annotations = np.array(ids, np.uint64)
        self.ids = self._annotations[:-1, parts]
        self._interned_in: Vocab | None = None

    def __reduce__(self) -> tuple[type, tuple[list[State], bool]]:
        return Tagset, (self.states, self.hides_features)

    def parts(self) -> list[list[str]]:
        """Each state's tag, UPOS and features, and each letter of a positional tag like Czech's."""
        lengths = {len(tag) for tag, _, _ in self.states}
        is_positional = len(lengths) == 1 and min(lengths) >= SHORTEST_POSITIONAL_TAG
        return [
            [
                tag,
                *([f"pos={pos}"] if pos else []),
                *(features.split("|") if features else []),
                *(f"tag[{k}]={c}" for k, c in enumerate(tag) if is_positional and c != "-"),
            ]
            for tag, pos, features in self.states
        ]

    def labels_for(self, name: str) -> np.ndarray:
        """The states that have this tag or, if none has, this UPOS."""
        has_tag, has_pos = (np.array(self.states)[:, :2] == name).T & bool(name)
        return has_tag if has_tag.any() else has_pos

    def aligned(self, example: Example) -> Doc:
        values = [[key or 0 for key in example.get_aligned(attr)] for attr in (TAG, POS, MORPH)]
        doc = Doc(example.reference.vocab, [token.text for token in example.predicted])
        return doc.from_array([TAG, POS, MORPH], np.array(values, np.uint64).T.copy())

    def agreeing(self, gold: Batch) -> np.ndarray:
        ours = np.array(self.shown)
        states, labels = gold_states(gold, MORPH in self.attrs)
        rows = np.ones((len(states) + 1, len(ours)), bool)  # the last is for UNLABELLED
        for row, state in zip(rows, states, strict=False):
            row &= (ours[:, 0] == state[0]) | (not state[0])
            if not row.any():
                raise new_label_error(state[0])
            for part in (1, 2):  # a missing part, or a new pairing, leaves the choice open
                if state[part] and (narrower := row & (ours[:, part] == state[part])).any():
                    row &= narrower
        return rows[labels]

    def states_with(self, tags: Iterable[str]) -> np.ndarray:
        """A flag for each state: whether it has one of these tags."""
        named = np.zeros(len(self.tags), bool)
        named[[self.index_of[tag] for tag in tags]] = True
        return named[self.tag_of_state]

    def write(self, batch: Batch, path: np.ndarray, overwrite: bool) -> None:
        """Give each word its state on the path. Unless `overwrite`, what is set already stays."""
        is_interned = True
        for doc in batch.docs:
            if doc.vocab is not self._interned_in:
                self.intern(doc.vocab)
                is_interned = False
        if batch.token_indices is not None and POS not in self.attrs:
            for token in (token for doc in batch.docs for token in doc if token.is_space):
                token.pos_ = "SPACE" if overwrite or not token.pos else token.pos_
        if MORPH in self.attrs and not is_interned:
            used = np.flatnonzero(np.bincount(path)).tolist()
            features = {SPACE_STATE[2], *(self.shown[state][2] for state in used)}
            for vocab, string in product({doc.vocab for doc in batch.docs}, features):
                vocab.morphology.add(string)
        batch.annotate(self.attrs, self._annotations, path, overwrite)

    def intern(self, vocab: Vocab) -> None:
        """Make the strings readable through `vocab`."""
        for string in {part for state in self.written for part in state}:
            vocab.strings.add(string, allow_transient=False)  # type: ignore[call-arg]
        # In a zone, a string that was first seen as a word is dropped all the same at its end.
        lasts = not vocab.in_memory_zone  # type: ignore[attr-defined]
        for features in {state[2] for state in self.written if lasts and MORPH in self.attrs}:
            vocab.morphology.add(features)
        self._interned_in = vocab if lasts else None


def _is_state(state: State) -> bool:
    is_text = len(state) == 3 and all(isinstance(part, str) for part in state)
    return is_text and any(state) and state[1] in UPOS


def gold_tags(batch: Batch, morph: bool, more_states: Iterable[State] = ()) -> Gold:
    """The tags of annotated Docs, with features if `morph`, and any gaps in a state filled in."""
    states, labels = gold_states(batch, morph, more_states)
    check_has_tags(states)
    states, labels = completed(states, with_likely_tags(batch, states, labels))
    return Gold(batch, Tagset(states), labels, batch.boundaries)


def check_has_tags(states: Iterable[State]) -> None:
    """Refuse to train a tagger on a corpus that has no tags."""
    if not any(tag for tag, *_ in states):
        raise ValueError(NO_TAGS)


def is_placeholder(tag: str, word: str) -> bool:
    """Corpora write `_` or `-` for a missing tag, but some tag each punctuation mark as itself."""
    return tag in ("", "_", "-") and tag != word


def gold_states(
    batch: Batch, morph: bool, more_states: Iterable[State] = ()
) -> tuple[list[State], np.ndarray]:
    """Return the sorted (tag, UPOS, features) states, and each word's index or UNLABELLED.

    A part is "" where it is missing or not wanted, and features are "_" where a word is known to
    have none. A word teaches whichever parts it has.
    """
    rows = batch.read([TAG, POS, MORPH] if morph else [TAG, POS])
    tags = rows[:, 0]
    codes = (tags == batch.keys).astype(np.int64)
    for column in rows.T:
        values, indices = np.unique(column, return_inverse=True)
        codes = codes * len(values) + indices
    _, first, kinds = np.unique(codes, return_index=True, return_inverse=True)

    found: list[State | None] = []
    for word, doc in zip(first, np.searchsorted(batch.offsets, first, "right") - 1, strict=True):
        tag, pos, *features = (batch.docs[doc].vocab.strings[key] for key in rows[word].tolist())
        tag = "" if is_placeholder(tag, batch.text(word)) else tag
        is_annotated = tag or pos or "".join(features) not in ("", "_")
        found.append((tag, pos, "".join(features)) if is_annotated else None)
    states = sorted({*filter(None, found), *more_states})
    index = {state: number for number, state in enumerate(states)}
    numbers = [index[state] if state else UNLABELLED for state in found]
    return states, np.array(numbers, np.int32)[kinds]
