"""The training loop behind `neural_tagger.fit`, which needs no config."""

import random
from collections.abc import Callable, Iterator
from itertools import islice

from spacy.training import Example
from spacy.training.batchers import minibatch_by_words
from thinc.api import Adam, fix_random_seed

from ...core.checks import check_number
from ...core.reporting import progress
from .network import NetworkModel

BATCH_WORDS = 1000
ROUND_STEPS = 300  # steps between two scorings
PATIENCE_ROUNDS = 3  # rounds without a better score before training stops
MAX_EPOCHS = 100


def train_network(
    start: Callable[[], NetworkModel],
    examples: list[Example],
    score: Callable[[], float] | None,
    *,
    max_steps: int = 3000,
    learn_rate: float = 0.004,
    dropout: float = 0.33,
    seed: int = 0,
) -> NetworkModel:
    """Train the new model that `start` gives, once the seed is set, and return it.

    With `score`, stop once that stops rising, and keep the weights that scored best.
    """
    check_number("max_steps", max_steps, whole=True)
    check_number("learn_rate", learn_rate)
    check_number("dropout", dropout, least=0, most=0.99)
    fix_random_seed(seed)
    model = start()
    if model.listens:
        raise ValueError("A component that shares its tok2vec is trained with `spacy train`.")
    optimizer = Adam(learn_rate, use_averages=True)
    steps = islice(_batches(examples), max_steps)
    best_score, best, stale_rounds = -1.0, model.to_payload(), 0
    with progress(None, "Training", "steps", total=max_steps) as bar:
        while stale_rounds < PATIENCE_ROUNDS and (batches := list(islice(steps, ROUND_STEPS))):
            for batch in batches:
                model.backpropagate(batch, dropout)
                model.network.finish_update(optimizer)
                bar.update()
            with model.network.use_params(optimizer.averages):
                new_score = score() if score else 0.0
                if score is None or new_score > best_score:
                    best_score, best, stale_rounds = new_score, model.to_payload(), 0
                else:
                    stale_rounds += 1
    model.from_payload(best, model.label_set)
    return model


def _batches(examples: list[Example]) -> Iterator[list[Example]]:
    for _ in range(MAX_EPOCHS):
        yield from minibatch_by_words(random.sample(examples, len(examples)), BATCH_WORDS)
