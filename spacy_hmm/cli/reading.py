"""What the commands that read a corpus share: their options, and saying what was read."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import Field
from pathlib import Path
from typing import Annotated, Any

import typer

from ..formats import STANDARD_INPUT, Corpus, Sentence, with_options
from .common import progress, say

TextLanguage = Annotated[
    str | None, typer.Option(metavar="CODE", help="Whose tokenizer cuts a text that has no tokens.")
]


def _as_flag(declared: Field) -> Any:
    if declared.type is bool:
        flag = f"--{declared.name.replace('_', '-')}"  # named, or Typer would add a --no- form
        return Annotated[bool, typer.Option(flag, **declared.metadata)]
    return Annotated[str if declared.default else str | None, typer.Option(**declared.metadata)]


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each reading option, in place of its parameter `reading`.

    The command declares `*, reading: ReadingOptions`, and calls `Corpus(path, **reading)`.
    """
    return with_options(command, _as_flag)


def read_corpus(source: Corpus) -> list[Sentence]:
    """All the sentences, with a message that says what they hold and what was left out."""
    sentences = source.load(lambda items: progress(items, "Reading"))
    say_read(source)
    return [sentence.with_tagset(source.tagset) for sentence in sentences]


def say_read(source: Corpus) -> None:
    """Say what the latest pass over a corpus found, and what it left out or adjusted."""
    say(f"Read {source.name} ({', '.join(sorted(source.summary.formats))}): {source.summary}.")
    for note in source.summary.notes:
        say(note)


def find_files(paths: list[Path]) -> list[Path]:
    """All the files, found before the first is read so that a wrong name wastes no work."""
    files = []
    for path in paths:
        if path == STANDARD_INPUT and sys.stdin is None:
            raise ValueError("standard input is closed. Name a file to read.")
        if path != STANDARD_INPUT and not path.exists():
            raise ValueError(f"{path}: No such file or directory.")
        for file in Corpus(path).files():
            if _is_the_output(file):  # reading it would never end
                say(f"Left out {file}, which is where the output goes.")
            else:
                files.append(file)
    if not files:
        raise ValueError(f"there is no file to read in {', '.join(map(str, paths))}.")
    return files


def _is_the_output(file: Path) -> bool:
    with suppress(OSError, AttributeError):  # the output may have no file descriptor
        return file.is_file() and os.path.samestat(file.stat(), os.fstat(sys.stdout.fileno()))
    return False
