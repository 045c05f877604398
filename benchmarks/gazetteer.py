"""Danish crf_ner with gazetteers: python -m benchmarks.gazetteer [dev]

The noise is the capitalised phrases of the English text files in the folder SPACY_HMM_TEXT.
"""

import gc
import os
import random
import re
import statistics
import sys
import warnings
from pathlib import Path

import spacy
from spacy.training import Example

from .common import CORPORA, bare, load, machine, print_table, seconds

TEXT = Path(os.environ.get("SPACY_HMM_TEXT", CORPORA.parent / "text"))
SEEDS, ORDINARY_WORDS, REPEATS = 3, 1000, 15


def capitalised_phrases():
    texts = [path.read_text("utf-8") for path in sorted(TEXT.glob("*.txt"))]
    if not texts:
        raise SystemExit(f"Set SPACY_HMM_TEXT to a folder of English text: {TEXT} has none.")
    return sorted(
        {p for text in texts for p in re.findall(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)*", text)}
    )


def names_of(docs):
    return sorted({(entity.text, entity.label_) for doc in docs for entity in doc.ents})


def gazetteers(splits, phrases, seed):
    """Each kind of gazetteer, as (name, type) pairs. No type is None."""
    rng = random.Random(seed)
    half = [pair for names in map(names_of, splits) for pair in rng.sample(names, len(names) // 2)]
    words = {t.text for doc in splits[0] for t in doc if t.is_alpha and not t.ent_type}
    noise = [*phrases, *rng.sample(sorted(words), ORDINARY_WORDS)]
    types = sorted({label for _, label in half})
    typed_noise = [(name, rng.choice(types)) for name in noise]
    yield "half the names, in noise with no types", half + [(name, None) for name in noise]
    yield "half the names, in noise with random types", half + typed_noise
    yield "half the names, in noise, all with no types", [(n, None) for n, _ in half + typed_noise]
    yield "unrelated phrases with random types", typed_noise[: len(phrases)]
    if not seed:
        yield "unrelated phrases with no types", [(name, None) for name in phrases]
        yield "every name of the train split", names_of(splits[0])


def train(docs, pairs):
    nlp = spacy.blank("xx", vocab=docs[0].vocab)
    ner = nlp.add_pipe("crf_ner")
    for label in dict.fromkeys(label for _, label in pairs):
        ner.add_names([name for name, other in pairs if other == label], label)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The gazetteer's")
        return ner, seconds(lambda: ner.initialize(lambda: [Example(d, d) for d in docs], nlp=nlp))


def entities(docs):
    return {(i, e.start, e.end, e.label_, e.text) for i, doc in enumerate(docs) for e in doc.ents}


def f1(found, gold):
    return 200 * len(found & gold) / (len(found) + len(gold))


def time_ratio(ner, plain, docs):
    """On ten-sentence Docs, taking turns."""

    def once(component):
        fresh = bare(docs, 10)
        return seconds(lambda: list(component.pipe(fresh)))

    return statistics.median(once(ner) / once(plain) for _ in range(REPEATS))


def main(split):
    vocab, phrases, results = spacy.blank("xx").vocab, capitalised_phrases(), {}
    splits = {name: load("da_ddt", name, vocab, "iob2") for name in ("train", "dev", "test")}
    test, (plain, plain_training) = splits[split], train(splits["train"], [])
    gold, before = entities(test), entities(plain.pipe(bare(test)))
    gc.freeze()  # or collecting before each timing would take most of the time
    for seed in range(SEEDS):
        for title, pairs in gazetteers(list(splits.values()), phrases, seed):
            ner, training = train(splits["train"], pairs)
            after, listed = entities(ner.pipe(bare(test))), {name for name, _ in pairs}
            on_list = {entity for entity in gold if entity[-1] in listed}
            recalls = [
                100 * len(found & part) / len(part)
                for part in (on_list, gold - on_list)
                for found in (before, after)
            ]
            costs = time_ratio(ner, plain, test), training / plain_training
            results.setdefault(title, []).append((f1(after, gold), *recalls, *costs))
    print(f"With no gazetteer, F1 is {f1(before, gold):.2f}. There are {len(phrases):,} phrases.\n")
    rows = []
    for title, runs in results.items():
        score, *recalls, tagging, training = map(statistics.mean, zip(*runs, strict=True))
        each = ", ".join(f"{run[0] - f1(before, gold):+.1f}" for run in runs)
        listed, unlisted = (f"{a:.1f} → {b:.1f}" for a, b in (recalls[:2], recalls[2:]))
        costs = f"{tagging:.2f}", f"{training:.1f}"
        rows.append([title, f"{score:.2f}", each, listed, unlisted, *costs])
    heads = ["F1", "Gain, by seed", "Recall, listed", "Recall, unlisted", "Time", "Training time"]
    print_table(["Gazetteer", *heads], rows)


if __name__ == "__main__":
    print(machine(), end="\n\n")
    main(*sys.argv[1:] or ["test"])
