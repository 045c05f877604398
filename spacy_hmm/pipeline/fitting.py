"""A training loop for one network component, for those who would rather write no config."""

import random
from collections.abc import Iterable, Iterator
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words
from thinc.api import Adam, fix_random_seed
from tqdm import tqdm

from ..neural import weights
from ..workflows.corpus import gold_example
from .component import check_number

if TYPE_CHECKING:
    from .network import NetworkComponent

BATCH_WORDS = 1000
ROUND_STEPS = 300
PATIENCE_ROUNDS = 3
MAX_EPOCHS = 100


def fit(
    component: "NetworkComponent",
    examples: Iterable[Example],
    *,
    nlp: Language | None = None,
    dev: Iterable[Example] | None = None,
    max_steps: int = 3000,
    learn_rate: float = 0.004,
    dropout: float = 0.33,
    seed: int = 0,
) -> None:
    """Train from the start. With `dev`, stop once its score stops rising, and keep the best."""
    check_number("max_steps", max_steps, Integral)
    check_number("learn_rate", learn_rate)
    if not (isinstance(dropout, int | float) and 0 <= dropout < 1):
        raise ValueError(f"dropout must be at least 0 and below 1; got {dropout!r}.")
    if hasattr(component.model.layers[0], "upstream_name"):
        raise ValueError("A component that shares its tok2vec is trained with `spacy train`.")
    examples, dev = list(examples), list(dev or ())
    fix_random_seed(seed)
    with component.restored_on_failure():
        component.initialize(lambda: examples, nlp=nlp)
        optimizer = Adam(learn_rate, use_averages=True)
        steps = islice(_batches(examples), max_steps)
        best_score, best, stale = -1.0, component.model_payload(), 0
        with tqdm(total=max_steps, desc="Training", unit="step", disable=None) as progress:
            while stale < PATIENCE_ROUNDS and (batches := list(islice(steps, ROUND_STEPS))):
                for batch in batches:
                    component.update(batch, drop=dropout, sgd=optimizer)
                    progress.update()
                with component.model.use_params(optimizer.averages):
                    score, stale = _score(component, dev) if dev else best_score + 1, stale + 1
                    if score > best_score:
                        best_score, best, stale = score, component.model_payload(), 0
        weights.load_payload(component.model, best)


def _batches(examples: list[Example]) -> Iterator[list[Example]]:
    for _ in range(MAX_EPOCHS):
        yield from minibatch_by_words(random.sample(examples, len(examples)), BATCH_WORDS)


def _score(component: "NetworkComponent", dev: list[Example]) -> float:
    """On the bare words, since the predicted side may carry the answers."""
    docs = component.pipe(gold_example(example.predicted).predicted for example in dev)
    scores: dict[str, Any] = component.score(
        [Example(doc, example.reference) for doc, example in zip(docs, dev, strict=True)]
    )
    return scores.get("tag_acc") or scores.get("ents_f") or 0.0
