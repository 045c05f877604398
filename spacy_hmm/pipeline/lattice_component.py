"""What taggers and recognisers share: holding a model, and the settings of the search."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..core.alphabets import spelling_of
from ..core.checks import check_flag, check_number
from ..core.spelling_table import Spelling
from ..core.states import UNLABELLED
from ..docio.batch import Batch
from ..docio.gold import Gold
from ..docio.masks import Masks
from .bundled_models import find_bundled, load_bundled, no_model_error
from .component import Component, PicklableLock
from .corrections import Corrections
from .models.model import AUTO, Model, Name, Search
from .traits import Traits
from .upstream import as_at_run_time

Self = TypeVar("Self", bound="LatticeComponent")

SEARCH_CONFIG = {"beam": AUTO, "max_states": AUTO, "confidence": False, "n_threads": 1}
_FLAGS = ("verbatim", "distilled", "bundled")  # the attributes of a Model that are saved beside it


class Prediction(NamedTuple):
    """The best path through a batch, as indices into `label_set`.

    Attributes:
        confidence: In each word's label, if it was asked for.
        starts: Likewise, whether each word starts a sentence.
    """

    batch: Batch
    label_set: Any
    path: np.ndarray
    confidence: np.ndarray | None = None
    starts: np.ndarray | None = None
    names: Sequence[Name] = ()  # the listed names that the path was held to


class LatticeComponent(Component):
    """A component that holds a `Model`, and labels words by searching the model's lattice.

    Each factory's class joins a task, `Tagger` or `Recognizer`, to the methods of a kind of model:
    `HMMComponent`, `CRFComponent` or `NeuralComponent`. It also gives `format`, and may give
    `default_pruning`, the beam and the most states for a new model.

    The held model is never changed. Training works on a copy and then swaps it in, so a thread
    that is labelling sees the old model or the new one, and a failure changes nothing.

    Args:
        vocab: The pipeline's vocabulary.
        name: The component's name in the pipeline.
        model: The model to hold, untrained.
        beam: How far behind the best a path may fall, in nats. None is no limit, and "auto" the
            value saved with the model, so that new defaults cannot change its output.
        max_states: The most paths kept at a word; None or "auto" as for `beam`.
        confidence: Whether to record how sure each label is.
        n_threads: The threads that share a batch.
        scorer: What `score` calls.

    Raises:
        ValueError: A setting is out of range.
    """

    default_pruning: tuple[float | None, int | None] = (10.0, 64)
    base_spelling: Spelling | None = None  # what training starts from, if not the language's

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        model: Model,
        *,
        beam: float | str | None = AUTO,
        max_states: int | str | None = AUTO,
        confidence: bool = False,
        n_threads: int = 1,
        scorer: Callable | None = None,
    ) -> None:
        super().__init__(vocab, name, scorer)
        self.confidence = check_flag("confidence", confidence)
        self.n_threads = check_number("n_threads", n_threads, whole=True)
        self._given_pruning = beam, max_states
        self.beam, self.max_states = self._resolve_pruning(*self.default_pruning)
        self._model = model

    # What a task adds

    @property
    def labels(self) -> tuple[str, ...]:
        """The tags or the entity types."""
        raise NotImplementedError

    def _read_gold(self, batch: Batch, more_labels: Sequence[Any] = ()) -> Gold:
        """The labels that annotated Docs give to their words, among those and `more_labels`."""
        raise NotImplementedError

    def without_stale_labels(self, docs: list[Doc]) -> list[Doc]:
        """Corrected Docs, or copies without the predicted labels that no longer fit the rest."""
        return docs

    @property
    def traits(self) -> Traits:
        """What the component reads and writes."""
        return Traits(reads=self._model.reads)

    # Holding the model

    @property
    def trained(self) -> Any:
        """The held `Model`. It is not called `model`, which spaCy takes for a Thinc network."""
        self._learn_updates()
        # A bundled model opens on first use, so that a pipeline with its own never pays for it.
        if path := self._unopened_file():
            with self._lock.held:
                if self._model.label_set is None:  # or another thread got here first
                    self._open_bundled(path)
                    self._model.bundled = True
        if self._model.label_set is None:
            raise no_model_error(self.name, self.vocab.lang)
        return self._model

    @property
    def _has_own_model(self) -> bool:
        return self._model.label_set is not None and not self._model.bundled

    def _unopened_file(self, morph: bool = False) -> Path | None:
        """The bundled model that stands in while the component has none, if there is one."""
        if self._model.label_set is None:
            return find_bundled(self.vocab.lang, self.format.kind, morph)
        return None

    def _open_bundled(self, path: Path) -> None:
        self.from_payload(load_bundled(path, dict))

    @contextmanager
    def _replacing_model(self) -> Iterator[Any]:
        """Yield a copy of the model to change, and hold it afterwards. One thread at a time."""
        with self._lock.held, self._model.restored_on_failure():
            model = copy.copy(self._model)
            yield model
            self._hold(model)

    def _hold(self, model: Model) -> None:
        self._model = model

    def with_model(self: Self, model: Model) -> Self:
        """A copy of the component with another model, to try that out without disturbing this."""
        other = copy.copy(self)
        other._lock, other._updates = PicklableLock(), None
        other._hold(model)
        return other

    # Searching

    def search(self, boundaries: np.ndarray, masks: Masks | None) -> Search:
        """A search with the component's settings, under these constraints."""
        return Search(boundaries, masks, self.beam, self.max_states, self.n_threads)

    def _resolve_pruning(self, *saved: Any) -> tuple[float | None, int | None]:
        pairs = zip(saved, self._given_pruning, strict=True)
        beam, states = (value if given == AUTO else given for value, given in pairs)
        off = ", or null (None) to turn it off"
        return (
            None if beam in (None, math.inf) else float(check_number("beam", beam, advice=off)),
            None if states is None else check_number("max_states", states, whole=True, advice=off),
        )

    # Training

    def train(self, docs: Iterator[Doc], nlp: Language | None, labels: Sequence[Any] = ()) -> None:
        """Replace the model by one that is trained on annotated Docs, or fail and keep it."""
        with self._starting_afresh() as model:
            gold = self._read_gold(Batch(docs), labels)
            model.spelling = self._spelling_for(*gold.batch.types(), gold.labels)
            read = gold.batch.docs
            if model.reads_docs:
                read = as_at_run_time(read, self.name, nlp, model.reads)
            self._fit(model, gold._replace(batch=Batch(read, spelling=model.spelling)))

    def _fit(self, model: Any, gold: Gold) -> None:
        model.fit(gold, self.name)

    def _spelling_for(
        self, words: list[str], ids: np.ndarray, labels: np.ndarray, weights: Any = None
    ) -> Spelling:
        """The language's spelling, less the distinctions on which a corpus relies.

        In the corpus `words[ids[i]]` has `labels[i]`, once or else `weights[i]` times.
        """
        spelling = self.base_spelling or spelling_of(self.vocab.lang)
        frequency = np.bincount(ids, weights, len(words)).tolist()
        spelling = spelling.keeping_marks(zip(words, frequency, strict=True))
        lowered = list(map(spelling.lower, words))
        plain = list(map(spelling, lowered))
        varied = {form for word, form in zip(lowered, plain, strict=True) if word != form}
        is_varied = np.array([form in varied for form in plain], bool)
        found = np.flatnonzero(is_varied[ids] & (labels != UNLABELLED))
        times = repeat(1) if weights is None else weights[found].tolist()
        spelt = [words[word] for word in ids[found].tolist()]
        return spelling.keeping_apart(zip(spelt, labels[found].tolist(), times, strict=False))

    @contextmanager
    def _starting_afresh(self) -> Iterator[Any]:
        """As `_replacing_model`, for a model that owes nothing to the one that it replaces."""
        with self._replacing_model() as model:
            model.verbatim = model.distilled = model.bundled = False
            yield model
            self.corrections = Corrections()

    # Saving

    def _model_payload(self, model: Model) -> dict[str, Any]:
        return {
            "pruning": {"beam": self.beam, "max_states": self.max_states},
            **{flag: getattr(model, flag) for flag in _FLAGS},
            "spelling": model.spelling.to_payload(),
            "model": model.to_payload(),
            "corrections": self.corrections.to_payload(),
        }

    def _load_model(self, payload: dict[str, Any], label_set: Any) -> None:
        """Load the search settings and the model of a payload. No labels means it was untrained."""
        if label_set is None:
            if self._model.label_set:
                raise ValueError("it was saved untrained, and would replace a trained model")
            with self._replacing_model() as model:
                model.load_names(payload, None)
            return
        saved = payload["pruning"]
        pruning = self._resolve_pruning(saved["beam"], saved["max_states"])
        corrections = Corrections.from_payload(payload["corrections"])
        with self._replacing_model() as model:
            for flag in _FLAGS:
                setattr(model, flag, check_flag(flag, payload[flag]))
            model.spelling = Spelling.from_payload(payload["spelling"])
            model.from_payload(payload["model"], label_set)
            self.beam, self.max_states = pruning
            self.corrections, self._updates = corrections, None
