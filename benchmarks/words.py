"""The rule-based tokenizer beside spaCy's, and the segmenter beside jieba and rustling."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, pairwise

import jieba
import spacy
from rustling.wordseg import HiddenMarkovModelSegmenter
from spacy.language import Language

from . import texts
from .common import Table, Trial, f1, median_seconds, per_second, read, word_lists
from .speed import piping, rates


def with_tokenizer(lang: str, name: str) -> Language:
    return spacy.blank(lang, config={"nlp": {"tokenizer": {"@tokenizers": name}}})


def tokenizers(trial: Trial) -> Table:
    names = "spacy_hmm.Tokenizer.v1", "spacy.Tokenizer.v1"
    contestants = [(piping(with_tokenizer("en", name)), 1) for name in names]
    found = rates(trial.sample(texts.paragraphs("en")), *contestants)
    rows = [[f"`{n}`", f"{round(rate, -3):,.0f}"] for n, rate in zip(names, found, strict=True)]
    return [["Tokenizer", "Tokens/s"], *rows]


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


def tables(trial: Trial) -> dict[str, Table]:
    return {"tokenizers": tokenizers(trial), "segmenters": segmenters(trial)}
