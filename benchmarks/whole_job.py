"""Raw text to sentences, tags, features and lemmas: `spacy_hmm.load("en")` beside en_core_web_sm.

python -m benchmarks.whole_job [speed] [loading] [accuracy]

It needs en_core_web_sm installed.
"""

import json
import statistics
import subprocess
import sys

import spacy

import spacy_hmm
from spacy_hmm.formats import Corpus
from spacy_hmm.workflows.evaluate.evaluation import evaluate

from .common import CORPORA, corpus_path, machine, print_table, timed

TEXT = CORPORA.parent / "text"
TURNS = 20
PEER_SHARE = 25  # sm reads one line in this many, or it would take ten minutes
PEER_BATCH_SIZES = (16, 64, 256)
LOADS = 3
OURS, PEER = '`spacy_hmm.load("en")`', "`en_core_web_sm`"
UD_SCORES = ("Words", "Sentences", "XPOS", "UPOS", "UFeats", "Lemmas")


def load_peer():
    """Without its parser and recogniser, and with its fast sentence finder in their place."""
    nlp = spacy.load("en_core_web_sm", exclude=["parser", "ner"])
    nlp.enable_pipe("senter")
    return nlp


LOADERS = {OURS: lambda: spacy_hmm.load("en"), PEER: load_peer}


def annotate(nlp, lines, batch_size=None) -> tuple[int, float]:
    """The tokens and the CPU time of one pass."""
    return timed(lambda: sum(map(len, nlp.pipe(lines, batch_size=batch_size))))


def speed() -> None:
    """The first pass of fresh pipelines, which take turns so that other load slows all alike."""
    paths = sorted(TEXT.glob("*.txt"))
    if not paths:
        raise SystemExit(f"Put English text, a paragraph to a line, in {TEXT}/*.txt.")
    lines = [line for path in paths for line in path.read_text("utf-8").splitlines()]
    trial, trial_lines = load_peer(), lines[1 :: 16 * PEER_SHARE]
    annotate(trial, trial_lines)
    best = min(PEER_BATCH_SIZES, key=lambda size: annotate(trial, trial_lines, size)[1])

    # A pipeline meets fewer new words the more it reads, so ours is also timed on sm's own slice.
    contestants = {
        f"{OURS}, all the text": (spacy_hmm.load("en"), 1, None),
        f"{OURS}, a slice": (spacy_hmm.load("en"), PEER_SHARE, None),
        f"{PEER}, that slice, in batches of {best}": (load_peer(), PEER_SHARE, best),
    }
    passes = {name: [] for name in contestants}
    for nlp, _, _ in contestants.values():
        nlp("Loading ends with a first sentence.")
    per_turn = len(lines) // TURNS + 1
    for start in range(0, len(lines), per_turn):
        for name, (nlp, step, size) in contestants.items():
            passes[name].append(annotate(nlp, lines[start : start + per_turn : step], size))
    totals = {name: tuple(map(sum, zip(*turns, strict=True))) for name, turns in passes.items()}
    *_, peer = (tokens / spent for tokens, spent in totals.values())
    rows = [
        [name, f"{tokens:,}", f"{tokens / spent:,.0f}", f"{tokens / spent / peer:.1f}"]
        for name, (tokens, spent) in totals.items()
    ]
    print_table(["Pipeline", "Tokens", "Tokens a second", "Times sm"], rows)


def loading() -> None:
    """Each in a new process that has imported spaCy alone."""
    runs = {name: [] for name in LOADERS}
    for _ in range(LOADS):
        for name, job in {
            OURS: "import spacy_hmm; nlp = spacy_hmm.load('en')",
            PEER: "nlp = spacy.load('en_core_web_sm', exclude=['parser', 'ner']); "
            "nlp.enable_pipe('senter')",
        }.items():
            output = subprocess.check_output([sys.executable, "-c", LOADING.format(job=job)])
            runs[name].append(json.loads(output))
    rows = [
        [name, *(f"{statistics.median(each):.2f}" for each in zip(*found, strict=True))]
        for name, found in runs.items()
    ]
    print_table(["Pipeline", "Loading and a sentence, s", "Memory added, MB"], rows)


LOADING = """
import time, spacy
peak = lambda: int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1024
start, before = time.process_time(), peak()
{job}
nlp('Loading ends with a first sentence.')
print([time.process_time() - start, peak() - before])
"""


def ud_row(scores) -> list[str]:
    return [f"{100 * scores['ud'][n]['f']:.1f}" if n in scores["ud"] else "" for n in UD_SCORES]


def accuracy() -> None:
    """F1 from raw text, as UD's scorer gives it, in and out of the training domain."""
    pipelines = {name: load() for name, load in LOADERS.items()}
    rows = []
    for corpus, split in (("en_ewt", "test"), ("en_gum", "dev")):
        gold = list(Corpus(corpus_path(corpus, split)))
        for name, nlp in pipelines.items():
            scores = evaluate(nlp, gold).scores
            given_words = f"{100 * scores['lemma_acc']:.2f}"
            rows.append([f"{corpus} {split}", name, *ud_row(scores), given_words])
    print_table(["Corpus", "Pipeline", *UD_SCORES, "Lemmas, given the words"], rows)


if __name__ == "__main__":
    print(machine(), end="\n\n")
    for part in (speed, loading, accuracy):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
