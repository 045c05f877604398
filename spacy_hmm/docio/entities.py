"""Entities as BILUO labels: read from Docs, held fixed in a search, and written back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.strings import get_string_id
from spacy.vocab import Vocab

from ..core.states import MAX_STATES, UNLABELLED, State
from .batch import Batch

ROLES = "OBILU"
OUTSIDE, BEGIN, INSIDE, LAST, UNIT = range(5)
IOB_MISSING, IOB_I, IOB_O, IOB_B = range(4)
MAX_TYPES = (MAX_STATES - 1) // 4
NO_ENTITIES = (
    "The training data holds no entities: doc.ents is empty throughout. Check that the corpus has "
    "entity labels, and that they are read from the right column."
)


class EntityScheme:
    """Label 0 is O. Then come B, I, L and U of each type in turn.

    roles      each label's index in ROLES
    kinds      each label's index in `types`, or -1
    states     the labels as an HMM's states, which sort in the same order
    forbidden  (labels + 1, labels + 1): the ill-formed transitions. The last row starts a
               sentence, and the last column ends one
    allowed    the rows that `preset_masks` points to: each label alone, then all that can be
               followed by O
    """

    def __init__(self, types: Sequence[str]) -> None:
        self.types = tuple(types)
        if not all(isinstance(name, str) and name for name in self.types):
            raise ValueError("Expected the names of entity types.")
        if not 0 < len(self.types) <= MAX_TYPES:
            raise ValueError(f"Expected 1 to {MAX_TYPES} entity types; got {len(self.types):,}.")
        self.labels = ("O", *(f"{role}-{name}" for name in self.types for role in ROLES[1:]))
        self.roles = np.array([ROLES.index(label[0]) for label in self.labels])
        self.kinds = (np.arange(len(self.labels)) - 1) // 4
        self.states: list[State] = [
            (f"{kind + 1:04}", str(role)) for kind, role in zip(self.kinds, self.roles, strict=True)
        ]
        self.type_ids = np.array([*map(get_string_id, self.types), 0], np.uint64)
        roles, kinds = np.append(self.roles, OUTSIDE), np.append(self.kinds, -1)
        opens, continues = np.isin(roles, (BEGIN, INSIDE)), np.isin(roles, (INSIDE, LAST))
        self.forbidden = np.where(opens[:, None], ~continues | (kinds[:, None] != kinds), continues)
        self.allowed = np.vstack([np.eye(len(self.labels), dtype=bool), ~opens[:-1]])

    def label_of(self, roles: np.ndarray, type_ids: np.ndarray) -> np.ndarray:
        """O for a type that the scheme lacks."""
        order = np.argsort(self.type_ids[:-1])
        kinds = order[np.searchsorted(self.type_ids[order], type_ids) % len(order)]
        return np.where(self.type_ids[kinds] == type_ids, 4 * kinds + roles, 0).astype(np.int32)

    def spans(self, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last word of each entity."""
        roles = self.roles[path]
        units = roles == UNIT
        return np.flatnonzero(units | (roles == BEGIN)), np.flatnonzero(units | (roles == LAST))

    def intern(self, vocab: Vocab) -> None:
        for name in self.types:
            vocab.strings.add(name, allow_transient=False)  # type: ignore[call-arg]


class Marks(NamedTuple):
    """What Docs say of each word.

    taken   it is blocked, or in an entity
    joined  it is in the same entity as the word before
    barred  it, or whitespace just before it, is taken: no new entity can run on into it
    """

    iob: np.ndarray
    type_ids: np.ndarray
    roles: np.ndarray
    taken: np.ndarray
    joined: np.ndarray
    barred: np.ndarray


def _read_tokens(batch: Batch) -> np.ndarray:
    arrays = [doc.to_array([ENT_IOB, ENT_TYPE]) for doc in batch.docs]
    return np.concatenate([np.empty((0, 2), np.uint64), *arrays])


def _is_taken(iob: np.ndarray) -> np.ndarray:
    return (iob == IOB_B) | (iob == IOB_I)


def _read_marks(batch: Batch, tokens: np.ndarray) -> Marks:
    iob, type_ids = tokens.T
    words = np.arange(len(batch)) if batch.token_indices is None else batch.token_indices
    taken = _is_taken(iob)
    continues = (iob == IOB_I) & np.roll(taken, 1) & (type_ids == np.roll(type_ids, 1))
    joined = np.diff(np.cumsum(~continues)[words], prepend=-1) == 0
    joined[batch.offsets[batch.offsets < len(batch)]] = False
    goes_on = np.roll(joined, -1)
    roles = np.where(joined, np.where(goes_on, INSIDE, LAST), np.where(goes_on, BEGIN, UNIT))
    barred = np.diff(np.cumsum(taken)[words], prepend=0) > 0
    taken = taken[words]
    return Marks(iob[words], type_ids[words] * taken, roles, taken, joined, barred)


def gold_entities(
    batch: Batch, scheme: EntityScheme | None = None
) -> tuple[EntityScheme, np.ndarray, np.ndarray]:
    """(The scheme, each word's label or UNLABELLED, boundaries that cut no entity).

    Unless one is given, the scheme has the types that the batch has.
    """
    marks = _read_marks(batch, _read_tokens(batch))
    if scheme is None:
        type_ids, words = np.unique(marks.type_ids, return_index=True)
        types = sorted(batch.token(word).ent_type_ for word in words[type_ids != 0])
        if not types:
            raise ValueError(NO_ENTITIES)
        scheme = EntityScheme(types)
    labels = scheme.label_of(marks.roles, marks.type_ids)
    labels[marks.iob == IOB_MISSING] = UNLABELLED
    boundaries = batch.boundaries.copy()
    boundaries[:-1][marks.joined] = -1
    return scheme, labels, boundaries


def preset_masks(batch: Batch, scheme: EntityScheme) -> tuple[np.ndarray, np.ndarray]:
    """(Each word's row of `scheme.allowed` or -1 for any label, boundaries that cut no entity).

    Blocked words, and entities of a type that the scheme lacks, are held to O. Every label that
    the masks allow has an allowed continuation, so a pruned search meets no dead end.
    """
    tokens, boundaries, closing = _read_tokens(batch), batch.boundaries, len(scheme.labels)
    masks = np.where(boundaries[1:] > 0, np.int32(closing), np.int32(-1))
    if _is_taken(tokens[:, 0]).any():
        marks, boundaries = _read_marks(batch, tokens), boundaries.copy()
        masks[:-1][marks.barred[1:]] = closing
        masks[marks.taken] = scheme.label_of(marks.roles, marks.type_ids)[marks.taken]
        boundaries[:-1][marks.joined] = -1
    return masks, boundaries


def write_entities(batch: Batch, scheme: EntityScheme, path: np.ndarray) -> None:
    """Add the entities of a path found under `preset_masks`. Other tokens become outside."""
    for vocab in {id(doc.vocab): doc.vocab for doc in batch.docs}.values():
        scheme.intern(vocab)
    iob = np.array([IOB_O, IOB_B, IOB_I, IOB_I, IOB_B], np.uint64)[scheme.roles]
    rows = np.column_stack([iob, scheme.type_ids[scheme.kinds]])[path]
    if batch.token_indices is not None:
        following = np.vstack([rows, np.array([IOB_O, 0], np.uint64)])
        following[following[:, 0] != IOB_I] = IOB_O, 0
        spread = following[np.searchsorted(batch.token_indices, np.arange(batch.n_tokens))]
        spread[batch.token_indices] = rows
        rows = spread
    tokens = _read_tokens(batch)
    batch.write([ENT_IOB, ENT_TYPE], np.where(_is_taken(tokens[:, :1]), tokens, rows))
