"""Languages other than English, trained as `download` trains, on treebanks and on ordinary text."""

from functools import partial

import spacy
from spacy.language import Language

import spacy_hmm

from . import cases, spelling, words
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
WITH_LEXICONS = {"fi_tdt": "dev", "ru_gsd": "dev", "de_gsd": "dev", "el_gdt": "train"}


def trained(treebank: str, split: str, lexicon: str | None = "auto") -> Language:
    """With `dev` held out, as `download` has it, unless that is all there is to learn from."""
    dev = corpus_path(treebank, "dev") if split == "train" else None
    return spacy_hmm.train(corpus_path(treebank, split), dev, lexicon=lexicon)


def row(treebank: str) -> list[str]:
    if split := TREEBANKS[treebank]:
        nlp, spent = timed(partial(trained, treebank, split))
        training = f"{spent:.0f} s"
    else:
        nlp, training = spacy_hmm.load("zh"), "bundled"
    cells = ud_cells(spacy_hmm.evaluate(nlp, corpus_path(treebank, "test")), MEASURES)
    for k, theirs in enumerate(UDPIPE_1.get(treebank, ())):
        if cells[k] and theirs:
            cells[k] += f" ({theirs})"
    return [treebank, *cells, training]


def lexicon_row(treebank: str) -> list[str]:
    without, with_it = (
        spacy_hmm.evaluate(
            trained(treebank, WITH_LEXICONS[treebank], lexicon), corpus_path(treebank, "test")
        )
        for lexicon in (None, "auto")
    )
    keys = "pos_acc", "morph_acc", "lemma_acc"
    return [treebank, *(f"{100 * without[key]:.1f} → {100 * with_it[key]:.1f}" for key in keys)]


def greek() -> Table:
    both = [corpus_path(treebank, "train") for treebank in ("el_gdt", "el_gud")]
    dev = corpus_path("el_gdt", "dev")
    pipelines = {
        "ours, from GDT and GUD": spacy_hmm.train(both, dev, lexicon="auto", column="upos"),
        "ours, from GDT alone": trained("el_gdt", "train"),
        "`el_core_news_md`": spacy.load("el_core_news_md", exclude=["ner"]),
    }
    rows = [
        [name, *ud_cells(spacy_hmm.evaluate(nlp, corpus_path("el_gud", "test")), MEASURES)]
        for name, nlp in pipelines.items()
    ]
    return [["Pipeline", *MEASURES], *rows]


def tables(trial: Trial) -> dict[str, Table]:
    rows = map(row, trial.sample(list(TREEBANKS)))
    lexicon_rows = map(lexicon_row, trial.sample(list(WITH_LEXICONS)))
    return {
        "languages": [["Treebank", *MEASURES, "Training"], *rows],
        "lexicons": [["Treebank", "UPOS", "Features", "Lemmas"], *lexicon_rows],
        "greek": greek(),
        **spelling.tables(trial),
        "inversions": words.inversions(trial),
        "segmenters": words.segmenters(trial),
        "chinese cases": cases.table("zh"),
    }
