"""The labels of annotated Docs, in the form that every model trains on, whatever the task."""

from typing import NamedTuple, Protocol

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from ..core.states import State
from .batch import Batch


class LabelSet(Protocol):
    """What a model needs to know of a task's labels: a `Tagset` or an `EntityScheme`.

    Attributes:
        states: The labels as an HMM's states, sorted.
        names: The labels as people read them.
        is_background: For each label, whether it says that nothing is there, as "O" does.
    """

    states: list[State]
    names: list[str]
    is_background: np.ndarray

    @property
    def forbidden(self) -> np.ndarray | None:
        """[label, next label]: the ill-formed steps, with the sentence boundary last, if any."""

    def parts(self) -> list[list[str]]:
        """The names of each label's parts, through which rare labels learn from common ones."""

    def labels_for(self, name: str) -> np.ndarray:
        """Flags for the labels that a gazetteer's list of this name stands for. "" is no name."""

    def aligned(self, example: Example) -> Doc:
        """The reference's annotation on the predicted tokens, where those differ from its own."""

    def agreeing(self, gold: Batch) -> np.ndarray:
        """[word, label]: whether the label agrees with what is annotated of the word."""


class Gold(NamedTuple):
    """Labelled words.

    Attributes:
        labels: Each word's index in `label_set`, or UNLABELLED.
        boundaries: As a Batch's, but cutting nothing that is labelled as one.
    """

    batch: Batch
    label_set: LabelSet
    labels: np.ndarray
    boundaries: np.ndarray


def new_label_error(label: str) -> ValueError:
    """The error for an example whose label a network has no output for."""
    return ValueError(
        f"The network has no label {label!r}. Its labels are those of the examples that "
        "`initialize` was given: to add one, initialize it again. For a streamed corpus, "
        "list them all in the config's [initialize], as `spacy init labels` writes them."
    )
