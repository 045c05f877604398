"""The CRF and the entity recognisers: python -m benchmarks.crf [PART ...], as listed in PARTS."""

import sys
from functools import partial

import spacy
from seqeval.metrics import f1_score, precision_score, recall_score
from spacy.training import Example

from spacy_hmm.crf.estimator import CRF

from .common import accuracy, bare, load, machine, print_table, seconds, timed, word_lists
from .crfsuite_peer import SETTINGS, CRFsuite, features

ENTITY_CORPORA = ["da_ddt", "zh_gsdsimp"]
REPEATS = 5


def tags(docs):
    return [[token.tag_ for token in doc] for doc in docs]


def iob(docs):
    return [[f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type else "O" for t in doc] for doc in docs]


def train(factory, docs, **config):
    """(The component, the seconds from Examples to a ready model)."""
    nlp = spacy.blank(docs[0].vocab.lang, vocab=docs[0].vocab)
    component, examples = nlp.add_pipe(factory, config=config), [Example(d, d) for d in docs]
    return component, seconds(lambda: component.initialize(lambda: examples, nlp=nlp))


def label(component, gold):
    return list(component.pipe(bare(gold)))


def entities():
    """Speed is on ten-sentence Docs for ours, and on lists of words for CRFsuite."""

    def row(title, found, job, training):
        scores = (metric(gold, found) for metric in (precision_score, recall_score, f1_score))
        speed = sum(map(len, test)) / min(seconds(job) for _ in range(REPEATS))
        costs = f"{round(speed, -3):,.0f}", f"{training:.1f} s"
        return [name, title, *(f"{100 * score:.2f}" for score in scores), *costs]

    rows = []
    for name in ENTITY_CORPORA:
        vocab = spacy.blank("xx").vocab
        docs, test = load(name, "train", vocab, "iob2"), load(name, "test", vocab, "iob2")
        gold = iob(test)
        for factory in ("hmm_ner", "crf_ner"):
            ner, time = train(factory, docs)
            runs = [bare(test, 10) for _ in range(REPEATS)]
            job = lambda ner=ner, runs=runs: list(ner.pipe(runs.pop()))  # noqa: E731
            rows.append(row(factory, iob(label(ner, test)), job, time))
        peer, time = timed(partial(CRFsuite, word_lists(docs), iob(docs)))
        job = partial(peer.tag, word_lists(test))
        rows.append(row("CRFsuite", job(), job, time))
    print_table(["Corpus", "Model", "Precision", "Recall", "F1", "Words/s", "Training"], rows)


def compression():
    vocab = spacy.blank("xx").vocab
    (tagger, _), test = (
        train("crf_tagger", load("en_ewt", "train", vocab)),
        load("en_ewt", "test", vocab),
    )
    before = accuracy(label(tagger, test), test)
    tagger.compress()
    change = accuracy(label(tagger, test), test) - before
    print_table(
        ["Compressed en_ewt model", "Change in XPOS accuracy"],
        [[f"{len(tagger.to_bytes()) / 1e6:.1f} MB", f"{change:+.2f}"]],
    )


def objective():
    """`spacy_hmm.CRF` with CRFsuite's features, penalties and number of iterations."""
    docs = load("vi_vtb", "train", spacy.blank("xx").vocab)
    sentences, labels = word_lists(docs), tags(docs)
    ours, our_time = timed(lambda: CRF(**SETTINGS).fit(map(features, sentences), labels))
    peer, peer_time = timed(lambda: CRFsuite(sentences, labels))
    rows = [
        ["`spacy_hmm.CRF`", f"{ours.objective_:.4f}", f"{our_time:.1f}"],
        ["CRFsuite", f"{peer.objective:.4f}", f"{peer_time:.1f}"],
    ]
    print_table(["vi_vtb", "Objective", "Training, s"], rows)


def algorithms():
    """The two trainers, on the dev sets."""
    rows = []
    for name in ("en_ewt", "af_afribooms", "cs_cltt"):
        vocab = spacy.blank("xx").vocab
        docs, dev = load(name, "train", vocab), load(name, "dev", vocab)
        rows.append([name])
        for algorithm in ("online", "lbfgs"):
            tagger, time = train("crf_tagger", docs, algorithm=algorithm)
            rows[-1] += [f"{accuracy(label(tagger, dev), dev):.2f}", f"{time:.1f}"]
    print_table(["Dev set", "Online, XPOS", "Online, s", "L-BFGS, XPOS", "L-BFGS, s"], rows)


PARTS = {part.__name__: part for part in (entities, compression, objective, algorithms)}

if __name__ == "__main__":
    print(machine(), end="\n\n")
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
