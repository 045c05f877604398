"""The CRF and the entity recognisers beside CRFsuite: python -m benchmarks.crf [PART...]

A part is a corpus's name, `objective` or `algorithms`; the default is all. CRFsuite needs minutes
to train on en_ewt and on cs_cltt, so `--no-peer` leaves it out.
"""

import argparse

import spacy
from seqeval.metrics import f1_score, precision_score, recall_score
from spacy.training import Example

from spacy_hmm.crf.estimator import CRF

from .common import TREEBANKS, accuracy, bare, load, machine, print_table, seconds
from .crfsuite_peer import SETTINGS, CRFsuite, features

ENTITY_CORPORA = ["da_ddt", "zh_gsdsimp"]
REPEATS = 5
BATCH = 1000  # nlp.pipe's default
COSTS = ["Training, s", "Words/s", "Words/s, paragraphs", "Size, MB"]


def words(docs):
    return [[token.text for token in doc] for doc in docs]


def tags(docs):
    return [[token.tag_ for token in doc] for doc in docs]


def iob(docs):
    return [[f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type else "O" for t in doc] for doc in docs]


def timed(job):
    results = []
    time = seconds(lambda: results.append(job()))
    return results[0], time


def train(factory, docs, **config):
    """(The component, the seconds from Examples to a ready model)."""
    nlp = spacy.blank("xx", vocab=docs[0].vocab)
    component, examples = nlp.add_pipe(factory, config=config), [Example(d, d) for d in docs]
    return component, seconds(lambda: component.initialize(lambda: examples, nlp=nlp))


def label(component, gold, sentences_per_doc=1):
    return list(component.pipe(bare(gold, sentences_per_doc)))


def speed(component, gold, sentences_per_doc):
    """Words a second, annotations written. Nothing is cached between runs."""
    runs = (bare(gold, sentences_per_doc) for _ in range(REPEATS))
    fastest = min(
        seconds(lambda docs=docs: list(component.pipe(docs, batch_size=BATCH))) for docs in runs
    )
    return sum(map(len, gold)) / fastest


def costs(time, speeds, model):
    shown = [f"{round(speed, -3):,.0f}" if speed else "" for speed in speeds]
    return [f"{time:.1f}", *shown, f"{len(model) / 1e6:.2f}"]


def our_costs(component, time, test):
    return costs(time, [speed(component, test, k) for k in (1, 10)], component.to_bytes())


def run_peer(docs, test, labels_of):
    sentences, labels, unseen = words(docs), labels_of(docs), words(test)
    peer, time = timed(lambda: CRFsuite(sentences, labels))
    fastest = min(seconds(lambda: peer.tag(unseen)) for _ in range(REPEATS))
    return peer.tag(unseen), costs(time, [sum(map(len, test)) / fastest, None], peer.model)


def tagging(name, with_peer):
    vocab = spacy.blank("xx").vocab
    docs, test = load(name, "train", vocab), load(name, "test", vocab)

    def row(title, tagger, time):
        one, ten = label(tagger, test), label(tagger, test, 10)
        scores = accuracy(one, test), accuracy(one, test, "pos_"), accuracy(ten, test)
        spent = our_costs(tagger, time, test)
        return [title, *(f"{score:.2f}" for score in scores), *spent]

    rows = [row("`hmm_tagger`", *train("hmm_tagger", docs))]
    tagger, time = train("crf_tagger", docs)
    rows.append(row("`crf_tagger`", tagger, time))
    time += seconds(tagger.compress)
    rows.append(row("`crf_tagger`, compressed", tagger, time))
    if with_peer:
        predicted, spent = run_peer(docs, test, tags)
        pairs = zip(predicted, tags(test), strict=True)
        right = sum(a == b for pair in pairs for a, b in zip(*pair, strict=True))
        rows.append(["CRFsuite", f"{100 * right / sum(map(len, test)):.2f}", "", "", *spent])
    print_table([name, "XPOS", "UPOS", "XPOS, paragraphs", *COSTS], rows)


def entities(name, with_peer):
    vocab = spacy.blank("xx").vocab
    docs, test = load(name, "train", vocab, "iob2"), load(name, "test", vocab, "iob2")

    def scores(predicted, gold):
        metrics = precision_score, recall_score, f1_score
        return [f"{100 * metric(gold, predicted):.2f}" for metric in metrics]

    rows, gold = [], iob(test)
    for factory in ("hmm_ner", "crf_ner"):
        ner, time = train(factory, docs)
        joined = [
            [tag for sentence in gold[k : k + 10] for tag in sentence]
            for k in range(0, len(gold), 10)
        ]
        paragraphs = scores(iob(label(ner, test, 10)), joined)[-1]
        spent = our_costs(ner, time, test)
        rows.append([f"`{factory}`", *scores(iob(label(ner, test)), gold), paragraphs, *spent])
    if with_peer:
        predicted, spent = run_peer(docs, test, iob)
        rows.append(["CRFsuite", *scores(predicted, gold), "", *spent])
    print_table([name, "Precision", "Recall", "F1", "F1, paragraphs", *COSTS], rows)


def objective():
    """`spacy_hmm.CRF` with CRFsuite's features, penalties and number of iterations."""
    docs = load("vi_vtb", "train", spacy.blank("xx").vocab)
    sentences, labels = words(docs), tags(docs)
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
    for name in ("af_afribooms", "cs_cltt"):
        vocab = spacy.blank("xx").vocab
        docs, dev = load(name, "train", vocab), load(name, "dev", vocab)
        rows.append([name])
        for algorithm in ("online", "lbfgs"):
            tagger, time = train("crf_tagger", docs, algorithm=algorithm)
            rows[-1] += [f"{accuracy(label(tagger, dev), dev):.2f}", f"{time:.1f}"]
    print_table(["Dev set", "Online, XPOS", "Online, s", "L-BFGS, XPOS", "L-BFGS, s"], rows)


def main():
    parts = [*TREEBANKS, *ENTITY_CORPORA, "objective", "algorithms"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=" ".join(parts))
    parser.add_argument("--no-peer", action="store_true")
    args = parser.parse_args()
    print(machine(), end="\n\n")
    for part in args.parts:
        if part == "objective":
            objective()
        elif part == "algorithms":
            algorithms()
        else:
            (entities if part in ENTITY_CORPORA else tagging)(part, not args.no_peer)


if __name__ == "__main__":
    main()
