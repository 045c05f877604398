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

from ..docio.examples import training_docs
from .saving import Saved
from .traits import Traits


class PicklableLock:
    """A reentrant lock that survives the pickling by which spaCy sends a pipeline to a process."""

    def __init__(self) -> None:
        self.held = threading.RLock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return PicklableLock, ()


class Component(Saved, Pipe):
    """A spaCy component that annotates Docs in batches, trains in one go and saves as one file.

    A subclass gives `traits`, `train`, `predict`, `set_annotations`, and what `Saved` asks for.
    """

    batch_size = 128

    def __init__(self, vocab: Vocab, name: str, scorer: Callable | None) -> None:
        self.vocab = vocab
        self.name = name
        self.scorer = scorer
        self._was_initialized = False

    @property
    def traits(self) -> Traits:
        """What the component reads, writes and can do."""
        raise NotImplementedError

    def train(self, docs: Iterator[Doc], nlp: Language | None) -> None:
        """Replace the model by one that is trained on annotated Docs, or fail and keep it."""
        raise NotImplementedError

    def inherit(self, earlier: Any) -> None:
        """Take over what a user added by hand to the component that this one is to replace."""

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

        A network only gets its labels and random weights: `fit` or `spacy train` then trains it.

        Args:
            get_examples: A function that returns the Examples.
            nlp: The pipeline. It is needed where the component reads what earlier ones write.

        Raises:
            ValueError: The examples lack the annotation to learn. The earlier model is kept.
        """
        if (docs := training_docs(get_examples, nlp)) is not None:
            self.train(docs, nlp)
            self._was_initialized = True

    def fit(
        self,
        examples: Iterable[Example],
        *,
        nlp: Language | None = None,
        dev: Iterable[Example] | None = None,
    ) -> None:
        """Run a whole training on Examples. For a model that is fitted in one go, `initialize`."""
        self.initialize(lambda: examples, nlp=nlp)

    def update(
        self, examples: Iterable[Example], *, losses: dict[str, float] | None = None, **_: Any
    ) -> dict[str, float]:
        """Learn nothing, since `initialize` did, and warn if it never ran. Returns `losses`."""
        if not self._was_initialized:
            warnings.warn(
                f"'{self.name}' learns in `initialize`, not `update`, so this training leaves it "
                "as it is. To retrain it, give `factory` in the config instead of `source`. To "
                "keep it, list it in `frozen_components`.",
                stacklevel=2,
            )
        return {} if losses is None else losses
