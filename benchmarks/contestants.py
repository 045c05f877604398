"""Our taggers and their peers, each trained from Examples and ready to tag."""

import random
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from nltk.tag import tnt
from spacy.cli.init_config import init_config
from spacy.util import fix_random_seed, load_model_from_config, registry

from .common import bare, word_lists
from .crfsuite_peer import CRFsuite

SPACY = "spaCy's tagger"
SPACY_EPOCHS = 10
SPACY_BATCH = 16  # Docs. Its default of 1,000 can be half as fast
SPACY_WORDS = 300_000  # a small corpus gets more epochs, until it has seen this many


class Contestant(NamedTuple):
    """`job(gold)` prepares a run over the gold words, so that the run alone can be timed."""

    pipe: Callable
    job: Callable
    n_bytes: Callable = lambda: None


def of_docs(component, n_bytes, **options):
    """Timed on ten-sentence Docs, annotations written."""

    def pipe(docs):
        return list(component.pipe(docs, **options))

    return Contestant(pipe, lambda gold: partial(pipe, bare(gold, 10)), n_bytes)


def of_lists(tag_lists, *n_bytes):
    """Timed on lists of words, a sentence to each, and so spared the cost of Docs."""

    def pipe(docs):
        for doc, tags in zip(docs, tag_lists(word_lists(docs)), strict=True):
            for token, tag in zip(doc, tags, strict=True):
                token.tag_ = tag
        return docs

    return Contestant(pipe, lambda gold: partial(tag_lists, word_lists(gold)), *n_bytes)


def train_ours(name, nlp, examples):
    tagger = nlp.create_pipe(name)
    tagger.initialize(lambda: examples, nlp=nlp)
    return of_docs(tagger, lambda: len(tagger.to_bytes()))


def train_crfsuite(nlp, examples):
    gold = [example.reference for example in examples]
    peer = CRFsuite(word_lists(gold), [[token.tag_ for token in doc] for doc in gold])
    return of_lists(peer.tag, lambda: len(peer.model))


def train_tnt(nlp, examples):
    sentences = [[(t.text, t.tag_) for t in example.reference] for example in examples]
    peer = tnt.TnT(C=True)
    peer.train(sentences)
    return of_lists(lambda lists: [[tag for _, tag in peer.tag(each)] for each in lists])


def train_spacy(nlp, examples, epochs=None):
    """That of `spacy init config -p tagger -o efficiency`, with its own training settings."""
    config = init_config(lang="en", pipeline=["tagger"], optimize="efficiency", silent=True)
    peer = load_model_from_config(config, vocab=nlp.vocab, auto_fill=True)
    training = peer.config.interpolate()["training"]
    batches = registry.resolve({"batcher": training["batcher"]})["batcher"]
    fix_random_seed(0)
    examples = list(examples)
    optimizer = peer.initialize(lambda: examples)
    for _ in range(epochs or max(SPACY_EPOCHS, SPACY_WORDS // sum(map(len, examples)))):
        random.shuffle(examples)
        for batch in batches(examples):
            peer.update(batch, drop=training["dropout"], sgd=optimizer)
    size = sum(len(pipe.model.to_bytes()) for _, pipe in peer.pipeline)
    return of_docs(peer, lambda: size, batch_size=SPACY_BATCH)


TRAINERS = {
    "hmm_tagger": partial(train_ours, "hmm_tagger"),
    "crf_tagger": partial(train_ours, "crf_tagger"),
    SPACY: train_spacy,
    "CRFsuite": train_crfsuite,
    "NLTK TnT": train_tnt,
}
