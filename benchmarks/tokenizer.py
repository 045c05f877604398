"""`spacy_hmm.Tokenizer.v1` beside spaCy's tokenizer: its speed, its tokens, and what fitting gains.

python -m benchmarks.tokenizer [speed] [agreement] [fitting] [contractions]
"""

import gc
import re
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import spacy

from spacy_hmm.formats import Corpus
from spacy_hmm.pipeline.contractions import NAME as CONTRACTIONS
from spacy_hmm.workflows.evaluate.evaluation import evaluate
from spacy_hmm.workflows.train.tokenizer_choice import (
    RULES,
    choose_language,
    new_pipeline,
    with_tokenizer,
)
from spacy_hmm.workflows.train.tokenizer_fitting import fit_tokenizer
from spacy_hmm.workflows.written_text import all_as_written, contractions_in
from tests.tokenizing import LANGUAGES, both_tokenizers, differences, random_texts

from .common import CORPORA, corpus_path, machine, print_table, seconds
from .languages import spacy_hmm

TEXT = CORPORA.parent / "text"
LINES_PER_TURN = 5000
RANDOM_TEXTS = 3000
FITTED = ["af_afribooms", "cs_cltt", "el_gdt", "en_ewt", "mt_mudt", "pt_bosque"]
FITTED += ["de_gsd", "he_iahltwiki", "pl_pdb", "tr_boun"]


def raw_lines() -> list[str]:
    paths = sorted(TEXT.glob("*.txt"))
    if not paths:
        raise SystemExit(f"Put English text, a paragraph to a line, in {TEXT}/*.txt.")
    return [line for path in paths for line in path.read_text("utf-8").splitlines()]


def count_tokens(nlp, lines, counts) -> None:
    counts.append(sum(map(len, nlp.pipe(lines))))


def speed() -> None:
    """The first pass of fresh pipelines, which take turns so that other load slows all alike."""
    lines = raw_lines()
    fitted = with_tokenizer("en", RULES)
    fit_tokenizer(fitted.tokenizer, list(Corpus(corpus_path("en_ewt", "train"))))
    pipelines = {
        "spaCy's": spacy.blank("en"),
        f"`{RULES}`": with_tokenizer("en", RULES),
        "the same, fitted to en_ewt": fitted,
    }
    spent = dict.fromkeys(pipelines, 0.0)
    counts = {name: [] for name in pipelines}
    for start in range(0, len(lines), LINES_PER_TURN):
        turn = lines[start : start + LINES_PER_TURN]
        for name, nlp in pipelines.items():
            spent[name] += seconds(partial(count_tokens, nlp, turn, counts[name]))
    peer = spent["spaCy's"]
    rows = [[n, f"{sum(counts[n]) / t:,.0f}", f"{peer / t:.1f}"] for n, t in spent.items()]
    print_table(["Tokenizer", "Tokens a second", "Times spaCy's"], rows)


def agreement() -> None:
    """How many texts get other tokens, spaces or norms than from spaCy."""
    lines = raw_lines()
    rows = [["raw English", len(lines), len(differences(*both_tokenizers("en"), lines))]]
    n_texts = n_different = 0
    for lang in sorted({path.name.split("_")[0] for path in CORPORA.glob("*.conllu")}):
        files = "".join(path.read_text("utf-8") for path in CORPORA.glob(f"{lang}_*.conllu"))
        texts = re.findall("^# text = (.*)", files, re.MULTILINE)
        tokenizers = both_tokenizers(choose_language(lang, [], lambda message: None))
        n_texts += len(texts)
        n_different += len(differences(*tokenizers, texts))
    rows.append(["treebanks, each in its language", n_texts, n_different])
    n_different = sum(
        len(differences(ours, theirs, random_texts(theirs.rules, RANDOM_TEXTS)))
        for ours, theirs in map(both_tokenizers, LANGUAGES)
    )
    rows.append([f"random, {len(LANGUAGES)} languages", RANDOM_TEXTS * len(LANGUAGES), n_different])
    print_table(["Texts", "Number", "Different"], rows)


def fitting() -> None:
    """UD's word F1 from raw text: by spaCy's rules, by fitted ones, and as `train` leaves it."""
    rows = []
    for name in FITTED:
        split = "train" if (CORPORA / f"{name}-ud-train.conllu").exists() else "dev"
        train, test = (list(Corpus(corpus_path(name, each))) for each in (split, "test"))
        lang = choose_language(None, train, lambda message: None)
        stock, fitted = (with_tokenizer(lang, RULES) for _ in range(2))
        cut = [replace(sentence, multiwords=contractions_in(sentence)) for sentence in train]
        fit_tokenizer(fitted.tokenizer, cut)
        whole = new_pipeline(lang, train, [], lambda message: None)
        whole.add_pipe(CONTRACTIONS).fit_sentences(list(all_as_written(train)))
        scores = (evaluate(nlp, test).scores["ud"]["Words"]["f"] for nlp in (stock, fitted, whole))
        rows.append([name + ", from dev" * (split == "dev"), *(f"{100 * f:.2f}" for f in scores)])
    print_table(
        ["Treebank", "spaCy's rules", "Fitted rules", "With clitics and contractions"], rows
    )


def contractions() -> None:
    """What `hmm_contractions` adds to a fresh pipeline's time, on text that it has not seen."""
    texts = [s.text for split in ("dev", "test") for s in Corpus(corpus_path("pt_bosque", split))]
    times: dict[bool, list[float]] = {False: [], True: []}
    with tempfile.TemporaryDirectory() as folder:
        spacy_hmm("train", corpus_path("pt_bosque", "train"), "--output", Path(folder) / "nlp")
        for is_on in [False, True] * 3:
            nlp = spacy.load(Path(folder) / "nlp", disable=[] if is_on else [CONTRACTIONS])
            nlp("Olá.")
            gc.collect()
            times[is_on].append(seconds(partial(count_tokens, nlp, texts, counts := [])))
    rows = [
        [
            name,
            f"{counts[0] / min(times[is_on]):,.0f}",
            f"{min(times[is_on]) / min(times[False]):.2f}",
        ]
        for name, is_on in (("without `hmm_contractions`", False), ("with it", True))
    ]
    print_table(["Pipeline", "Tokens a second", "Time"], rows)


if __name__ == "__main__":
    print(machine(), end="\n\n")
    for part in (speed, agreement, fitting, contractions):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
