"""The taggers beside their peers: python -m benchmarks.tagger [TREEBANK ...]

Trains each on `train` and scores it on `test`, with gold words. With en_ewt it also times them
and draws docs/images/speed-accuracy.svg. The peers take about a quarter of an hour to train.
"""

import statistics
import sys
from collections import defaultdict
from functools import partial
from unittest.mock import patch

import spacy
from spacy.training import Example
from threadpoolctl import threadpool_limits

from spacy_hmm.docio import tokens

from . import plots
from .common import TREEBANKS, accuracy, bare, load, machine, print_table, seconds, timed
from .contestants import SPACY, TRAINERS

ROUNDS = 15


def compare(treebank):
    """Each contestant's accuracy and training time, as a table's cell."""
    nlp = spacy.blank("en")
    train, test = (load(treebank, split, nlp.vocab) for split in ("train", "test"))
    examples = list(map(Example, bare(train), train))
    taggers, training, scores = {}, {}, {}
    for name, trainer in TRAINERS.items():
        print(f"Training {name} on {treebank}", file=sys.stderr)
        try:
            taggers[name], training[name] = timed(partial(trainer, nlp, examples))
        except KeyError:
            if name != SPACY:  # which cannot train where "-" is a tag
                raise
        else:
            scores[name] = accuracy(taggers[name].pipe(bare(test)), test)
    if treebank == "en_ewt":
        report_english(nlp, test, taggers, training, scores)
    return {name: f"{scores[name]:.2f} ({training[name]:.1f} s)" for name in scores}


def through_arrays(job):
    """As on a spaCy whose tokens cannot be read in place."""
    with patch.object(tokens, "in_place", False):
        return seconds(job)


def tagging_times(nlp, test, taggers):
    """Rounds alternate the contestants, so that a slow spell of the machine slows all alike."""
    sentences = [doc.text for doc in test]
    paragraphs = [" ".join(sentences[k : k + 10]) for k in range(0, len(sentences), 10)]
    bundled = nlp.create_pipe("hmm_tagger")
    bundled(nlp.make_doc("Open the model."))
    timings = defaultdict(list)
    for _ in range(ROUNDS):
        for name, tagger in taggers.items():
            timings[name].append(seconds(tagger.job(test)))
        for name, texts in (("paragraphs", paragraphs), ("sentences", sentences)):
            list(map(nlp.tokenizer, texts))
            timings[name].append(seconds(partial(list, map(nlp.tokenizer, texts))))
        timings["calls"].append(seconds(partial(list, map(bundled, bare(test)))))
        timings["arrays, paragraphs"].append(through_arrays(taggers["hmm_tagger"].job(test)))
        timings["arrays, sentences"].append(through_arrays(partial(list, map(bundled, bare(test)))))
    return {name: statistics.median(values) for name, values in timings.items()}


def report_english(nlp, test, taggers, training, scores):
    n_words, took = sum(map(len, test)), tagging_times(nlp, test, taggers)
    rows = []
    for name, (pipe, _, n_bytes) in taggers.items():
        ours = name in plots.OURS
        upos = f"{accuracy(pipe(bare(test)), test, 'pos_'):.2f}" if ours else ""
        ten = f"{accuracy(pipe(bare(test, 10)), test):.2f}" if ours else ""
        speed = f"{round(n_words / took[name], -3):,.0f}", f"{took[SPACY] / took[name]:.1f}"
        size = f"{n_bytes() / 1e6:.1f} MB" if n_bytes() else ""
        rows.append(
            [name, f"{scores[name]:.2f}", upos, ten, *speed, f"{training[name]:.1f} s", size]
        )
    header = ["en_ewt", "XPOS", "UPOS", "XPOS, paragraphs", "Words/s", "× spaCy's"]
    print_table([*header, "Training", "Size"], rows)
    ratios = {
        "`hmm_tagger.pipe`'s time over the warm tokenizer's, on paragraphs": (
            took["hmm_tagger"] / took["paragraphs"]
        ),
        "the same with a call for each sentence": took["calls"] / took["sentences"],
        **{
            f"the same through spaCy's arrays, on {texts}": took[f"arrays, {texts}"] / took[texts]
            for texts in ("paragraphs", "sentences")
        },
        "`crf_tagger`'s speed over CRFsuite's": took["CRFsuite"] / took["crf_tagger"],
        **{
            f"CRFsuite's training time over `{name}`'s": training["CRFsuite"] / training[name]
            for name in ("hmm_tagger", "crf_tagger")
        },
    }
    print_table(["en_ewt", "Ratio"], [[name, f"{ratio:.2f}"] for name, ratio in ratios.items()])
    plots.against_speed({name: (n_words / took[name], scores[name]) for name in taggers})


if __name__ == "__main__":
    print(machine(), end="\n\n")
    with threadpool_limits(1):
        results = {treebank: compare(treebank) for treebank in sys.argv[1:] or TREEBANKS}
    print_table(
        ["XPOS (training time)", *results],
        [[name, *(cells.get(name, "fails") for cells in results.values())] for name in TRAINERS],
    )
