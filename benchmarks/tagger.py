"""hmm_tagger beside its peers: python -m benchmarks.tagger [TREEBANK ...]

Trains each on `train` and scores it on `test`, with gold words. With en_ewt it also times them
and draws docs/speed-accuracy.svg. The peers take about a quarter of an hour to train.
"""

import random
import statistics
import sys
import time
from collections import defaultdict
from functools import partial

import spacy
from nltk.tag import AffixTagger, DefaultTagger, tnt
from spacy.cli.init_config import init_config
from spacy.training import Example
from spacy.util import fix_random_seed, load_model_from_config, registry
from threadpoolctl import threadpool_limits

from .common import ROOT, TREEBANKS, accuracy, bare, load, machine, print_table, seconds
from .crfsuite_peer import CRFsuite

ROUNDS = 9
SPACY_EPOCHS = 10
SPACY = "spaCy's tagger"


def words_of(docs):
    return [[token.text for token in doc] for doc in docs]


def from_lists(tag_lists):
    """Tagging Docs with a peer that takes lists of words."""

    def pipe(docs):
        for doc, tags in zip(docs, tag_lists(words_of(docs)), strict=True):
            for token, tag in zip(doc, tags, strict=True):
                token.tag_ = tag
        return docs

    return pipe


def train_ours(name, nlp, examples):
    tagger = nlp.create_pipe(name)
    tagger.initialize(lambda: examples, nlp=nlp)
    return lambda docs: list(tagger.pipe(docs))


def train_crfsuite(nlp, examples):
    gold = [example.reference for example in examples]
    return from_lists(CRFsuite(words_of(gold), [[t.tag_ for t in doc] for doc in gold]).tag)


def train_tnt(nlp, examples):
    sentences = [[(t.text, t.tag_) for t in example.reference] for example in examples]
    commonest = statistics.mode(tag for sentence in sentences for _, tag in sentence)
    unknown = AffixTagger(sentences, affix_length=-3, backoff=DefaultTagger(commonest))
    peer = tnt.TnT(unk=unknown, Trained=True, C=True)
    peer.train(sentences)
    return from_lists(lambda lists: [[tag for _, tag in peer.tag(words)] for words in lists])


def train_spacy(nlp, examples):
    """That of `spacy init config -p tagger -o efficiency`, with its own training settings."""
    config = init_config(lang="en", pipeline=["tagger"], optimize="efficiency", silent=True)
    peer = load_model_from_config(config, vocab=nlp.vocab, auto_fill=True)
    training = peer.config.interpolate()["training"]
    batches = registry.resolve({"batcher": training["batcher"]})["batcher"]
    fix_random_seed(0)
    examples = list(examples)
    optimizer = peer.initialize(lambda: examples)
    for _ in range(SPACY_EPOCHS):
        random.shuffle(examples)
        for batch in batches(examples):
            peer.update(batch, drop=training["dropout"], sgd=optimizer)
    return lambda docs: list(peer.pipe(docs))


TRAINERS = {
    "hmm_tagger": partial(train_ours, "hmm_tagger"),
    "crf_tagger": partial(train_ours, "crf_tagger"),
    SPACY: train_spacy,
    "CRFsuite": train_crfsuite,
    "NLTK TnT": train_tnt,
}


def compare(treebank):
    nlp = spacy.blank("en")
    train, test = (load(treebank, split, nlp.vocab) for split in ("train", "test"))
    examples = list(map(Example, bare(train), train))
    taggers, training, scores = {}, {}, {}
    for name, trainer in TRAINERS.items():
        print(f"Training {name} on {treebank}", file=sys.stderr)
        start = time.process_time()
        try:
            taggers[name] = trainer(nlp, examples)
        except KeyError:  # spaCy's tagger cannot train where "-" is a tag
            continue
        training[name] = time.process_time() - start
        scores[name] = accuracy(taggers[name](bare(test)), test)
    if treebank == "en_ewt":
        report_english(nlp, test, taggers, training, scores)
    return scores


def report_english(nlp, test, taggers, training, scores):
    n_words = sum(map(len, test))
    sentences = [doc.text for doc in test]
    paragraphs = [" ".join(sentences[k : k + 10]) for k in range(0, len(sentences), 10)]
    bundled = nlp.create_pipe("hmm_tagger")
    bundled(nlp.make_doc("Open the model."))

    # Rounds alternate the contestants, so that a slow spell of the machine slows all alike.
    timings = defaultdict(list)
    for _ in range(ROUNDS):
        for name, pipe in taggers.items():
            docs = bare(test, 1 if name == "NLTK TnT" else 10)
            timings[name].append(seconds(partial(pipe, docs)))
        for name, texts in (("paragraphs", paragraphs), ("sentences", sentences)):
            list(map(nlp.tokenizer, texts))
            timings[name].append(seconds(partial(list, map(nlp.tokenizer, texts))))
        timings["calls"].append(seconds(partial(list, map(bundled, bare(test)))))
    took = {name: statistics.median(values) for name, values in timings.items()}

    rows = []
    for name, pipe in taggers.items():
        upos = f"{accuracy(pipe(bare(test)), test, 'pos_'):.2f}" if "_tagger" in name else ""
        ten = "" if name == "NLTK TnT" else f"{accuracy(pipe(bare(test, 10)), test):.2f}"
        speed = f"{n_words / took[name]:,.0f}", f"{took[SPACY] / took[name]:.1f}"
        fit = f"{training[name]:.1f}", f"{training['CRFsuite'] / training[name]:.1f}"
        rows.append([name, f"{scores[name]:.2f}", upos, ten, *speed, *fit])
    header = ["en_ewt", "XPOS", "UPOS", "XPOS, ten sentences", "Words/s", "× spaCy's"]
    print_table([*header, "Training, s", "× CRFsuite"], rows)
    print_table(
        ["hmm_tagger's time over the warm tokenizer's", "Ratio"],
        [
            ["`pipe`, ten-sentence Docs", f"{took['hmm_tagger'] / took['paragraphs']:.2f}"],
            ["a call for each sentence", f"{took['calls'] / took['sentences']:.2f}"],
        ],
    )
    plot({name: (n_words / took[name], scores[name]) for name in taggers})


def plot(points):
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 11})
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, point in points.items():
        colour = "#c2410c" if "_tagger" in name else "#5b6775"
        axes.scatter(*point, s=70, color=colour, zorder=2)
        axes.annotate(name, point, (0, 9), textcoords="offset points", ha="center", color=colour)
    axes.set(xscale="log", xlabel="Words tagged per second, one thread", ylabel="Accuracy, %")
    axes.set_title("Penn tags on the English Web Treebank test set", loc="left", fontsize=11)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.15, 0.2)
    axes.grid(color="#e5e8ec")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs" / "speed-accuracy.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    print(machine(), end="\n\n")
    with threadpool_limits(1):
        results = {treebank: compare(treebank) for treebank in sys.argv[1:] or TREEBANKS}
    print_table(
        ["XPOS accuracy", *results],
        [
            [name, *(f"{s[name]:.2f}" if name in s else "fails" for s in results.values())]
            for name in TRAINERS
        ],
    )
