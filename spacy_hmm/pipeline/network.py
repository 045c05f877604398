"""What labelling tags and labelling entities with a Thinc network have in common."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..core.states import UNLABELLED
from ..docio.batch import Batch
from ..docio.gold import training_docs
from ..neural import weights
from ..neural.heads import Chain
from .component import LatticeComponent
from .fitting import fit

JOIN_RATE = 0.5


class NetworkComponent(LatticeComponent, TrainablePipe):
    """A subclass gives `learn_labels`, `aligned` and `allowed_labels`.

    The chain is cut only where a sentence is known to start. Elsewhere the encoder, which reads
    the punctuation, has already told the emissions.
    """

    model: Model
    fit = fit

    def __init__(self, vocab: Vocab, model: Model, name: str, **settings: Any) -> None:
        if "loss" not in model.attrs:
            raise ValueError(
                f"The model of '{name}' must be spacy_hmm.NeuralCRF.v1 or spacy_hmm.NeuralHMM.v1. "
                "Give your encoder as its `tok2vec`."
            )
        super().__init__(vocab, name, **settings)
        self.model = model
        self.cfg: dict[str, Any] = {}

    def learn_labels(self, docs: Iterator[Doc]) -> None:
        """Find the labels of a corpus, and call `start_network`."""
        raise NotImplementedError

    def aligned(self, example: Example) -> Doc:
        """The reference's annotation, on tokens that differ from its own."""
        raise NotImplementedError

    def allowed_labels(self, gold: Batch) -> np.ndarray:
        """For each word, flags for the labels that agree with its annotation."""
        raise NotImplementedError

    def constrained(self, transitions: np.ndarray) -> np.ndarray:
        return transitions

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Start afresh: find the labels, count their pairs, and draw new weights."""
        if (docs := training_docs(get_examples, nlp)) is not None:
            with self.restored_on_failure():
                self.learn_labels(docs)

    def start_network(self, labels: np.ndarray, boundaries: np.ndarray, n_labels: int) -> None:
        """`labels` are the corpus's, and `boundaries` has a 1 where a word starts a sentence."""
        self.model.initialize(self._probe(), count_pairs(labels, boundaries > 0, n_labels))

    def chain(self, batch: Batch, n_labels: int) -> Chain:
        """The network's scores for the batch's words."""
        if not len(batch):
            return Chain(np.empty((0, n_labels)), np.zeros((n_labels + 1, n_labels + 1)))
        listens = hasattr(self.model.layers[0], "upstream_name")
        if listens and any(len(doc) != len(doc.tensor) for doc in batch.docs):
            raise ValueError(
                f"'{self.name}' listens to a tok2vec component that has not run on this Doc. "
                "Keep that component enabled, and pass the Doc through `nlp` first."
            )
        return self._of_words(self.model.predict(batch.docs), batch)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
        **_: Any,
    ) -> dict[str, float]:
        return TrainablePipe.update(self, list(examples), drop=drop, sgd=sgd, losses=losses)

    def get_loss(self, examples: Iterable[Example], scores: Chain) -> tuple[float, Chain]:
        """Words without annotation may take any label."""
        gold = Batch([eg.reference if _same_tokens(eg) else self.aligned(eg) for eg in examples])
        # Running some Docs together trains the transitions from one sentence into the next.
        cuts = gold.offsets[np.random.random(len(gold.offsets)) >= JOIN_RATE]
        offsets = np.concatenate([[0], cuts, [len(gold)]])
        loss, gradient = self.model.attrs["loss"](
            self._of_words(scores, gold), self.allowed_labels(gold), offsets
        )
        return loss, Chain(gold.words_to_tokens(gradient.emissions, 0), gradient.transitions)

    def model_payload(self) -> Any:
        return weights.to_payload(self.model)

    def load_network(self, payload: Any, n_labels: int) -> None:
        with weights.restored_on_failure(self.model):
            weights.load_payload(self.model, payload)
            emissions, transitions = self.model.predict(self._probe())
            if (emissions.shape[1], *transitions.shape) != (n_labels, n_labels + 1, n_labels + 1):
                raise ValueError("its network does not match its labels")

    @contextmanager
    def restored_on_failure(self) -> Iterator[None]:
        before = dict(vars(self))
        try:
            with weights.restored_on_failure(self.model):
                yield
        except BaseException:
            self.__dict__.update(before)
            raise

    def _of_words(self, chain: Chain, batch: Batch) -> Chain:
        emissions = (
            chain.emissions if batch.token_indices is None else chain.emissions[batch.token_indices]
        )
        return Chain(emissions, self.constrained(chain.transitions))

    def _probe(self) -> list[Doc]:
        return [Doc(self.vocab, words=["a", "word"])]


def known_boundaries(boundaries: np.ndarray) -> np.ndarray:
    return np.where(boundaries > 0, np.int8(1), np.int8(-1))


def count_pairs(labels: np.ndarray, starts: np.ndarray, n_labels: int) -> np.ndarray:
    """Neighbours count across sentences too, as text with unknown boundaries will have them."""
    edge = np.full(np.count_nonzero(starts), n_labels)
    before = np.concatenate([labels[:-1], edge, labels[np.roll(starts, -1)]])
    after = np.concatenate([labels[1:], labels[starts], edge])
    known = (before != UNLABELLED) & (after != UNLABELLED)
    size = n_labels + 1
    return np.bincount(before[known] * size + after[known], minlength=size**2).reshape(size, size)


def _same_tokens(example: Example) -> bool:
    return np.array_equal(example.predicted.to_array("ORTH"), example.reference.to_array("ORTH"))
