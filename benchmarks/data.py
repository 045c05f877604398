"""Accuracy against the amount of training data: python -m benchmarks.data

Trains on random sentences of en_ewt, and draws docs/images/data-accuracy.svg.
"""

import random

import spacy
from spacy.training import Example
from threadpoolctl import threadpool_limits

from . import plots
from .common import accuracy, bare, load, machine, print_table
from .contestants import SPACY, TRAINERS

SENTENCES = [100, 300, 1000, 3000, None]


def main():
    nlp = spacy.blank("en")
    train, test = (load("en_ewt", split, nlp.vocab) for split in ("train", "test"))
    random.Random(0).shuffle(train)
    examples = list(map(Example, bare(train), train))
    trainers = {name: TRAINERS[name] for name in ("hmm_tagger", "crf_tagger", SPACY, "CRFsuite")}
    curves = {
        name: [accuracy(trainer(nlp, examples[:n]).pipe(bare(test)), test) for n in SENTENCES]
        for name, trainer in trainers.items()
    }
    sizes = [sum(map(len, train[:n])) for n in SENTENCES]
    print_table(
        ["Words of training data", *(f"{size:,}" for size in sizes)],
        [[name, *(f"{score:.1f}" for score in scores)] for name, scores in curves.items()],
    )
    plots.against_data(sizes, curves)


if __name__ == "__main__":
    print(machine(), end="\n\n")
    with threadpool_limits(1):
        main()
