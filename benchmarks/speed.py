"""How long users wait, beside spaCy's pipelines and CRFsuite.

Name rows to print only those, as in `python -m benchmarks.speed call pipe`.
"""

import argparse
import compileall
import json
import statistics
import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import spacy
from spacy.language import Language

import spacy_hmm

from . import texts
from .common import (
    Table,
    Trial,
    add_trial_options,
    corpus_path,
    markdown,
    read,
    seconds,
    tag_lists,
    trial_from,
    word_lists,
)
from .crfsuite_peer import CRFsuite

TURNS = 10
ROUNDS = 3
PEER_BATCH_SIZES = (16, 64, 256)
PEER_TEXTS = 2_000  # spaCy's pipelines read only so many, spread evenly over the text
CALLS = 20_000
MADE_UP_TAGS = 2_000

# Each way to open a pipeline is a line of code, since a new process must run it too.
OURS = "import spacy_hmm; nlp = spacy_hmm.load('en')"
OURS_WITH_ENTITIES = "import spacy_hmm; nlp = spacy_hmm.load('en', entities=True)"
WITHOUT = "nlp = spacy.load({!r}, exclude={!r}); nlp.enable_pipe('senter')"
WHOLE = "nlp = spacy.load({!r})"
SM = WITHOUT.format("en_core_web_sm", ["parser", "ner"])
SM_WITH_ENTITIES = WITHOUT.format("en_core_web_sm", ["parser"])
WHOLE_SM = WHOLE.format("en_core_web_sm")
BY_NAME = WHOLE.format("spacy_hmm")
WITH_SM_PARSER = """
sm = spacy.load("en_core_web_sm", exclude=["tagger", "ner"])
nlp = spacy.load("spacy_hmm", exclude=["parser"], vocab=sm.vocab)
nlp.add_pipe("parser", source=sm, first=True)
nlp.add_pipe("tok2vec", source=sm, first=True)
"""

FIRST_RESULT = """
import time, spacy
def peak():  # ru_maxrss would begin at the parent's peak
    return int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1024
start, before = time.process_time(), peak()
{opening}
nlp('Anna Berg wrote a first sentence.')
print([time.process_time() - start, peak() - before])
"""


class Pair(NamedTuple):
    """One measure of ours and of the peer."""

    ours: float
    peer: float


def opened(opening: str) -> Language:
    """A fresh pipeline, which has read one sentence and so has nothing left to load."""
    names = {"spacy": spacy}
    exec(opening, names)
    nlp = names["nlp"]
    nlp("Anna Berg wrote a first sentence.")
    return nlp


def rates(lines: Sequence[str], *contestants: tuple[Callable, int]) -> list[float]:
    """Items a second over one pass, for each pair of a job and a step.

    A job takes every `step`th line, and returns a function to time, which counts its items.
    They take turns, so that a slow spell of the machine slows all alike.
    """
    counts: list[list[int]] = [[] for _ in contestants]
    spent = [0.0 for _ in contestants]
    per_turn = len(lines) // TURNS + 1
    for start in range(0, len(lines), per_turn):
        for k, (job, step) in enumerate(contestants):
            run = job(lines[start : start + per_turn : step])
            spent[k] += seconds(lambda run=run, k=k: counts[k].append(run()))
    return [sum(count) / total for count, total in zip(counts, spent, strict=True)]


def piping(nlp: Language, batch_size: int | None = None) -> Callable:
    """A job for `rates`, which counts tokens."""
    return lambda lines: lambda: sum(map(len, nlp.pipe(lines, batch_size=batch_size)))


def calling(nlp: Language) -> Callable:
    """A job for `rates`, which counts calls."""
    return lambda lines: lambda: sum(1 for _ in map(nlp, lines))


def peer_step(trial: Trial, lines: Sequence[str]) -> int:
    return max(1, round(len(lines) / (PEER_TEXTS * trial.share)))


@cache
def pipe_rates(trial: Trial, ours: str, peer: str, lang: str = "en") -> Pair:
    """Tokens a second through `pipe`, with the peer at its best batch size."""
    lines, theirs = trial.sample(texts.paragraphs(lang)), opened(peer)
    step = peer_step(trial, lines)
    few = lines[1 :: 8 * step]
    piping(theirs)(few)()  # or the first size to be tried would pay for the new words
    size = min(PEER_BATCH_SIZES, key=lambda size: seconds(piping(theirs, size)(few)))
    return Pair(*rates(lines, (piping(opened(ours)), 1), (piping(theirs, size), step)))


@cache
def call_times(trial: Trial, ours: str, peer: str) -> Pair:
    """Microseconds for `nlp(sentence)`."""
    lines = texts.sentences("en")
    lines = trial.sample(lines[:: len(lines) // CALLS])
    contestants = (calling(opened(ours)), 1), (calling(opened(peer)), peer_step(trial, lines))
    return Pair(*(1e6 / rate for rate in rates(lines, *contestants)))


@cache
def first_result(trial: Trial, ours: str, peer: str) -> tuple[Pair, Pair]:
    """The seconds and the megabytes that opening and a first sentence take, in new processes."""

    def measure(opening: str) -> list[float]:
        code = FIRST_RESULT.format(opening=opening)
        return json.loads(subprocess.check_output([sys.executable, "-c", code]))

    compileall.compile_dir(Path(spacy_hmm.__file__).parent, quiet=1)  # as installing it does
    runs = [measure(ours) + measure(peer) for _ in range(trial.rounds(ROUNDS))]
    our_time, our_memory, peer_time, peer_memory = map(statistics.median, zip(*runs, strict=True))
    return Pair(our_time, peer_time), Pair(our_memory, peer_memory)


def trained(trial: Trial, name: str, corpus: Path) -> str:
    """The code that opens what training makes of a corpus, with a lexicon where that helps."""
    folder = trial.models / name
    if not folder.exists():
        command = [sys.executable, "-m", "spacy_hmm", "train", corpus, "--output", folder]
        subprocess.run([*command, "--lexicon", "auto"], check=True, stdout=sys.stderr)
    return WHOLE.format(str(folder))


def with_made_up_tags(trial: Trial) -> Path:
    """The English treebank, with its tags split by a hash of the word until there are 2,000."""
    docs = read("en_ewt", "train")
    variants: dict[tuple[str, int], str] = {}

    def tag(word: str, given: str) -> str:
        variant = zlib.crc32(word.lower().encode()) % 150
        if len(variants) < MADE_UP_TAGS:
            variants.setdefault((given, variant), f"{given}{variant}")
        return variants.get((given, variant)) or next(iter(variants.values()))

    rows = ("".join(f"{t.text}\t{tag(t.text, t.tag_)}\n" for t in doc) for doc in docs)
    path = trial.models / "made-up-tags.tsv"
    path.write_text("\n".join(rows), "utf-8")
    return path


def row(what: str, target: str, pair: Pair, unit: str, ratio: float) -> list[str]:
    ours, peer = (
        f"{value:,.0f} {unit}" if value >= 10 else f"{value:.2f} {unit}" for value in pair
    )
    return [what, ours, peer, f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2f}", target]


def speed_row(what: str, least: float, pair: Pair) -> list[str]:
    rounded = Pair(*(round(rate, -2) for rate in pair))
    return row(what, f"at least {least} times as fast", rounded, "tokens/s", pair.ours / pair.peer)


def cost_row(what: str, most: float, pair: Pair, unit: str = "s") -> list[str]:
    return row(what, f"at most {most} of the peer's", pair, unit, pair.ours / pair.peer)


def call(trial: Trial) -> Iterator[list[str]]:
    pair = call_times(trial, OURS_WITH_ENTITIES, SM_WITH_ENTITIES)
    ratio = pair.peer / pair.ours
    yield row("`nlp(sentence)`, against sm", "at least 80 times as fast", pair, "µs", ratio)


def pipe(trial: Trial) -> Iterator[list[str]]:
    pair = pipe_rates(trial, OURS_WITH_ENTITIES, SM_WITH_ENTITIES)
    yield speed_row("`nlp.pipe`, against sm", 110, pair)


def load(trial: Trial) -> Iterator[list[str]]:
    times, memory = first_result(trial, OURS_WITH_ENTITIES, WHOLE_SM)
    yield cost_row("`load` and a first result, against the whole of sm", 0.8, times)
    yield cost_row("The memory that this adds", 1.5, memory, "MB")


def by_name(trial: Trial) -> Iterator[list[str]]:
    what = "By name, against the whole of sm"
    yield speed_row(f"{what}: `nlp.pipe`", 100, pipe_rates(trial, BY_NAME, WHOLE_SM))
    pair = call_times(trial, BY_NAME, WHOLE_SM)
    ratio = pair.peer / pair.ours
    yield row(f"{what}: `nlp(sentence)`", "at least 70 times as fast", pair, "µs", ratio)
    yield cost_row(f"{what}: first result", 1, first_result(trial, BY_NAME, WHOLE_SM)[0])


def with_parser(trial: Trial) -> Iterator[list[str]]:
    """Both are as slow as sm, so both read only a sample."""
    lines = trial.sample(texts.paragraphs("en"))
    step = 2 * peer_step(trial, lines)
    jobs = (piping(opened(each), PEER_BATCH_SIZES[1]) for each in (WITH_SM_PARSER, WHOLE_SM))
    pair = Pair(*rates(lines, *((job, step) for job in jobs)))
    yield speed_row("With sm's parser, against the whole of sm", 2.6, pair)


# Each language's name, and the treebank and split that its pipeline is trained on.
LANGUAGES = {
    "pt": ("Portuguese", "pt_bosque", "train"),
    "el": ("Greek", "el_gdt", "train"),
    "fr": ("French", "fr_gsd", "dev"),
}


def open_language(lang: str, trial: Trial) -> Iterator[list[str]]:
    name, *corpus = LANGUAGES[lang]
    ours = trained(trial, lang, corpus_path(*corpus))
    times, _ = first_result(trial, ours, WHOLE.format(f"{lang}_core_news_md"))
    yield cost_row(f"Opening {name}, against its md", 1, times)


def open_many_tags(trial: Trial) -> Iterator[list[str]]:
    times, _ = first_result(trial, trained(trial, "tags", with_made_up_tags(trial)), WHOLE_SM)
    yield cost_row(f"Opening {MADE_UP_TAGS:,} tags, against sm", 1, times)


def pipe_language(lang: str, trial: Trial) -> Iterator[list[str]]:
    name, *corpus = LANGUAGES[lang]
    peer = WITHOUT.format(f"{lang}_core_news_md", ["parser", "ner"])
    pair = pipe_rates(trial, trained(trial, lang, corpus_path(*corpus)), peer, lang)
    yield speed_row(f"{name} through `pipe`, against its md", 40, pair)


def crf(trial: Trial) -> Iterator[list[str]]:
    """Both are given the words. A small model of CRFsuite's is sooner trained, and no slower.

    Its time includes building its features in Python. Ours includes finding the sentences, and
    reading and writing the Docs.
    """
    gold = trial.sample(read("en_ewt", "train")[::8])
    peer = CRFsuite(word_lists(gold), tag_lists(gold))
    nlp = opened("nlp = spacy.blank('en'); nlp.add_pipe('crf_tagger')")

    def ours(lines: Sequence[str]) -> Callable[[], int]:
        docs = list(nlp.tokenizer.pipe(lines))
        return lambda: sum(map(len, nlp.get_pipe("crf_tagger").pipe(docs)))

    def theirs(lines: Sequence[str]) -> Callable[[], int]:
        words = word_lists(nlp.tokenizer.pipe(lines))
        return lambda: sum(map(len, peer.tag(words)))

    pair = Pair(*rates(trial.sample(texts.paragraphs("en")[::3]), (ours, 1), (theirs, 5)))
    yield speed_row("`crf_tagger`, against CRFsuite", 20, pair)


def annotate(trial: Trial) -> Iterator[list[str]]:
    nlp, other = opened(OURS_WITH_ENTITIES), opened(OURS_WITH_ENTITIES)
    spacy_hmm.annotate(nlp, ["This imports pandas."])

    def annotating(lines: Sequence[str]) -> Callable[[], int]:
        return lambda: len(spacy_hmm.annotate(nlp, lines))

    lines = trial.sample(texts.paragraphs("en"))
    pair = Pair(*(1e9 / rate for rate in rates(lines, (annotating, 1), (piping(other), 1))))
    yield cost_row("`annotate`, against `pipe` alone", 1.3, pair, "ns a token")


def workers(trial: Trial) -> Iterator[list[str]]:
    lines = trial.sample(texts.paragraphs("en"))

    def wall_time(n_workers: int) -> float:
        nlp = opened(OURS_WITH_ENTITIES)
        spacy_hmm.annotate(nlp, ["This imports pandas."])
        return seconds(lambda: spacy_hmm.annotate(nlp, lines, workers=n_workers), time.perf_counter)

    runs = [(wall_time(2), wall_time(1)) for _ in range(trial.rounds(ROUNDS))]
    pair = Pair(*map(statistics.median, zip(*runs, strict=True)))
    what = "`annotate` with two workers against one, by the wall clock"
    yield row(what, "at least 1.7 times as fast", pair, "s", pair.peer / pair.ours)


ROWS: dict[str, Callable[[Trial], Iterator[list[str]]]] = {
    "call": call,
    "pipe": pipe,
    "load": load,
    "by-name": by_name,
    "with-parser": with_parser,
    **{f"open-{lang}": partial(open_language, lang) for lang in LANGUAGES},
    "open-tags": open_many_tags,
    **{f"pipe-{lang}": partial(pipe_language, lang) for lang in ("pt", "el")},
    "crf": crf,
    "annotate": annotate,
    "workers": workers,
}


def targets(trial: Trial, names: Sequence[str] = tuple(ROWS)) -> Table:
    rows = [each for name in names for each in ROWS[name](trial)]
    return [["What", "Ours", "Peer", "Ratio", "Target"], *rows]


def headline(trial: Trial) -> Table:
    rows = [["Pipeline", "Tokens a second", "One call", "First result", "Memory added"]]
    for ours, peer, names in (
        (BY_NAME, WHOLE_SM, ('`spacy.load("spacy_hmm")`', "sm")),
        (OURS, SM, ('`load("en")`', "sm, without parser and NER")),
        (
            OURS_WITH_ENTITIES,
            SM_WITH_ENTITIES,
            ('`load("en", entities=True)`', "sm, without parser"),
        ),
    ):
        measures = pipe_rates(trial, ours, peer), call_times(trial, ours, peer)
        for name, rate, one_call, first, memory in zip(
            names, *measures, *first_result(trial, ours, peer), strict=True
        ):
            costs = f"{one_call:,.0f} µs", f"{first:.2f} s", f"{memory:.0f} MB"
            rows.append([name, f"{round(rate, -2):,.0f}", *costs])
    return rows


def tables(trial: Trial) -> dict[str, Table]:
    return {"headline": headline(trial), "targets": targets(trial)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}")
    add_trial_options(parser)
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()}")
    with trial_from(arguments) as chosen:
        print(markdown(targets(chosen, arguments.rows or list(ROWS))))
