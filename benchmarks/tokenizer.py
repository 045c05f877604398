"""`spacy_hmm.Tokenizer.v1` beside spaCy's tokenizer: its speed, its tokens, and what fitting gains.

python -m benchmarks.tokenizer [speed] [agreement] [fitting]
"""

import re
import sys
from functools import partial

import spacy

from spacy_hmm.formats import Corpus
from spacy_hmm.workflows.evaluate.evaluation import evaluate
from spacy_hmm.workflows.train.tokenizer_choice import RULES, choose_language, with_tokenizer
from spacy_hmm.workflows.train.tokenizer_fitting import fit_tokenizer
from tests.tokenizing import LANGUAGES, both_tokenizers, differences, random_texts

from .common import CORPORA, corpus_path, machine, print_table, seconds

TEXT = CORPORA.parent / "text"
LINES_PER_TURN = 5000
RANDOM_TEXTS = 3000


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
    """Word F1 from raw text on each test set, before and after fitting to its training set."""
    rows = []
    for name in ("af_afribooms", "cs_cltt", "el_gdt", "en_ewt", "mt_mudt", "pt_bosque"):
        train, test = (list(Corpus(corpus_path(name, split))) for split in ("train", "test"))
        nlp = with_tokenizer(choose_language(None, train, lambda message: None), RULES)
        stock = evaluate(nlp, test).scores["token_f"]
        rules, exceptions, _ = fit_tokenizer(nlp.tokenizer, train)
        learnt = evaluate(nlp, test).scores["token_f"]
        rows.append([name, f"{100 * stock:.2f}", f"{100 * learnt:.2f}", rules, exceptions])
    print_table(["Test set", "spaCy's rules", "Fitted", "Rules learnt", "Exceptions"], rows)


if __name__ == "__main__":
    print(machine(), end="\n\n")
    for part in (speed, agreement, fitting):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
