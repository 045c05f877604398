"""Teaching an HMM a user's corrections, whether of tags or of entities."""

import warnings
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Protocol, TypeVar

import numpy as np
from spacy.tokens import Doc, Token

from ..core.checks import check_number
from ..docio.batch import Batch
from .models.model import AUTO, Model

# With an automatic weight, what is added in each further round for a word that is still wrong.
EXTRA_WEIGHTS = (2, 4, 8, 16, 32, 64, 128, 256, 1024, 4096)

Pupil = TypeVar("Pupil", bound="Teachable")


class Teachable(Protocol):
    """What this module needs of a component."""

    @property
    def trained(self) -> Model: ...
    def having_counted(self: Pupil, batch: Batch, weights: np.ndarray) -> Pupil: ...
    def mistakes(self, docs: list[Doc]) -> np.ndarray: ...
    def filled_in(self, docs: list[Doc]) -> list[Doc]: ...


def teach(component: Pupil, docs: list[Doc], weight: float | str) -> tuple[Pupil, np.ndarray]:
    """A copy of the component that has counted the Docs, and a flag on each word still wrong.

    At the weight "auto" every word counts once. Then only the wrong words and their neighbours
    count more, round by round, which disturbs the rest of the model least.
    """
    first = 1 if weight == AUTO else check_number("weight", weight, advice=', or "auto"')
    batch = component.trained.read(docs)
    taught = component.having_counted(batch, np.full(len(batch), float(first)))
    wrong = taught.mistakes(docs)
    best = taught, wrong
    if weight == AUTO and wrong.any():
        # Weight must go to one path. Left to itself, each count would fill its gaps its own way.
        batch = taught.trained.read(taught.filled_in(docs))
    for extra in EXTRA_WEIGHTS if weight == AUTO else ():
        if not wrong.any():
            break
        taught = taught.having_counted(batch, and_beside(wrong, batch) * float(extra))
        wrong = taught.mistakes(docs)
        # Weight cannot settle corrections that contradict each other or a rule, and only does harm.
        if wrong.sum() < best[1].sum():
            best = taught, wrong
    return best


def and_beside(flags: np.ndarray, batch: Batch) -> np.ndarray:
    """Flags for the flagged words of a batch, and for their neighbours within a sentence."""
    goes_on = batch.boundaries[1:-1] <= 0
    return flags | np.r_[False, flags[:-1] & goes_on] | np.r_[flags[1:] & goes_on, False]


def warn_of_typos(new_labels: Iterable[str], known: Sequence[str]) -> None:
    """Warn of each new label that differs from a known one only slightly, or in letter case."""
    spellings = {label.casefold(): label for label in known}
    for label in new_labels:
        if close := get_close_matches(label.strip().casefold(), spellings, cutoff=0.5):
            meant = " or ".join(repr(spellings[match]) for match in close)
            warnings.warn(
                f"The model learns the new label {label!r}. Did you mean {meant}?", stacklevel=2
            )


def flagged_tokens(docs: list[Doc], flags: np.ndarray) -> list[Token]:
    """The tokens of those words of the Docs that are flagged."""
    batch = Batch(docs)
    of_docs = batch.split(batch.words_to_tokens(flags, False))
    return [
        doc[i] for doc, own in zip(docs, of_docs, strict=True) for i in own.nonzero()[0].tolist()
    ]
