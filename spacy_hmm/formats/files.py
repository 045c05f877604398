"""Which files a path stands for, and opening them."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from .lines import CorpusError

STANDARD_INPUT = Path("-")

# README.zh.md and LICENSE-MIT are notes on a corpus, but license_agreements.txt is part of it.
_NOTES = re.compile(r"(?i:licen[cs]e|contributing|changelog)(\..*)?|(?i:readme).*|LICEN[CS]E.*")
_DATA_SUFFIXES = (".conllu", ".conll", ".iob2", ".tsv", ".csv", ".json", ".jsonl", ".spacy")


def files_under(folder: Path) -> list[Path]:
    """The files under a folder, in order, apart from hidden ones, READMEs and licences."""
    return sorted(
        file
        for file in folder.rglob("*")
        if file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        and (file.suffix.lower() in _DATA_SUFFIXES or not _NOTES.fullmatch(file.name))
    )


@contextmanager
def open_binary(path: Path) -> Iterator[tuple[str, io.BufferedReader]]:
    """A file, or standard input for "-", with the name that messages call it by."""
    if path == STANDARD_INPUT:
        yield "standard input", cast(io.BufferedReader, sys.stdin.buffer)
        return
    try:
        file = path.open("rb")
    except OSError as error:
        raise CorpusError(f"{path}: {error.strerror}.") from None
    with file:
        yield str(path), file
