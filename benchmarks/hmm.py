"""hmm_tagger on its own: python -m benchmarks.hmm [PART ...], with the parts listed in PARTS."""

import multiprocessing
import random
import string
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hmm.docio.batch import Batch

from .common import accuracy, bare, load, machine, peak_megabytes, print_table, seconds

START_UP = """
from time import perf_counter
start = perf_counter(); import spacy; importing = perf_counter() - start
from benchmarks.common import peak_megabytes
def now(): return perf_counter(), peak_megabytes()
nlp = spacy.blank("en"); blank = now()
nlp.add_pipe("hmm_tagger"); nlp("The cat sat."); ready = now()
print(importing, ready[0] - blank[0], ready[1] - blank[1])
"""


def trained(docs, **config):
    tagger = spacy.blank("en", vocab=docs[0].vocab).create_pipe("hmm_tagger", config=config)
    tagger.initialize(lambda: (Example(doc, doc) for doc in docs))
    return tagger


def english(*splits):
    vocab = spacy.blank("en").vocab
    return [load("en_ewt", split, vocab) for split in splits]


def score(tagger, gold, change=str):
    docs = [Doc(doc.vocab, [change(token.text) for token in doc]) for doc in gold]
    return f"{accuracy(tagger.pipe(docs), gold):.2f}"


def settings():
    train, test = english("train", "test")
    default = trained(train)
    textbook = {"order": 1, "lexicalised": False, "guesser": False, "smoothing": "add_k"}
    configs = {
        "exact search": {"beam": None, "max_states": None},
        "`screen = false`": {"screen": False},
        "`beam = 5`": {"beam": 5},
        "`order = 1`": {"order": 1},
        "`lexicalised = false`": {"lexicalised": False},
        "Good-Turing": {"smoothing": "good_turing"},
        "add-k": {"smoothing": "add_k"},
        "no smoothing": {"smoothing": "none"},
        "textbook HMM, add-k": textbook,
    }
    print_table(
        ["en_ewt test", "XPOS"],
        [
            ["defaults", score(default, test)],
            ["defaults, text in lower case", score(default, test, str.lower)],
            ["defaults, text in upper case", score(default, test, str.upper)],
            *([name, score(trained(train, **config), test)] for name, config in configs.items()),
        ],
    )


def confidence():
    train, test = english("train", "test")
    tokens = [token for doc in trained(train, confidence=True).pipe(bare(test)) for token in doc]
    gold = [token.tag for doc in test for token in doc]
    right = np.array([token.tag == tag for token, tag in zip(tokens, gold, strict=True)])
    sure = np.array([token._.tag_confidence for token in tokens])
    error = np.abs(np.bincount(np.minimum(10 * sure, 9).astype(int), right - sure)).sum() / len(
        sure
    )
    caught = (~right[np.argsort(sure)[: len(sure) // 10]]).sum() / (~right).sum()
    print_table(
        ["Calibration error, ten equal bins", "Errors in the least sure tenth"],
        [[f"{error:.3f}", f"{caught:.0%}"]],
    )


def raw():
    train, test = english("train", "test")
    shuffled, rows = random.Random(0).sample(train, len(train)), []
    for name, docs, n in [
        ("the first 100 sentences", train, 100),
        ("100 random sentences", shuffled, 100),
        ("the first half", train, len(train) // 2),
    ]:
        rows.append([name, score(trained(docs[:n]), test)])
        for hard in (False, True):
            tagger = trained(docs[:n])
            tagger.learn_raw(bare(docs[n:]), hard=hard)
            rows[-1].append(score(tagger, test))
    print_table(["Tagged; the rest of `train` is raw", "Before", "Baum-Welch", "Hard EM"], rows)


def nbest():
    """Foreign words may take any tag, so they make the widest lattices."""
    train, test = english("train", "test")
    vocab = train[0].vocab
    czech, afrikaans = (load(name, "train", vocab) for name in ("cs_cltt", "af_afribooms"))
    crf = spacy.blank("en", vocab=vocab).create_pipe("crf_tagger")
    crf.initialize(lambda: (Example(doc, doc) for doc in train[:3000]))
    taggers = {
        "`hmm_tagger`, English": (trained(train), test),
        "`hmm_tagger`, Czech": (trained(czech), load("cs_cltt", "test", vocab)),
        "`crf_tagger`, English": (crf, test),
    }
    cases = [(False, 20, 1000), (True, 200, 10), (True, 20, 1000), (False, 10_000, 10)]
    rows = []
    for name, (tagger, own) in taggers.items():
        rows.append([name])
        for foreign, n_words, n in cases:
            words = [token.text for doc in (afrikaans if foreign else own) for token in doc]
            job = partial(tagger.nbest, Doc(vocab, words[:n_words]), n)
            rows[-1].append(f"{min(seconds(job) for _ in range(3)):.2f} s")
    header = [f"{n:,} of {size:,} {'foreign ' * foreign}words" for foreign, size, n in cases]
    print_table(["`nbest`", *header], rows)


def start_up():
    runs = [subprocess.check_output([sys.executable, "-c", START_UP]).split() for _ in range(5)]
    importing, adding, memory = np.median(np.array(runs, float), axis=0)
    print_table(
        ["Adding the bundled tagger and tagging a sentence, over `import spacy`", "More memory"],
        [[f"{adding / importing:.2f}", f"{memory:.0f} MB"]],
    )


def threads():
    train, dev, test = english("train", "dev", "test")
    tagger, batch = trained(train), Batch(bare(4 * (dev + test), 10))
    one, two = (tagger.problem(batch.docs).lattice().best_path for tagger.n_threads in (1, 2))

    def apart():
        """What the machine's two cores can give at best."""
        with ThreadPoolExecutor(2) as pool:
            pool.submit(one), pool.submit(one)

    took = [[seconds(job, time.perf_counter) for job in (one, two, apart)] for _ in range(21)]
    alone, shared, both = np.median(took, axis=0)
    print_table(
        ["The decoder's speed on two threads, over one", "The same for two unrelated searches"],
        [[f"{alone / shared:.2f}", f"{2 * alone / both:.2f}"]],
    )


def long_doc(n_words):
    nlp = spacy.blank("en")
    words = [token.text for doc in load("en_ewt", "test", nlp.vocab) for token in doc]
    tagger, doc = nlp.add_pipe("hmm_tagger"), Doc(nlp.vocab, (words * 40)[:n_words])
    nlp("Open the model.")
    return partial(tagger, doc)


def large_corpus(copies):
    """Each copy respells its rarer words, so that the vocabulary grows too."""
    (train,) = english("train")
    docs = []
    for mark in ["", *string.ascii_lowercase][:copies]:
        for doc in train:
            words = [mark * (len(token) > 6) + token.text for token in doc]
            docs.append(
                Doc(doc.vocab, words).from_array(["TAG", "POS"], doc.to_array(["TAG", "POS"]))
            )
    return partial(trained, docs)


def many_tags(n_tags):
    """Each word's tag is split by its last two letters, and the commonest results are kept."""
    train, test = english("train", "test")
    tokens = [token for doc in train for token in doc]
    split = np.array([f"{token.tag_}-{token.lower_[-2:]}" for token in tokens])
    names, counts = np.unique(split, return_counts=True)
    kept = set(names[np.argsort(-counts)[: n_tags - len({t.tag for t in tokens})]])
    for token, tag in zip(tokens, split.tolist(), strict=True):
        token.tag_, token.pos_ = tag if tag in kept else token.tag_, ""
    return lambda: list(trained(train).pipe(bare(test)))


def new_words(n_words):
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger")
    nlp("Open the model.")

    def job():
        for start in range(0, n_words, 10_000):
            with nlp.memory_zone():
                nlp(Doc(nlp.vocab, [f"w{k:x}ing" for k in range(start, start + 10_000)]))

    return job


def measured(prepare, size):
    job = prepare(size)
    before = peak_megabytes()
    return f"{seconds(job):.2f}", f"{peak_megabytes() - before:.0f}", f"{peak_megabytes():.0f}"


def scale():
    rows = []
    for name, prepare, sizes in [
        ("tagging one Doc of {:,} words, no boundaries", long_doc, [100_000, 1_000_000]),
        ("training on {} × en_ewt", large_corpus, [1, 10]),
        ("training on en_ewt with {:,} tags, and tagging `test`", many_tags, [1500]),
        ("making and tagging {:,} new words in memory zones", new_words, [10**6, 10**7]),
    ]:
        for size in sizes:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                rows.append([name.format(size), *fresh.submit(measured, prepare, size).result()])
    print_table(["Job", "Seconds", "Rise of peak memory, MB", "Peak, MB"], rows)


PARTS = {
    part.__name__: part for part in (settings, confidence, nbest, raw, start_up, threads, scale)
}

if __name__ == "__main__":
    print(machine(), end="\n\n")
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
