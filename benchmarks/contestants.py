"""Our taggers and their peers, each trained on annotated Docs and ready to tag."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from nltk.tag import tnt
from spacy.cli.init_config import init_config
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import fix_random_seed, load_model_from_config, registry

from .common import (
    PEER_BATCH_SIZE,
    bare,
    labelled,
    labelling,
    tag_lists,
    trained_component,
    word_lists,
)
from .crfsuite_peer import CRFsuite

SPACY_EPOCHS = 10
SPACY_WORDS = 300_000  # a small corpus gets more epochs, until it has seen this many


class Contestant(NamedTuple):
    """Given gold Docs, `tag` returns the tags of their words, and `prepare` a run to be timed."""

    tag: Callable[[Sequence[Doc]], list[list[str]]]
    prepare: Callable[[Sequence[Doc]], Callable]


def of_pipeline(nlp: Language, batch_size: int | None = None) -> Contestant:
    return Contestant(
        lambda gold: tag_lists(labelled(nlp, gold)), lambda gold: labelling(nlp, gold, batch_size)
    )


def of_lists(tag: Callable) -> Contestant:
    """It reads lists of words, a sentence to each, and so is spared the cost of Docs."""
    return Contestant(
        lambda gold: tag(word_lists(gold)), lambda gold: partial(tag, word_lists(gold))
    )


def train_tnt(gold: Sequence[Doc]) -> Contestant:
    peer = tnt.TnT(C=True)
    peer.train([[(token.text, token.tag_) for token in doc] for doc in gold])
    return of_lists(lambda lists: [[tag for _, tag in peer.tag(words)] for words in lists])


def train_spacy(gold: Sequence[Doc]) -> Contestant:
    """That of `spacy init config -p tagger -o efficiency`, with its own training settings."""
    config = init_config(lang="en", pipeline=["tagger"], optimize="efficiency", silent=True)
    peer = load_model_from_config(config, auto_fill=True)
    training = peer.config.interpolate()["training"]
    batches = registry.resolve({"batcher": training["batcher"]})["batcher"]
    fix_random_seed(0)
    examples = list(map(Example, bare(gold, peer.vocab), gold))
    optimizer = peer.initialize(lambda: examples)
    for _ in range(max(SPACY_EPOCHS, SPACY_WORDS // sum(map(len, gold)))):
        random.shuffle(examples)
        for batch in batches(examples):
            peer.update(batch, drop=training["dropout"], sgd=optimizer)
    return of_pipeline(peer, PEER_BATCH_SIZE)


TRAINERS: dict[str, Callable[[Sequence[Doc]], Contestant]] = {
    "`hmm_tagger`": lambda gold: of_pipeline(trained_component("hmm_tagger", gold)),
    "`crf_tagger`": lambda gold: of_pipeline(trained_component("crf_tagger", gold)),
    "spaCy's tagger": train_spacy,
    "CRFsuite": lambda gold: of_lists(CRFsuite(word_lists(gold), tag_lists(gold)).tag),
    "NLTK TnT": train_tnt,
}
