"""Which files a path stands for, and opening them."""

import io
import os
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


def files_in(path: Path) -> list[Path]:
    """A file itself, or a folder's files in order, apart from hidden ones, READMEs and licences.

    Links are followed, and each folder is read once however many lead to it.
    """
    if path == STANDARD_INPUT or not path.is_dir():
        return [path]
    files, seen = [], set()
    for folder, subfolders, names in os.walk(path, onerror=_refuse, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        files += [Path(folder, name) for name in names if _is_data(name)]
    # A broken link stays, so that opening it reports the file that is missing.
    return sorted(file for file in files if file.is_file() or not file.exists())


def _is_data(name: str) -> bool:
    is_note = _NOTES.fullmatch(name) and not name.lower().endswith(_DATA_SUFFIXES)
    return not (is_note or name.startswith("."))


def _refuse(error: OSError) -> None:
    raise CorpusError(f"{error.filename}: {error.strerror}.")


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
