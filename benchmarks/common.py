"""What the benchmarks share: the treebanks, timing and tables."""

import argparse
import gc
import os
import platform
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_hmm.formats import read_docs

ROOT = Path(__file__).parent.parent
CORPORA = Path(os.environ.get("SPACY_HMM_CORPORA", ROOT.parent / "shared" / "corpora"))
ROUNDS = 5
PEER_BATCH_SIZE = 16  # Docs of ten sentences. spaCy's default can be half as fast

Table = list[list[str]]  # its first row is the header
T = TypeVar("T")


class Trial(NamedTuple):
    """How much of the data a run uses, and the folder for the pipelines that it trains."""

    share: float
    models: Path

    @property
    def is_full(self) -> bool:
        """Only a full run's figures go into the manual."""
        return self.share == 1

    def sample(self, items: Sequence[T]) -> Sequence[T]:
        return items[:: round(1 / self.share)]

    def rounds(self, in_full: int) -> int:
        return max(1, round(in_full * self.share))


def add_trial_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--share", type=float, default=1, help="try this much, and write nothing")
    parser.add_argument("--models", type=Path, help="keep trained pipelines here, and reuse them")


@contextmanager
def trial_from(arguments: argparse.Namespace) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory() as scratch:
        models = arguments.models or Path(scratch)
        models.mkdir(parents=True, exist_ok=True)
        yield Trial(arguments.share, models)


def markdown(table: Table) -> str:
    header, *rows = table
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def read(name: str, split: str, extension: str = "conllu") -> list[Doc]:
    """One annotated Doc for each sentence."""
    return list(read_docs(corpus_path(name, split, extension), spacy.blank("xx").vocab))


def corpus_path(name: str, split: str, extension: str = "conllu") -> Path:
    path = CORPORA / f"{name}-ud-{split}.{extension}"
    if not path.exists():
        raise SystemExit(f"{path} is missing. corpus/README.md says where to get it.")
    return path


def bare(docs: Sequence[Doc], vocab: Vocab, sentences_per_doc: int = 1) -> list[Doc]:
    """The gold words alone, with no sentence boundaries given."""
    groups = (docs[k : k + sentences_per_doc] for k in range(0, len(docs), sentences_per_doc))
    return [Doc(vocab, words=[t.text for doc in group for t in doc]) for group in groups]


def labelled(nlp: Language, gold: Sequence[Doc]) -> list[Doc]:
    """What a pipeline makes of the gold words, a sentence at a time."""
    return list(nlp.pipe(bare(gold, nlp.vocab)))


def labelling(nlp: Language, gold: Sequence[Doc], batch_size: int | None = None) -> Callable:
    """A run to time, over new Docs of ten sentences."""
    return partial(list, nlp.pipe(bare(gold, nlp.vocab, 10), batch_size=batch_size))


def trained_component(factory: str, gold: Sequence[Doc]) -> Language:
    """A pipeline of that one component, with its default settings."""
    nlp = spacy.blank("xx", vocab=gold[0].vocab)
    nlp.add_pipe(factory).initialize(lambda: [Example(doc, doc) for doc in gold], nlp=nlp)
    return nlp


def word_lists(docs: Iterable[Doc]) -> list[list[str]]:
    return [[token.text for token in doc] for doc in docs]


def tag_lists(docs: Iterable[Doc]) -> list[list[str]]:
    return [[token.tag_ for token in doc] for doc in docs]


def accuracy(predicted: Iterable[Sequence[str]], gold: Iterable[Doc]) -> float:
    """The per cent of the gold words that have the right tag."""
    pairs = list(zip(chain(*predicted), chain(*tag_lists(gold)), strict=True))
    return 100 * sum(found == right for found, right in pairs) / len(pairs)


def f1(found: set, gold: set) -> float:
    """In per cent."""
    return 200 * len(found & gold) / (len(found) + len(gold))


def seconds(job: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    """The CPU time of one call."""
    gc.collect()
    start = clock()
    job()
    return clock() - start


def timed(job: Callable[[], T]) -> tuple[T, float]:
    """The result of one call, and its CPU time."""
    results = []
    spent = seconds(lambda: results.append(job()))
    return results[0], spent


def median_seconds(trial: Trial, runs: Sequence[Callable[[], Callable]]) -> list[float]:
    """The CPU time of several contestants, each a function that prepares a run to be timed.

    They take turns, so that a slow spell of the machine slows all alike.
    """
    rounds = [[seconds(prepare()) for prepare in runs] for _ in range(trial.rounds(ROUNDS))]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def per_second(items: Iterable[Sized], spent: float) -> str:
    """The words of Docs or the characters of texts, a second, to the nearest thousand."""
    return f"{round(sum(map(len, items)) / spent, -3):,.0f}"


def ud_cells(scores: Mapping, measures: Sequence[str]) -> list[str]:
    """F1 from raw text, out of what `spacy_hmm.evaluate` returns."""
    found = scores["ud"]
    return [f"{100 * found[name]['f']:.1f}" if name in found else "" for name in measures]


def machine() -> Table:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = named[1] if named else platform.machine()
    software = platform.system(), platform.python_version(), spacy.__version__
    return [
        ["Processor", "Cores", "System", "Python", "spaCy"],
        [processor, str(os.cpu_count()), *software],
    ]
