"""The options of the commands that read a corpus."""

from collections.abc import Callable
from dataclasses import Field
from typing import Annotated, Any

import typer

from ..formats import with_options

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
