"""What the benchmarks share: the treebanks, timing and tables."""

import gc
import os
import platform
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_hmm.formats import read_docs

ROOT = Path(__file__).parent.parent
CORPORA = Path(os.environ.get("SPACY_HMM_CORPORA", ROOT.parent / "shared" / "corpora"))
TREEBANKS = ["en_ewt", "af_afribooms", "cs_cltt", "vi_vtb"]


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
