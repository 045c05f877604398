"""A Thinc network that scores a chain of labels, as the components hold it."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.vocab import Vocab
from thinc.api import Model as Network
from thinc.api import set_dropout_rate

from ...core.states import UNLABELLED
from ...docio.batch import Batch
from ...docio.gold import Gold, LabelSet
from ...lattice import ChainScores, Lattice, Scores
from ...neural import weights
from ...neural.heads import Chain
from .model import Model, Search

JOIN_RATE = 0.5  # how often training runs one Doc on into the next


class NetworkModel(Model):
    """One of this package's heads, over any encoder.

    The chain is cut only where a sentence is known to start. The search need not guess the other
    boundaries, since the encoder has read the punctuation.
    """

    def __init__(self, network: Network, vocab: Vocab) -> None:
        if "loss" not in network.attrs:
            raise ValueError(
                "The model must be spacy_hmm.NeuralCRF.v1 or spacy_hmm.NeuralHMM.v1. "
                "Give your encoder as its `tok2vec`."
            )
        self.network, self.vocab = network, vocab

    @property
    def listens(self) -> bool:
        """Whether it shares another component's encoder, through one of spaCy's listeners."""
        return hasattr(self.network.layers[0], "upstream_name")

    def fit(self, gold: Gold, name: str) -> None:
        """Count the pairs of labels, and draw new weights. `backpropagate` then trains them."""
        pairs = count_pairs(gold.labels, gold.boundaries[:-1] > 0, len(gold.label_set.states))
        for node in self.network.walk():
            if "spelling" in node.attrs:
                node.attrs["spelling"] = self.spelling
        self.network.initialize(self._sample_docs(), pairs)
        self.label_set = gold.label_set

    def scores(self, batch: Batch, boundaries: np.ndarray) -> Scores:
        if not len(batch):
            n_labels = len(self.label_set.states)
            return ChainScores(np.empty((0, n_labels)), np.zeros((n_labels + 1, n_labels + 1)))
        if self.listens and any(len(doc) != len(doc.tensor) for doc in batch.docs):
            raise ValueError(
                "The network listens to a tok2vec component that has not run on this Doc. "
                "Keep that component enabled, and pass the Doc through `nlp` first."
            )
        return ChainScores(*self._for_words(self.network.predict(batch.docs), batch))

    def lattice(self, batch: Batch, scores: Scores, search: Search) -> Lattice:
        known = np.where(search.boundaries > 0, np.int8(1), np.int8(-1))
        return search._replace(boundaries=known).over(scores)

    def backpropagate(self, examples: list[Example], dropout: float) -> float:
        """Add the gradient of a batch's loss to the network's, and return the loss.

        Words without annotation may take any label.
        """
        validate_examples(examples, "update")
        if not any(len(example.predicted) for example in examples):
            return 0.0
        set_dropout_rate(self.network, dropout)
        chain, backprop = self.network.begin_update([example.predicted for example in examples])
        gold = Batch(
            [
                eg.reference if _has_gold_tokens(eg) else self.label_set.aligned(eg)
                for eg in examples
            ]
        )
        # Running some Docs together trains the transitions from one sentence into the next.
        cuts = gold.offsets[np.random.random(len(gold.offsets)) >= JOIN_RATE]
        offsets = np.concatenate([[0], cuts, [len(gold)]])
        loss, gradient = self.network.attrs["loss"](
            self._for_words(chain, gold), self.label_set.agreeing(gold), offsets
        )
        backprop(Chain(gold.words_to_tokens(gradient.emissions, 0), gradient.transitions))
        return loss

    def to_payload(self) -> Any:
        return weights.to_payload(self.network)

    def from_payload(self, payload: Any, label_set: LabelSet) -> None:
        weights.load_payload(self.network, payload)
        emissions, transitions = self.network.predict(self._sample_docs())
        n_labels = len(label_set.states)
        if (emissions.shape[1], *transitions.shape) != (n_labels, n_labels + 1, n_labels + 1):
            raise ValueError("its network does not match its labels")
        self.label_set = label_set

    def restored_on_failure(self) -> AbstractContextManager[None]:
        return weights.restored_on_failure(self.network)

    def _for_words(self, chain: Chain, batch: Batch) -> Chain:
        """Drop the rows of whitespace tokens, and give -inf to the forbidden transitions."""
        emissions, transitions = chain
        if batch.token_indices is not None:
            emissions = emissions[batch.token_indices]
        if self.label_set.forbidden is not None:
            transitions = np.where(self.label_set.forbidden, -np.inf, transitions)
        return Chain(emissions, transitions)

    def _sample_docs(self) -> list[Doc]:
        return [Doc(self.vocab, words=["a", "word"])]


def count_pairs(labels: np.ndarray, starts: np.ndarray, n_labels: int) -> np.ndarray:
    """How often each label follows each, with the sentence boundary last.

    Neighbours count across sentences too, as text with unknown boundaries will have them.
    """
    edge = np.full(np.count_nonzero(starts), n_labels)
    before = np.concatenate([labels[:-1], edge, labels[np.roll(starts, -1)]])
    after = np.concatenate([labels[1:], labels[starts], edge])
    known = (before != UNLABELLED) & (after != UNLABELLED)
    size = n_labels + 1
    return np.bincount(before[known] * size + after[known], minlength=size**2).reshape(size, size)


def _has_gold_tokens(example: Example) -> bool:
    return np.array_equal(example.predicted.to_array("ORTH"), example.reference.to_array("ORTH"))
