"""The options that the commands share."""

import functools
import json
import traceback
from collections.abc import Callable, Iterable
from dataclasses import Field
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.language import Language
from spacy.util import import_file

from ..formats import with_options
from ..workflows.load.loading import load
from ..workflows.reading import open_pipeline

Model = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="A spaCy pipeline. By default the bundled English one."),
]
Lang = Annotated[
    str | None,
    typer.Option(metavar="CODE", help="Use this language's bundled or downloaded pipeline."),
]
Code = Annotated[
    list[Path] | None,
    typer.Option("--code", "-c", metavar="FILE", help="A Python file to import first. Repeatable."),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A setting of the component. Repeatable."),
]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to save.")]
Fresh = Annotated[
    bool,
    typer.Option("--fresh", help="Drop the rules, corrections and settings that DIR has so far."),
]
Without = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LAYER",
        help="Leave out features, lemmas, sentences, contractions or lexicon. Repeatable.",
    ),
]
LemmaMarks = Annotated[
    bool,
    typer.Option("--lemma-marks", help="Keep a treebank's own marks in lemmas, such as # or +."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a web page.")]
Paragraphs = Annotated[
    bool, typer.Option("--paragraphs", help="Join hard-wrapped lines, up to an empty line.")
]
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


def parse_settings(assignments: Iterable[str] | None) -> dict[str, Any]:
    """The names and the values that `--set` gave. A value is JSON, or else a string."""
    settings, python_words = {}, {"True": "true", "False": "false", "None": "null"}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not (name and equals):
            raise ValueError(f"--set {assignment}: write NAME=VALUE, as in --set order=1.")
        try:
            settings[name.strip()] = json.loads(python_words.get(value, value))
        except json.JSONDecodeError:
            settings[name.strip()] = value
    return settings


def import_code(files: Iterable[Path] | None) -> None:
    """Run the files of `--code`, which register the user's own functions and components."""
    for file in files or ():
        if not file.is_file():
            raise ValueError(f"--code {file}: no such file.")
        try:
            _import_once(file.resolve())
        except Exception as error:  # the user's code can raise anything
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if Path(frame.filename) == file.resolve()]
            where = f", line {lines[-1]}" if lines else ""
            raise ValueError(f"--code {file}{where}: {type(error).__name__}: {error}") from error


@functools.cache
def _import_once(file: Path) -> None:
    """A forked worker has its parent's imports, and a second `set_extension` would fail."""
    if file.suffix != ".py":
        raise ImportError("its name must end in .py.")
    import_file("python_code", file)


def load_pipeline(model: str | None, lang: str | None = None) -> Language:
    """The pipeline of that name or folder, or else that of the language, by default English."""
    if model is None:
        return load("en" if lang is None else lang)
    if lang is not None:
        raise ValueError("--lang and --model each name a pipeline: give only one.")
    return open_pipeline(model)
