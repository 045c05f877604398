"""Entities as BILUO labels: read from Docs, held fixed in a search, and written back."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.training import Example, biluo_to_iob
from spacy.vocab import Vocab

from ..core.states import MAX_STATES, UNLABELLED, State
from .batch import Batch
from .gold import Gold, new_label_error
from .masks import Masks, grouped

ROLES = "OBILU"
OUTSIDE, BEGIN, INSIDE, LAST, UNIT = range(5)
IOB_MISSING, IOB_I, IOB_O, IOB_B = range(4)
MAX_TYPES = (MAX_STATES - 1) // 4
NO_ENTITIES = (
    "The training data holds no entities: doc.ents is empty throughout. Check that the corpus has "
    "entity labels, and that they are read from the right column."
)


class EntityScheme:
    """The `LabelSet` of a recogniser. Label 0 is O. Then come B, I, L and U of each type in turn.

    Attributes:
        types: The sorted entity types.
        roles: Each label's index in ROLES.
        kinds: Each label's index in `types`, or -1.
        can_end: For each label, whether it leaves no entity open.
    """

    def __init__(self, types: Sequence[str]) -> None:
        self.types = tuple(types)
        if not all(isinstance(name, str) and name for name in self.types):
            raise ValueError("Expected the names of entity types.")
        if not 0 < len(self.types) <= MAX_TYPES:
            raise ValueError(f"Expected 1 to {MAX_TYPES} entity types; got {len(self.types):,}.")
        self.names = ["O", *(f"{role}-{name}" for name in self.types for role in ROLES[1:])]
        self.roles = np.array([ROLES.index(label[0]) for label in self.names])
        self.kinds = (np.arange(len(self.names)) - 1) // 4
        self.states: list[State] = [
            (f"{kind + 1:04}", str(role)) for kind, role in zip(self.kinds, self.roles, strict=True)
        ]
        self.type_ids = np.array([*map(get_string_id, self.types), 0], np.uint64)
        roles, kinds = np.append(self.roles, OUTSIDE), np.append(self.kinds, -1)
        opens, continues = np.isin(roles, (BEGIN, INSIDE)), np.isin(roles, (INSIDE, LAST))
        self.forbidden = np.where(opens[:, None], ~continues | (kinds[:, None] != kinds), continues)
        self.can_end, self.is_background = ~opens[:-1], self.kinds < 0
        iob = np.array([IOB_O, IOB_B, IOB_I, IOB_I, IOB_B], np.uint64)[self.roles]
        self._marks = np.column_stack([iob, self.type_ids[self.kinds]])
        self._interned_in: Vocab | None = None

    def __reduce__(self) -> tuple[type, tuple[tuple[str, ...]]]:
        return EntityScheme, (self.types,)

    def parts(self) -> list[list[str]]:
        """Each label itself, its role whatever the type, and its type whatever the role."""
        return [["O"], *([name, f"{name[0]}-*", f"*{name[1:]}"] for name in self.names[1:])]

    def labels_for(self, name: str) -> np.ndarray:
        """The labels of this type, or of every type for ""."""
        return np.array([*(name in ("", kind) for kind in self.types), False])[self.kinds]

    def aligned(self, example: Example) -> Doc:
        words = [token.text for token in example.predicted]
        tags: list[Any] = [None if tag == "-" else tag for tag in example.get_aligned_ner()]
        return Doc(example.reference.vocab, words, ents=biluo_to_iob(tags))

    def agreeing(self, gold: Batch) -> np.ndarray:
        _, scheme, labels, _ = gold_entities(gold, self.types)
        if new := set(scheme.names).difference(self.names):
            raise new_label_error(min(new)[2:])
        labels = labels[:, None]
        return (labels == UNLABELLED) | (labels == np.arange(len(self.names)))

    def label_of(self, roles: np.ndarray, type_ids: np.ndarray) -> np.ndarray:
        """The label for each role and type, which is O for a type that the scheme lacks."""
        order = np.argsort(self.type_ids[:-1])
        kinds = order[np.searchsorted(self.type_ids[order], type_ids) % len(order)]
        return np.where(self.type_ids[kinds] == type_ids, 4 * kinds + roles, 0).astype(np.int32)

    def spans(self, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last word of each entity."""
        roles = self.roles[path]
        units = roles == UNIT
        return np.flatnonzero(units | (roles == BEGIN)), np.flatnonzero(units | (roles == LAST))

    def write(self, batch: Batch, path: np.ndarray) -> None:
        """Add the entities of a path found under `preset_constraints`. The rest become outside."""
        for doc in batch.docs:
            if doc.vocab is not self._interned_in:
                self._intern(doc.vocab)
        batch.mark_entities(self._marks, path)

    def _intern(self, vocab: Vocab) -> None:
        for name in self.types:
            vocab.strings.add(name, allow_transient=False)  # type: ignore[call-arg]
        # In a zone, a string that was first seen as a word is dropped all the same at its end.
        self._interned_in = None if vocab.in_memory_zone else vocab  # type: ignore[attr-defined]


class Marks(NamedTuple):
    """What Docs say of each word.

    Attributes:
        taken: It is blocked, or in an entity.
        joined: It is in the same entity as the word before.
        barred: It, or whitespace just before it, is taken, so no new entity can run on into it.
    """

    iob: np.ndarray
    type_ids: np.ndarray
    roles: np.ndarray
    taken: np.ndarray
    joined: np.ndarray
    barred: np.ndarray


def read_marks(batch: Batch) -> Marks:
    """What the Docs say of each word."""
    arrays = [doc.to_array([ENT_IOB, ENT_TYPE]) for doc in batch.docs]
    iob, type_ids = np.concatenate([np.empty((0, 2), np.uint64), *arrays]).T
    words = np.arange(len(batch)) if batch.token_indices is None else batch.token_indices
    taken = (iob == IOB_B) | (iob == IOB_I)
    continues = (iob == IOB_I) & np.roll(taken, 1) & (type_ids == np.roll(type_ids, 1))
    joined = np.diff(np.cumsum(~continues)[words], prepend=-1) == 0
    joined[batch.offsets[batch.offsets < len(batch)]] = False
    goes_on = np.roll(joined, -1)
    roles = np.where(joined, np.where(goes_on, INSIDE, LAST), np.where(goes_on, BEGIN, UNIT))
    barred = np.diff(np.cumsum(taken)[words], prepend=0) > 0
    taken = taken[words]
    return Marks(iob[words], type_ids[words] * taken, roles, taken, joined, barred)


def gold_entities(batch: Batch, more_types: Iterable[str] = ()) -> Gold:
    """The entities of annotated Docs, in a scheme of their types and any that are given."""
    marks = read_marks(batch)
    type_ids, words = np.unique(marks.type_ids, return_index=True)
    types = {*more_types, *(batch.token(word).ent_type_ for word in words[type_ids != 0])}
    if not types:
        raise ValueError(NO_ENTITIES)
    scheme = EntityScheme(sorted(types))
    labels = scheme.label_of(marks.roles, marks.type_ids)
    labels[marks.iob == IOB_MISSING] = UNLABELLED
    boundaries = batch.boundaries.copy()
    boundaries[:-1][marks.joined] = -1
    return Gold(batch, scheme, labels, boundaries)


def sentence_constraints(batch: Batch, scheme: EntityScheme) -> tuple[np.ndarray, Masks]:
    """The Docs' boundaries, and masks that leave no span open at one, which would be a dead end."""
    masks = Masks(len(batch))
    masks.narrow(np.flatnonzero(batch.boundaries[1:] > 0), scheme.can_end)
    return batch.boundaries, masks


def preset_constraints(batch: Batch, scheme: EntityScheme) -> tuple[np.ndarray, Masks]:
    """The boundaries and masks under which a search keeps the entities that the Docs have.

    Blocked words, and entities of a type that the scheme lacks, are held to O. Every label that
    the masks allow has an allowed continuation, so a pruned search meets no dead end.
    """
    if not batch.has_entities:
        return sentence_constraints(batch, scheme)
    marks, masks, boundaries = read_marks(batch), Masks(len(batch)), batch.boundaries.copy()
    must_end = boundaries[1:] > 0
    must_end[:-1] |= marks.barred[1:]
    boundaries[:-1][marks.joined] = -1
    taken = np.flatnonzero(marks.taken)
    for label, words in grouped(taken, scheme.label_of(marks.roles, marks.type_ids)[taken]):
        masks.narrow(words, np.arange(len(scheme.names)) == label)
    masks.narrow(np.flatnonzero(must_end & ~marks.taken), scheme.can_end)
    return boundaries, masks
