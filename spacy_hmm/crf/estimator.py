"""A CRF over sequences of feature dicts, with the interface of sklearn-crfsuite."""

import math
import sys
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..core import storage
from ..core.checks import check_choice, check_number
from ..core.states import UNLABELLED, check_state_count
from ..lattice import dense
from .attributes import Attributes
from .objective import Objective, TrainingData, path_moves
from .ragged import Ragged, starts_of
from .training import TrainingSettings, select_weights, train
from .weights import STEP, THRESHOLD, Weights

Sequences = Iterable[Iterable[Any]]

FORMAT = storage.ModelFormat("CRF", 1)
# CRFsuite's online algorithms. Each of these names runs ours, which is "online".
CRFSUITE_ONLINE = ("l2sgd", "ap", "averaged-perceptron", "pa", "passive-aggressive", "arow")
UNTIL_CONVERGED = 10_000


@dataclass(eq=False, repr=False)
class CRF:
    """A linear-chain CRF over sequences of feature dicts, as `sklearn_crfsuite.CRF` is.

    `CRF(c1=0.1, c2=0.1).fit(X, y).predict(X)` trains and labels. An item of a sequence is a dict of
    strings, booleans, numbers, lists of strings and further dicts, or is a list of strings.

    A setting of None takes its default. Those from `epsilon` on tune CRFsuite's own optimisers:
    they are accepted, and have no effect.

    Args:
        algorithm: "lbfgs", the default, or "online", which is FTRL in minibatches. The names of
            CRFsuite's other algorithms run "online", with a warning.
        min_freq: As in CRFsuite, a feature gets a weight only if its values add up to this, and
            a transition if it occurs this often. By default none is dropped.
        all_possible_states: Whether an attribute gets weights for labels that it never occurs with.
        all_possible_transitions: Whether transitions that never occur get weights.
        c1: The L1 penalty. The default is 0.
        c2: The L2 penalty. The default is 1, or 0.1 online.
        max_iterations: Passes over the data. By default L-BFGS converges, and "online" makes 10.
        num_memories: How many steps L-BFGS remembers. The default is 6.
        period: L-BFGS stops once this many steps, by default 10, have gained less than `delta`.
        delta: That gain, as a share of the objective. The default is 1e-5.
        seed: Decides the order of the online minibatches.
        verbose: Whether to print each pass's objective to standard error.
        model_filename: Where `fit` saves the model, and where an unfitted CRF loads it from.

    Attributes:
        objective_: After `fit`, the last value of the penalised negative log-likelihood.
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
        """Train, in place of any earlier model.

        Args:
            X: Sequences of items.
            y: A label for each item: a string, or None where it is unknown.
            X_dev: Held-out sequences, whose accuracy is printed if `verbose` is set.
            y_dev: Their labels.

        Returns:
            This CRF.

        Raises:
            ValueError: A setting, an item or a label is not valid. The message says which.
        """
        settings = self._settings()
        attributes, offsets = _read(X)
        classes, labels = _read_labels(y, np.diff(offsets).tolist())
        n_labels, names = len(classes), attributes.names
        candidates = Ragged.every_label(len(labels), n_labels)
        is_gold = labels[:, None] == np.arange(n_labels)
        agrees = is_gold | (labels == UNLABELLED)[:, None]
        data = TrainingData(offsets, attributes.rows(), candidates, agrees.ravel())

        parts = np.arange(n_labels, dtype=np.int32)[:, None]
        weighted = (is_gold | bool(self.all_possible_states)).ravel()
        rows = select_weights(data, parts, len(names), weighted, 0)
        counts = _count_transitions(labels, offsets, n_labels)
        learnt = counts > 0
        learnt[:-1, :-1] |= bool(self.all_possible_transitions)
        if self.min_freq is not None:
            least = check_number("min_freq", self.min_freq, least=-math.inf)
            rows = rows.where(_sum_values(rows, data.attributes, labels, n_labels) >= least)
            learnt &= counts >= least
        objective = Objective(rows, parts, learnt, np.zeros_like(learnt), np.zeros(n_labels))
        parameters, value = train(data, objective, settings, _report if self.verbose else None)
        self._model, self.objective_ = (classes, objective.weights(parameters, names)), value
        if self.model_filename:
            self.to_disk(self.model_filename)
        if self.verbose and X_dev is not None and y_dev is not None:
            print(f"Accuracy on the dev data: {self.score(X_dev, y_dev):.4f}", file=sys.stderr)
        return self

    def predict(self, X: Sequences) -> list[list[str]]:
        """Return the likeliest labels of each sequence in `X`.

        Raises:
            NotFittedError: There is no model yet. The other methods that need one raise it too.
            ValueError: An item is not valid.
        """
        scores, transitions, offsets = self._scores(X)
        labels = np.array(self.classes_, object)[dense.viterbi(scores, transitions, offsets)[0]]
        return Predictions(labels[start:stop].tolist() for start, stop in pairwise(offsets))

    def predict_marginals(self, X: Sequences) -> list[list[dict[str, float]]]:
        """Return, for each item of each sequence in `X`, a dict from label to probability."""
        scores, transitions, offsets = self._scores(X)
        classes, marginals = self.classes_, dense.forward_backward(scores, transitions, offsets)[1]
        rows = [dict(zip(classes, row, strict=True)) for row in marginals.tolist()]
        return Predictions(rows[start:stop] for start, stop in pairwise(offsets))

    def predict_single(self, xseq: Iterable[Any]) -> list[str]:
        """Return the likeliest labels of the one sequence `xseq`."""
        return self.predict([xseq])[0]

    def predict_marginals_single(self, xseq: Iterable[Any]) -> list[dict[str, float]]:
        """Return, for each item of the one sequence `xseq`, a dict from label to probability."""
        return self.predict_marginals([xseq])[0]

    def score(self, X: Sequences, y: Iterable[Iterable[str]]) -> float:
        """Return the share of the items of `X` that get the label which `y` gives them."""
        sequences = zip(self.predict(X), y, strict=True)
        return float(np.mean([a == b for pair in sequences for a, b in zip(*pair, strict=True)]))

    def compress(self, threshold: float = THRESHOLD, step: float = STEP) -> "CRF":
        """Make the model smaller, and return this CRF.

        Args:
            threshold: State weights of a smaller size are dropped.
            step: All weights are rounded to multiples of this, which is from 0.001 to 1.

        Raises:
            ValueError: One of them is out of range.
        """
        self._model = self.classes_, self._weights.compressed(threshold, step)
        return self

    @property
    def classes_(self) -> list[str]:
        """The labels, in the order in which training met them."""
        return list(self._fitted()[0])

    @property
    def attributes_(self) -> list[str]:
        """The names of the attributes that have a weight, sorted."""
        return list(self._weights.names)

    @property
    def num_attributes_(self) -> int:
        """The number of attributes that have a weight."""
        return len(self.attributes_)

    @property
    def size_(self) -> int:
        """The size of the saved model, in bytes."""
        return len(self.to_bytes())

    @property
    def state_features_(self) -> dict[tuple[str, str], float]:
        """The weight of each (attribute, label) that has one."""
        return {(a, b): weight for a, b, weight in self._weights.state_features(self.classes_)}

    @property
    def transition_features_(self) -> dict[tuple[str, str], float]:
        """The weight of each (label, next label) that has one."""
        return {(a, b): weight for a, b, weight in self._weights.transition_features(self.classes_)}

    def _to_payload(self) -> dict[str, Any]:
        return {"classes": self.classes_, "weights": self._weights.to_payload()}

    def to_bytes(self) -> bytes:
        """Return the bytes of the model's file. The settings are not in it."""
        return FORMAT.dumps(self._to_payload())

    def to_disk(self, path: str | Path) -> None:
        """Write the model to the file `path`, whole or not at all."""
        FORMAT.write(path, self._to_payload())

    @classmethod
    def from_bytes(cls, data: bytes) -> "CRF":
        """Return the CRF whose `to_bytes` gave `data`.

        Raises:
            ModelFileError: The data is damaged, of another kind or too new.
        """
        return FORMAT.loads(data, cls._from_payload)

    @classmethod
    def from_disk(cls, path: str | Path) -> "CRF":
        """Return the CRF that `to_disk` wrote to the file `path`.

        Raises:
            ModelFileError: The file is damaged, of another kind or too new.
        """
        return FORMAT.read(path, cls._from_payload)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings by name. `deep`, which scikit-learn passes, has no effect."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> "CRF":
        """Change settings for the next `fit`, and return this CRF.

        Raises:
            ValueError: There is no setting of that name.
        """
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
        algorithm = str(self.algorithm or "lbfgs").lower()
        if (
            check_choice("algorithm", algorithm, ("lbfgs", "online", *CRFSUITE_ONLINE))
            in CRFSUITE_ONLINE
        ):
            warnings.warn(
                f"spacy_hmm.CRF has no algorithm {algorithm!r}, and runs 'online' in its place: "
                "FTRL on the likelihood. Choose 'online' to do so without this warning.",
                stacklevel=3,
            )
        if algorithm != "lbfgs":
            algorithm = "online"
            defaults |= {"c2": 0.1, "max_iterations": 10, "learn_rate": 0.3}
        known = {field.name for field in fields(TrainingSettings)} - {"min_freq"}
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

    def _scores(self, X: Sequences) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights, (attributes, offsets) = self._weights, _read(X)
        shape = int(offsets[-1]), len(self.classes_)
        scores = weights.score(attributes.rows(weights.index), Ragged.every_label(*shape))
        return scores.reshape(shape), weights.transitions, offsets


class Predictions(list):
    """A list with an item for each sequence, which NumPy takes as an array of one dimension.

    scikit-learn joins predictions with NumPy, which refuses plain lists of unequal length.
    """

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.fromiter(self, object, len(self))


class NotFittedError(ValueError, AttributeError):
    """As scikit-learn's, so that `hasattr(crf, "classes_")` is False before `fit`."""


def _read(X: Sequences) -> tuple[Attributes, np.ndarray]:
    """The attributes of all items, and where each sequence starts among them."""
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


def _sum_values(rows: Ragged, attributes: Ragged, labels: np.ndarray, n_labels: int) -> np.ndarray:
    """For each (attribute, label) in `rows`, the sum of the attribute's values at that label."""
    gold = labels[attributes.owners()]
    met = (attributes.ids.astype(np.int64) * n_labels + gold)[gold != UNLABELLED]
    positions = np.searchsorted(rows.owners() * n_labels + rows.ids, met)
    return np.bincount(positions, attributes.values[gold != UNLABELLED], len(rows.ids))


def _count_transitions(labels: np.ndarray, offsets: np.ndarray, n_labels: int) -> np.ndarray:
    """As in CRFsuite, starting and ending a sequence do not count, and so get no weight."""
    pairs = np.column_stack(path_moves(labels, offsets, UNLABELLED))
    counts = np.zeros((n_labels + 1, n_labels + 1), np.int64)
    np.add.at(counts, tuple(pairs[(pairs != UNLABELLED).all(axis=1)].T), 1)
    return counts


def _report(done: int, total: int, objective: float) -> None:
    print(f"Iteration {done}: objective {objective:.4f}", file=sys.stderr)
