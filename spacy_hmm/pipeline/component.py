"""What every component that decodes on the lattice shares."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab

from ..docio.batch import Batch
from .saving import Saved

AUTO = "auto"


class Prediction(NamedTuple):
    batch: Batch
    path: np.ndarray
    confidence: np.ndarray | None


class LatticeComponent(Saved, Pipe):
    """A subclass gives `predict`, `set_annotations`, and what `Saved` asks for.

    `beam` and `max_states` are None for off. At "auto" they take the values saved with a loaded
    model, or else `default_pruning`, so a later change of defaults cannot change a model's output.
    """

    default_pruning: ClassVar[dict[str, Any]] = {"beam": 10.0, "max_states": 64}

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        *,
        beam: float | str | None = AUTO,
        max_states: int | str | None = AUTO,
        n_threads: int = 1,
        scorer: Callable | None = None,
    ) -> None:
        self.vocab = vocab
        self.name = name
        self.scorer = scorer
        self.n_threads = check_number("n_threads", n_threads, Integral)
        given = {"beam": beam, "max_states": max_states}
        self._given_pruning = {key: value for key, value in given.items() if value != AUTO}
        self.beam, self.max_states = self.resolve_pruning(self.default_pruning)
        self.trained_here = False

    def predict(self, docs: Sequence[Doc]) -> Prediction:
        raise NotImplementedError

    def set_annotations(self, docs: Sequence[Doc], prediction: Prediction) -> None:
        raise NotImplementedError

    def __call__(self, doc: Doc) -> Doc:
        docs = [doc]
        self.set_annotations(docs, self.predict(docs))
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        handle_error = self.get_error_handler()
        for docs in minibatch(stream, size=batch_size):
            try:
                self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                handle_error(self.name, self, docs, error)
            else:
                yield from docs

    def update(
        self, examples: Iterable[Example], *, losses: dict[str, float] | None = None, **_: Any
    ) -> dict[str, float]:
        """Learns nothing: the model is fitted whole in `initialize`, which sets `trained_here`."""
        if not self.trained_here:
            warnings.warn(
                f"'{self.name}' learns in `initialize`, not `update`, so this training leaves it "
                "as it is. To retrain it, give `factory` in the config instead of `source`. To "
                "keep it, list it in `frozen_components`.",
                stacklevel=2,
            )
        return {} if losses is None else losses

    @property
    def pruning(self) -> dict[str, Any]:
        """Keyword arguments for a Lattice, and what to save for `resolve_pruning`."""
        return {"beam": self.beam, "max_states": self.max_states}

    def resolve_pruning(self, saved: dict[str, Any]) -> tuple[float | None, int | None]:
        pruning = {**saved, **self._given_pruning}
        beam, max_states = pruning["beam"], pruning["max_states"]
        off = ", or null (None) to turn it off"
        return (
            None if beam in (None, math.inf) else float(check_number("beam", beam, Real, off)),
            None if max_states is None else check_number("max_states", max_states, Integral, off),
        )


def check_number(name: str, value: Any, kind: type = Real, advice: str = "") -> Any:
    """spaCy neither coerces config values nor checks their range."""
    if isinstance(value, bool) or not isinstance(value, kind) or not 0 < value < 2**31:  # type: ignore[operator]
        number = "a whole number" if kind is Integral else "a number"
        raise ValueError(f"{name} must be {number} above zero{advice}; got {value!r}.")
    return int(value) if kind is Integral else value  # type: ignore[call-overload]


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false; got {value!r}.")
    return value
