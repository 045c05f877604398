"""What training learns of a treebank by default, scored from raw text."""

from functools import partial

import spacy_hmm

from .common import Table, Trial, corpus_path, timed, ud_cells

MEASURES = ("Words", "Sentences", "UPOS", "UFeats", "Lemmas")
# The split that each is trained on. Chinese is bundled.
TREEBANKS = {
    "af_afribooms": "train",
    "el_gdt": "train",
    "mt_mudt": "train",
    "pt_bosque": "train",
    "he_iahltwiki": "dev",
    "zh_gsdsimp": None,
}
# As its makers published them, for the test sets of release 2.5.
UDPIPE_1 = {
    "af_afribooms": ("99.6", "98.2", "95.0", "94.6", "96.5"),
    "el_gdt": ("99.9", "90.2", "95.7", "90.3", "94.6"),
    "mt_mudt": ("99.8", "86.3", "93.8", "", ""),
    "pt_bosque": ("99.5", "87.8", "95.9", "94.5", "96.7"),
    "zh_gsdsimp": ("90.3", "99.1", "84.2", "", ""),
}


def row(treebank: str) -> list[str]:
    if split := TREEBANKS[treebank]:
        nlp, spent = timed(partial(spacy_hmm.train, corpus_path(treebank, split)))
        training = f"{spent:.0f} s"
    else:
        nlp, training = spacy_hmm.load("zh"), "bundled"
    cells = ud_cells(spacy_hmm.evaluate(nlp, corpus_path(treebank, "test")), MEASURES)
    for k, theirs in enumerate(UDPIPE_1.get(treebank, ())):
        if cells[k] and theirs:
            cells[k] += f" ({theirs})"
    return [treebank, *cells, training]


def tables(trial: Trial) -> dict[str, Table]:
    rows = map(row, trial.sample(list(TREEBANKS)))
    return {"languages": [["Treebank", *MEASURES, "Training"], *rows]}
