"""A CRF over sequences of feature dicts, with the interface of sklearn-crfsuite."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..core import storage
from ..core.states import UNLABELLED, check_state_count
from ..lattice import dense
from .attributes import Attributes
from .objective import Objective, Sample, path_moves
from .ragged import Ragged, starts_of
from .training import TrainingSettings, select_weights, train
from .weights import STEP, THRESHOLD, Weights

Sequences = Iterable[Iterable[Any]]

FORMAT = storage.ModelFormat("CRF", 1)
ONLINE_NAMES = ("online", "l2sgd", "ap", "pa", "arow")
UNTIL_CONVERGED = 10_000


@dataclass(eq=False, repr=False)
class CRF:
    """`CRF(c1=0.1, c2=0.1).fit(X, y).predict(X)`. A label of None in `y` is unknown.

    The settings from `epsilon` on tune CRFsuite's own optimisers, and have no effect here.
    """

    algorithm: str | None = None
    min_freq: float | None = None
    all_possible_states: bool | None = None
    all_possible_transitions: bool | None = None
    c1: float | None = None
    c2: float | None = None
    max_iterations: int | None = None
    num_memories: int | None = None
    period: int | None = None
    delta: float | None = None
    seed: int | None = None
    verbose: bool = False
    model_filename: str | Path | None = None
    epsilon: Any = None
    linesearch: Any = None
    max_linesearch: Any = None
    calibration_eta: Any = None
    calibration_rate: Any = None
    calibration_samples: Any = None
    calibration_candidates: Any = None
    calibration_max_trials: Any = None
    pa_type: Any = None
    c: Any = None
    error_sensitive: Any = None
    averaging: Any = None
    variance: Any = None
    gamma: Any = None
    keep_tempfiles: Any = None
    trainer_cls: Any = None

    def __post_init__(self) -> None:
        self._model: tuple[list[str], Weights] | None = None

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in self.get_params().items() if value)
        return f"CRF({', '.join(given)})"

    def fit(
        self,
        X: Sequences,
        y: Iterable[Iterable[str | None]],
        X_dev: Sequences | None = None,
        y_dev: Iterable[Iterable[str]] | None = None,
    ) -> "CRF":
        """Sets `objective_`. With `verbose`, it reports the accuracy on the dev data."""
        settings = self._settings()
        attributes, offsets = _read(X)
        classes, labels = _read_labels(y, np.diff(offsets).tolist())
        n_labels, names = len(classes), attributes.names
        columns = Ragged.every_label(len(labels), n_labels)
        is_gold = labels[:, None] == np.arange(n_labels)
        agrees = is_gold | (labels == UNLABELLED)[:, None]
        sample = Sample(offsets, attributes.rows(), columns, agrees.ravel())

        parts = np.arange(n_labels, dtype=np.int32)[:, None]
        weighted = (is_gold | bool(self.all_possible_states)).ravel()
        rows = select_weights(sample, parts, len(names), weighted, settings.min_freq)
        learnt = _transitions(labels, offsets, n_labels, settings.min_freq)
        learnt[:-1, :-1] |= bool(self.all_possible_transitions)
        objective = Objective(rows, parts, learnt, np.zeros_like(learnt), np.zeros(n_labels))
        parameters, value = train(sample, objective, settings, _report if self.verbose else None)
        self._model, self.objective_ = (classes, objective.weights(parameters, names)), value
        if self.model_filename:
            self.to_disk(self.model_filename)
        if self.verbose and X_dev is not None and y_dev is not None:
            print(f"Accuracy on the dev data: {self.score(X_dev, y_dev):.4f}", file=sys.stderr)
        return self

    def predict(self, X: Sequences) -> list[list[str]]:
        scores, transitions, offsets = self._lattice(X)
        labels = np.array(self.classes_, object)[dense.viterbi(scores, transitions, offsets)[0]]
        return [labels[start:stop].tolist() for start, stop in pairwise(offsets)]

    def predict_marginals(self, X: Sequences) -> list[list[dict[str, float]]]:
        scores, transitions, offsets = self._lattice(X)
        classes, marginals = self.classes_, dense.forward_backward(scores, transitions, offsets)[1]
        rows = [dict(zip(classes, row, strict=True)) for row in marginals.tolist()]
        return [rows[start:stop] for start, stop in pairwise(offsets)]

    def predict_single(self, xseq: Iterable[Any]) -> list[str]:
        return self.predict([xseq])[0]

    def predict_marginals_single(self, xseq: Iterable[Any]) -> list[dict[str, float]]:
        return self.predict_marginals([xseq])[0]

    def score(self, X: Sequences, y: Iterable[Iterable[str]]) -> float:
        """The share of items that get the right label."""
        sequences = zip(self.predict(X), y, strict=True)
        return float(np.mean([a == b for pair in sequences for a, b in zip(*pair, strict=True)]))

    def compress(self, threshold: float = THRESHOLD, step: float = STEP) -> "CRF":
        """Drop the weights below `threshold`, and round the rest to multiples of `step`."""
        self._model = self.classes_, self._weights.compressed(threshold, step)
        return self

    @property
    def classes_(self) -> list[str]:
        return list(self._fitted()[0])

    @property
    def attributes_(self) -> list[str]:
        return list(self._weights.names)

    @property
    def num_attributes_(self) -> int:
        return len(self.attributes_)

    @property
    def size_(self) -> int:
        return len(self.to_bytes())

    @property
    def state_features_(self) -> dict[tuple[str, str], float]:
        return {(a, b): weight for a, b, weight in self._weights.state_features(self.classes_)}

    @property
    def transition_features_(self) -> dict[tuple[str, str], float]:
        return {(a, b): weight for a, b, weight in self._weights.transition_features(self.classes_)}

    def _to_payload(self) -> dict[str, Any]:
        payload = {"classes": self.classes_, "weights": self._weights.to_payload()}
        return payload

    def to_bytes(self) -> bytes:
        return FORMAT.dumps(self._to_payload())

    def to_disk(self, path: str | Path) -> None:
        FORMAT.write(path, self._to_payload())

    @classmethod
    def from_bytes(cls, data: bytes) -> "CRF":
        return FORMAT.loads(data, cls._from_payload)

    @classmethod
    def from_disk(cls, path: str | Path) -> "CRF":
        return FORMAT.read(path, cls._from_payload)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> "CRF":
        if unknown := sorted(params.keys() - self.get_params().keys()):
            raise ValueError(f"CRF has no setting {unknown[0]!r}.")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, in its searches and pipelines."""
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=True))

    @classmethod
    def _from_payload(cls, payload: dict[str, Any]) -> "CRF":
        crf, classes = cls(), list(payload["classes"])
        _check_classes(classes)
        crf._model = classes, Weights.from_payload(payload["weights"], len(classes))
        return crf

    def _settings(self) -> TrainingSettings:
        """CRFsuite's defaults, where no other value was given."""
        defaults: dict[str, Any] = {"c1": 0, "c2": 1, "max_iterations": UNTIL_CONVERGED}
        algorithm = self.algorithm or "lbfgs"
        if algorithm in ONLINE_NAMES:
            algorithm, defaults = (
                "online",
                {"c1": 0, "c2": 0.1, "max_iterations": 10, "learn_rate": 0.3},
            )
        known = {field.name for field in fields(TrainingSettings)}
        given = {k: v for k, v in self.get_params().items() if k in known and v is not None}
        return TrainingSettings(**{**defaults, **given, "algorithm": algorithm})

    def _fitted(self) -> tuple[list[str], Weights]:
        if self._model is None and self.model_filename:
            self._model = self.from_disk(self.model_filename)._model
        if self._model is None:
            raise NotFittedError("This CRF has no model yet. Call `fit` first.")
        return self._model

    @property
    def _weights(self) -> Weights:
        return self._fitted()[1]

    def _lattice(self, X: Sequences) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights, (attributes, offsets) = self._weights, _read(X)
        shape = int(offsets[-1]), len(self.classes_)
        scores = weights.score(attributes.rows(weights.index), Ragged.every_label(*shape))
        return scores.reshape(shape), weights.transitions, offsets


class NotFittedError(ValueError, AttributeError):
    """As scikit-learn's, so that `hasattr(crf, "classes_")` is False before `fit`."""


def _read(X: Sequences) -> tuple[Attributes, np.ndarray]:
    attributes = Attributes()
    lengths: list[int] = []
    for number, sequence in enumerate(X):
        lengths.append(0)
        # pycrfsuite's ItemSequence is not iterable.
        for features in sequence if isinstance(sequence, Iterable) else sequence.items():
            try:
                attributes.add(features)
            except (TypeError, ValueError) as error:
                raise ValueError(f"In X[{number}][{lengths[-1]}], {error}.") from error
            lengths[-1] += 1
    return attributes, starts_of(lengths)


def _read_labels(y: Sequences, lengths: list[int]) -> tuple[list[str], np.ndarray]:
    """The classes in the order in which they appear, and each item's index among them."""
    sequences = [list(sequence) for sequence in y]
    if len(sequences) != len(lengths):
        raise ValueError(f"X has {len(lengths)} sequences, but y has {len(sequences)}.")
    for number, (sequence, length) in enumerate(zip(sequences, lengths, strict=True)):
        if len(sequence) != length:
            raise ValueError(
                f"X[{number}] has {length} items, but y[{number}] has {len(sequence)}."
            )
    flat = [label for sequence in sequences for label in sequence]
    classes = [label for label in dict.fromkeys(flat) if label is not None]
    _check_classes(classes)
    index = {label: number for number, label in enumerate(classes)}
    return list(map(str, classes)), np.array([index.get(label, UNLABELLED) for label in flat])


def _check_classes(classes: Sequence[Any]) -> None:
    check_state_count(len(classes))
    if not classes:
        raise ValueError("There are no labelled items to learn from.")
    for label in classes:
        if not isinstance(label, str):
            raise ValueError(f"Labels must be strings; got {label!r}.")


def _transitions(
    labels: np.ndarray, offsets: np.ndarray, n_labels: int, min_freq: float
) -> np.ndarray:
    """Those that get a weight. As in CRFsuite, starting and ending a sequence get none."""
    pairs = np.column_stack(path_moves(labels, offsets, UNLABELLED))
    counts = np.zeros((n_labels + 1, n_labels + 1), np.int64)
    np.add.at(counts, tuple(pairs[(pairs != UNLABELLED).all(axis=1)].T), 1)
    return counts >= max(min_freq, 1)


def _report(done: int, total: int, objective: float) -> None:
    print(f"Iteration {done}: objective {objective:.4f}", file=sys.stderr)
