"""Distil the bundled English taggers. Labelling needs the `transformers` extra.

    python scripts/build_en_taggers.py en_ewt-ud-train.conllu TEXT WORK TEACHER

TEXT is a folder of the raw text that spacy_hmm/data/LICENSE-en.txt lists, and WORK one that keeps
the labels of this teacher and no other. The TEACHER comes from build_en_teacher.py.
"""

import re
import sys
from pathlib import Path

import numpy as np
import spacy
from english_text import load_teacher, texts
from spacy.tokens import DocBin

import spacy_hmm
from spacy_hmm.docio.counting import count
from spacy_hmm.formats import read_docs
from spacy_hmm.hmm import Counts, WordHMM
from spacy_hmm.pipeline.bundled_models import bundled_path
from spacy_hmm.pipeline.hmm_component import with_neighbours
from spacy_hmm.workflows.distill.distillation import GOLD_WEIGHT

N_PASSAGES = 123_712

# With so much text, the HMM knows most words, and context is worth more than spelling.
TEMPLATES = [
    "word[0]", "lower[-2]", "lower[-1]", "lower[0]", "lower[1]", "lower[2]",
    "lower[-1] + lower[0]", "lower[0] + lower[1]", "shape[-1]", "shape[0]", "shape[1]",
    "short_shape[-1] + short_shape[0] + short_shape[1]",
    "prefix3[0]", "suffix1[0]", "suffix2[0]", "suffix3[0]", "suffix4[0]",
    "hmm[-3]", "hmm[-2]", "hmm[-1]", "hmm[0]", "hmm[1]", "hmm[2]",
    "hmm[-2] + hmm[-1] + hmm[0]", "hmm[0] + hmm[1] + hmm[2]", "lower[-2] + hmm[-1]",
    "hmm[-1] + lower[0]", "lower[0] + hmm[1]", "hmm[0] + lower[1]", "lower[1] + hmm[2]",
]  # fmt: skip
CRF_TAGGER = {
    "templates": TEMPLATES,
    "hmm_weight": 0.3,
    "c1": 1.0,
    "max_iterations": 3,
    "compress": True,
}

EMOJI = re.compile(r"[\u231a-\u23ff\u2600-\u27bf\u2b00-\u2b5f\ufe0f\U0001f000-\U0001faff]+")

# The HMM with features is the one that `load("en")` opens, so it is kept smaller.
WHOLE_SHARDS = {False: 50, True: 15}
SHARDS_PER_ROUND = 25
RARE = 20  # an abbreviation that is met more often without its stop is a word too, as "Mr" is


def small_hmm(shards, gold, morph):
    """Count the first shards whole, and of the others only the words round each mistake.

    That gives nearly all the accuracy with half of the counts, and so half of the tables.
    """
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("hmm_tagger", config={"morph": morph})

    def docs(paths):
        return [doc for path in paths for doc in DocBin().from_disk(path).get_docs(nlp.vocab)]

    tagger.fit_counts(count(docs(shards[: WHOLE_SHARDS[morph]]) + GOLD_WEIGHT * gold, morph=morph))
    for start in range(WHOLE_SHARDS[morph], len(shards), SHARDS_PER_ROUND):
        some = docs(shards[start : start + SHARDS_PER_ROUND])
        batch = tagger.trained.read(some)
        tagger = tagger.with_added_counts(
            batch, with_neighbours(tagger.mistakes(some), batch).astype(float)
        )
    return tagger


def pruned(counts, gold, least):
    """Without the words met no more than `least` times, or that would hide a better reading.

    Those met once are half of the vocabulary, and the guesser has already learnt from them. An
    unknown emoji is read as a smiley, and an unknown "Vol" with its stop as the treebank's "Vol.".
    """
    known = {token.lower_ for doc in gold for token in doc}
    cut = {word.removesuffix(".") for word in known} - known
    too_few = [
        np.inf if EMOJI.fullmatch(word) else RARE if word.lower() in cut else least
        for word in counts.words
    ]
    words = counts.events[:, 0]
    is_kept = (np.bincount(words, counts.weights) > too_few)[words]
    events, weights = counts.events[is_kept], counts.weights[is_kept]
    return Counts.of_events(counts.words, counts.states, events, weights)


def save_tagger(tagger, gold, least=0):
    """Only the HMM that `load("en")` opens has its tables. A wheel has no room for the others'."""
    hmm, payload = tagger.trained.hmm, tagger.to_payload() | {"distilled": True}
    hmm = WordHMM(pruned(hmm.counts, gold, least), hmm.settings, hmm.key_of, guesser=hmm.guesser)
    if tagger.format.kind == "crf_tagger":
        payload["model"]["hmm"] = hmm.to_small_payload()
    else:
        saved = hmm.to_payload(screen=True) if tagger.morph else hmm.to_small_payload()
        payload["model"] = saved | {"screen": True}
    tagger.format.write(bundled_path("en", tagger.format.kind, tagger.morph), payload)


def tags(gold, folder, work, teacher_name):
    teacher, raw = load_teacher(teacher_name), texts(folder, 2, N_PASSAGES)
    for morph in (False, True):
        config = CRF_TAGGER | {"morph": morph}
        student = spacy_hmm.distill(
            teacher, raw, component="crf_tagger", config=config, gold=gold, work_dir=work
        )
        print(student.meta["distillation"])
        save_tagger(student.get_pipe("crf_tagger"), gold)
        save_tagger(small_hmm(sorted(work.glob("*.spacy")), gold, morph), gold, least=int(morph))


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    treebank, text, work = map(Path, sys.argv[1:4])
    tags(list(read_docs(treebank, spacy.blank("en").vocab)), text, work, sys.argv[4])
