"""The rule-based tokenizer beside spaCy's, and the segmenter beside jieba and rustling."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, pairwise

import jieba
import spacy
from nltk.corpus import europarl_raw
from rustling.wordseg import HiddenMarkovModelSegmenter
from spacy.language import Language

from spacy_hmm.formats import Corpus
from spacy_hmm.workflows.train.tokenizer_choice import new_pipeline

from . import texts
from .common import Table, Trial, corpus_path, f1, median_seconds, per_second, read, word_lists
from .speed import piping, rates

INVERSION = re.compile(r"(\w+?)-(?:t-)?(?:je|tu|ils?|elles?|on|nous|vous|ce)")


def with_tokenizer(lang: str, name: str) -> Language:
    return spacy.blank(lang, config={"nlp": {"tokenizer": {"@tokenizers": name}}})


def tokenizers(trial: Trial) -> Table:
    names = "spacy_hmm.Tokenizer.v1", "spacy.Tokenizer.v1"
    contestants = [(piping(with_tokenizer("en", name)), 1) for name in names]
    found = rates(trial.sample(texts.paragraphs("en")), *contestants)
    rows = [[f"`{n}`", f"{round(rate, -3):,.0f}"] for n, rate in zip(names, found, strict=True)]
    return [["Tokenizer", "Tokens/s"], *rows]


def inversions(trial: Trial) -> Table:
    """How many words such as "dit-elle" each French tokenizer fails to cut after the verb."""
    words = trial.sample(europarl_raw.french.raw().split())
    found = [match for word in words if (match := INVERSION.fullmatch(word))]
    found = [match for match in found if match[0].lower() != "rendez-vous"]  # which is a noun
    contestants = {
        "fitted by `train`": new_pipeline("fr", list(Corpus(corpus_path("fr_gsd", "dev"))), []),
        "spaCy's": spacy.blank("fr"),
    }
    rows = [
        [name, str(len(found)), str(sum(len(nlp(each[0])[0]) > len(each[1]) for each in found))]
        for name, nlp in contestants.items()
    ]
    return [["French tokenizer", "Inversions", "Left glued"], *rows]


def spans(sentences: Iterable[Iterable[str]]) -> set[tuple[int, int, int]]:
    """Each word's sentence, start and end, with whitespace left out of the count."""
    found = set()
    for number, words in enumerate(sentences):
        lengths = (len("".join(word.split())) for word in words if word.strip())
        found.update((number, *span) for span in pairwise(accumulate(lengths, initial=0)))
    return found


def segmenters(trial: Trial) -> Table:
    train = trial.sample(read("zh_gsdsimp", "train", "iob2"))
    tests = [trial.sample(read(name, "test")) for name in ("zh_gsdsimp", "zh_cfl")]
    bundled = with_tokenizer("zh", "spacy_hmm.Segmenter.v1")
    ours, rustling = with_tokenizer("zh", "spacy_hmm.Segmenter.v1"), HiddenMarkovModelSegmenter()
    ours.tokenizer.train(word_lists(train))
    rustling.fit_segmented(word_lists(train))
    jieba.setLogLevel(logging.WARNING)
    contestants: dict[str, Callable[[Sequence[str]], list]] = {
        "Ours, bundled": lambda lines: [bundled.tokenizer.split(x)[0] for x in lines],
        "Ours, with no lexicon": lambda lines: [ours.tokenizer.split(x)[0] for x in lines],
        "rustling HMM": rustling.predict,
        "jieba": lambda lines: [jieba.lcut(line) for line in lines],
    }
    rows = [[name] for name in contestants]
    for test in tests:
        lines, gold = [doc.text for doc in test], spans(word_lists(test))
        for row, split in zip(rows, contestants.values(), strict=True):
            row.append(f"{f1(spans(split(lines)), gold):.1f}")
    lines = [doc.text for doc in tests[0]]
    runs = [partial(partial, split, lines) for split in contestants.values()]
    for row, spent in zip(rows, median_seconds(trial, runs), strict=True):
        row.append(per_second(lines, spent))
    return [["Segmenter", "Word F1: GSDSimp", "CFL", "Characters/s"], *rows]
