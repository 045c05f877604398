"""What the benchmarks share: the treebanks, timing and tables."""

import argparse
import gc
import os
import platform
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import spacy
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_hmm.formats import read_docs

ROOT = Path(__file__).parent.parent
CORPORA = Path(os.environ.get("SPACY_HMM_CORPORA", ROOT.parent / "shared" / "corpora"))
TREEBANKS = ["en_ewt", "af_afribooms", "cs_cltt", "vi_vtb"]

Table = list[list[str]]  # its first row is the header
T = TypeVar("T")


class Trial(NamedTuple):
    """How much of the data a run uses, and the folder for the pipelines that it trains."""

    share: float
    models: Path

    def sample(self, items: Sequence[T]) -> Sequence[T]:
        return items[:: round(1 / self.share)]

    def rounds(self, in_full: int) -> int:
        return max(1, round(in_full * self.share))


def add_trial_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--share", type=float, default=1, help="try only this much, such as 0.1")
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


def load(name: str, split: str, vocab: Vocab, extension: str = "conllu") -> list[Doc]:
    """One annotated Doc per sentence."""
    return list(read_docs(corpus_path(name, split, extension), vocab))


def bare(docs: Sequence[Doc], sentences_per_doc: int = 1) -> list[Doc]:
    """The gold words alone, with no sentence boundaries given."""
    groups = (docs[k : k + sentences_per_doc] for k in range(0, len(docs), sentences_per_doc))
    return [Doc(docs[0].vocab, words=[t.text for doc in group for t in doc]) for group in groups]


def word_lists(docs: Iterable[Doc]) -> list[list[str]]:
    return [[token.text for token in doc] for doc in docs]


def accuracy(predicted: Iterable[Doc], gold: Iterable[Doc], attr: str = "tag_") -> float:
    """In per cent, over the same words however they are grouped into Docs."""
    ours, theirs = ([getattr(t, attr) for doc in docs for t in doc] for docs in (predicted, gold))
    return 100 * sum(a == b for a, b in zip(ours, theirs, strict=True)) / len(theirs)


def seconds(job: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    """The CPU time of one call."""
    gc.collect()
    start = clock()
    job()
    return clock() - start


def timed(job: Callable[[], object]) -> tuple[object, float]:
    """The result of one call, and its CPU time."""
    results = []
    spent = seconds(lambda: results.append(job()))
    return results[0], spent


def peak_megabytes() -> float:
    """On Linux. `ru_maxrss` would begin at the peak of the parent process."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def machine() -> str:
    return f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"
