"""Reading beside `spacy convert`.

python -m benchmarks.reading
"""

import io
import tempfile
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

from spacy.cli.convert import convert as spacy_convert
from spacy.vocab import Vocab

from spacy_hmm.cli.convert import convert
from spacy_hmm.formats import read_docs

from .common import corpus_path, machine, print_table, seconds


def read(path: Path) -> None:
    list(read_docs(path, Vocab()))


def time_reading() -> None:
    rows = []
    for name in ("en_ewt", "cs_cltt"):
        path = corpus_path(name, "train")
        with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
            jobs = (
                partial(spacy_convert, path, folder, converter="conllu", file_type="spacy"),
                partial(convert, path, Path(folder, "ours.spacy")),
                partial(read, path),
            )
            peer, *ours = map(seconds, jobs)
        rows.append([name, f"{peer:.1f} s", *(f"{t:.1f} s ({peer / t:.1f}x)" for t in ours)])
    print_table(["Training set", "`spacy convert`", "`spacy-hmm convert`", "`read_docs`"], rows)


if __name__ == "__main__":
    print(machine(), end="\n\n")
    time_reading()
