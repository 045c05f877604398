"""What a tagger or a recogniser can do because it holds a network: learn step by step."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.training import Example
from thinc.api import Model as Network
from thinc.api import Optimizer

from ..docio.examples import gold_example, training_docs
from .corrections import Corrections
from .lattice_component import LatticeComponent
from .models.network import NetworkModel
from .models.network_training import train_network


class NeuralComponent(LatticeComponent):
    """The methods of `neural_tagger`, most of which are those that `spacy train` calls."""

    is_trainable = True
    _model: NetworkModel

    @property
    def model(self) -> Network:
        """The Thinc network."""
        return self._model.network

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[Any] | None = None,
    ) -> None:
        """Take the examples' labels and any more `labels`, and draw random weights."""
        if (docs := training_docs(get_examples, nlp, sample=True)) is not None or labels:
            self.train(docs or iter(()), nlp, labels or ())

    def fit(
        self,
        examples: Iterable[Example],
        *,
        nlp: Language | None = None,
        dev: Iterable[Example] | None = None,
        **options: Any,
    ) -> None:
        """Run a whole training, in place of any earlier model.

        Args:
            examples: The training Examples.
            nlp: The pipeline, as for `initialize`.
            dev: Examples on which the network is scored as it trains. It stops once the score stops
                rising, and keeps its best weights.
            **options: `max_steps` (3,000), `learn_rate`, `dropout` and `seed`.

        Raises:
            ValueError: The examples lack the annotation to learn, or an option is out of range.
                The earlier model is kept, as it is after an interruption.
        """
        examples, held_out = list(examples), list(dev or ())
        trial = self.with_model(self._model)

        def start() -> NetworkModel:
            trial.initialize(lambda: examples, nlp=nlp)
            return trial.trained

        def score() -> float:
            # It labels the bare words, since the predicted side may carry the answers.
            docs = trial.pipe(gold_example(example.predicted).predicted for example in held_out)
            scores: Any = trial.score([*map(Example, docs, (eg.reference for eg in held_out))])
            return scores.get("tag_acc") or scores.get("ents_f") or 0.0

        with self._lock.held, self._model.restored_on_failure():
            self._hold(train_network(start, examples, score if held_out else None, **options))
            self.corrections = Corrections()

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
        **_: Any,
    ) -> dict[str, float]:
        """Take one step of the network's training.

        Args:
            examples: A batch of Examples.
            drop: The dropout rate.
            sgd: The optimizer. Without one, the gradient waits for `finish_update`.
            losses: A dict in which to add up the loss, under the component's name.

        Returns:
            The losses.

        Raises:
            ValueError: An example has a label that `initialize` did not see.
        """
        losses = {} if losses is None else losses
        loss = self.trained.backpropagate(list(examples), drop)
        losses[self.name] = losses.get(self.name, 0.0) + loss
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        """Apply the gradient that `update` gathered."""
        self.model.finish_update(sgd)

    def use_params(self, params: dict) -> Iterator[None]:
        """Give the network these parameters, such as averages, until spaCy resumes this."""
        with self.model.use_params(params):
            yield
