"""The base of every component, whether or not it searches a lattice."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..docio.examples import is_from_spacy_train, references, training_docs
from ..formats.extensions import register_extensions
from .corrections import Corrections
from .saving import Saved
from .traits import Traits
from .updates import MAX_WAITING_TOKENS, Updates


class PicklableLock:
    """A reentrant lock that survives the pickling by which spaCy sends a pipeline to a process."""

    def __init__(self) -> None:
        self.held = threading.RLock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return PicklableLock, ()


class Component(Saved, Pipe):
    """A spaCy component that annotates Docs in batches, trains in one go and saves as one file.

    A subclass gives `traits`, `train`, `predict`, `set_annotations`, and what `Saved` asks for.

    Attributes:
        corrections: Those that the model has learnt since it was trained.
        gold_attrs: The token attributes that it learns.
        learns_in_update: Whether the model can add examples to those that it was trained on. If
            so, the subclass gives `_train_further`, and calls `_learn_updates` before using it.
    """

    batch_size = 128
    corrections = Corrections()
    gold_attrs: tuple[int, ...] = ()
    learns_in_update = False

    def __init__(self, vocab: Vocab, name: str, scorer: Callable | None) -> None:
        register_extensions()
        self.vocab = vocab
        self.name = name
        self.scorer = scorer
        self._lock = PicklableLock()
        self._updates: Updates | None = None  # until `initialize` has run

    @property
    def traits(self) -> Traits:
        """What the component reads and writes."""
        raise NotImplementedError

    def train(self, docs: Iterator[Doc], nlp: Language | None) -> None:
        """Replace the model by one that is trained on annotated Docs, or fail and keep it."""
        raise NotImplementedError

    def _train_further(self, docs: list[Doc]) -> None:
        """Replace the model by the one that it would be if its corpus had had these Docs too."""
        raise NotImplementedError

    @property
    def _has_own_model(self) -> bool:
        """Whether it was trained or loaded, and so needs no bundled model."""
        raise NotImplementedError

    def _is_annotated(self, doc: Doc) -> bool:
        return any(map(doc.has_annotation, self.gold_attrs))

    def predict(self, docs: Sequence[Doc]) -> Any:
        """Return what `set_annotations` needs to annotate these Docs, without changing them."""
        raise NotImplementedError

    def set_annotations(self, docs: Sequence[Doc], prediction: Any) -> None:
        """Write what `predict` returned onto the Docs."""
        raise NotImplementedError

    def __call__(self, doc: Doc) -> Doc:
        """Annotate a Doc in place, and return it."""
        docs = [doc]
        self.set_annotations(docs, self.predict(docs))
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int | None = None) -> Iterator[Doc]:
        """Annotate Docs in place.

        Args:
            stream: The Docs.
            batch_size: How many are annotated at once. It does not change the result.

        Yields:
            The same Docs, in order.
        """
        handle_error = self.get_error_handler()
        stream = iter(stream)
        while docs := list(islice(stream, batch_size or self.batch_size)):
            try:
                self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                handle_error(self.name, self, docs, error)
            else:
                # Docs that were held until the next batch would set off full garbage collections.
                docs.reverse()
                while docs:
                    yield docs.pop()

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Train on the examples' reference Docs, in place of any earlier model.

        A network only gets its labels and random weights: `fit` or `spacy train` then trains it. It
        also takes `labels`, as `spacy init labels` writes them. A CRF also takes `gazetteer`, a
        file for `add_gazetteer` that replaces any earlier file. `hmm_tagger`, `crf_tagger` and
        `hmm_lemmatizer` also take `lexicon`, a file of forms and lemmas or "simplemma".

        Args:
            get_examples: A function that returns the Examples.
            nlp: The pipeline. It is needed where the component reads what earlier ones write.

        Raises:
            ValueError: The examples lack the annotation to learn. The earlier model is kept.
        """
        docs = training_docs(get_examples, nlp)
        updates = Updates(self.gold_attrs, has_seen_all=is_from_spacy_train(get_examples))
        if docs is not None:
            self.train(updates.noting(docs), nlp)
        if docs is not None or not self._has_own_model:
            self._updates = updates

    def update(
        self, examples: Iterable[Example], *, losses: dict[str, float] | None = None, **_: Any
    ) -> dict[str, float]:
        """Learn those examples that are new since `initialize`, each once however often it comes.

        Args:
            examples: A batch of Examples.
            losses: Left as it is, since only a network has a loss.

        Returns:
            The losses.

        Raises:
            ValueError: An example is new, and the model needs its whole corpus at once, as a CRF
                does.
        """
        if (updates := self._updates) is None:
            warnings.warn(
                f"'{self.name}' learns in `initialize`, which has not run, so this training leaves "
                "it as it is. To retrain it, give `factory` in the config instead of `source`. To "
                "keep it, list it in `frozen_components`. To add to it, use `spacy_hmm.learn`.",
                stacklevel=2,
            )
        elif new := updates.unseen(filter(self._is_annotated, references(examples))):
            if not self.learns_in_update:
                raise ValueError(
                    f"'{self.name}' learns from its whole corpus at once, and `update` has "
                    "examples that `initialize` never saw. Give it all of them: "
                    "`nlp.initialize(lambda: examples)`. Or leave it out, with `nlp.select_pipes`."
                )
            with self._lock.held:
                updates.add(new)
                if updates.n_waiting_tokens > MAX_WAITING_TOKENS:
                    self._learn_updates()
        return {} if losses is None else losses

    def clear_corrections(self) -> None:
        """Drop the saved text of the corrections. The model keeps them until it is trained anew."""
        self.corrections = Corrections()

    def _learn_updates(self) -> None:
        """Estimating a model takes far longer than a step should, so it waits until it is used."""
        if (updates := self._updates) is None or not updates.n_waiting_tokens:
            return
        with self._lock.held:
            # Training reads the model, and so comes back here. Another thread may have been first.
            if updates.is_learning or not updates.n_waiting_tokens:
                return
            updates.is_learning = True
            try:
                docs = updates.waiting.get_docs(Vocab())
                if self._has_own_model:
                    self._train_further(list(docs))
                else:
                    self.train(docs, None)
                updates.clear_waiting()  # only now, so that an error or Ctrl-C loses nothing
            finally:
                updates.is_learning = False
