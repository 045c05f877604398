"""The options, messages and files that the commands share."""

import contextlib
import functools
import json
import shutil
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import spacy
import typer
from spacy.language import Language
from spacy.util import import_file
from tqdm import tqdm

from ..core.storage import replacing
from ..workflows.bundled import load

T = TypeVar("T")

_NOT_REGISTERED = ("[E002]", "[E893]")  # spaCy's errors for an unknown factory and function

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
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a web page.")]


def say(message: str) -> None:
    """Tell the user something, apart from the command's results."""
    print(message, file=sys.stderr)


def progress(items: Iterable[T], label: str, unit: str = "sentences") -> Iterable[T]:
    """The items, with a progress bar."""
    return progress_bar(iterable=items, desc=label, unit=f" {unit}")


def progress_bar(**options: Any) -> tqdm:
    """One that shows on a terminal only. It takes tqdm's options."""
    # tqdm draws nothing where a terminal gives its size as zero, as in some containers.
    columns = shutil.get_terminal_size().columns or 80
    return tqdm(**options, disable=None, leave=False, ncols=columns - 1, nrows=24)


def parse_setting(assignment: str) -> tuple[str, Any]:
    """The name and the value of one `--set`."""
    name, equals, value = assignment.partition("=")
    if not (name and equals):
        raise ValueError(f"--set {assignment}: write NAME=VALUE, as in --set order=1.")
    python_words = {"True": "true", "False": "false", "None": "null"}
    with contextlib.suppress(json.JSONDecodeError):
        return name.strip(), json.loads(python_words.get(value, value))
    return name.strip(), value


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
    try:
        return spacy.load(model)
    except Exception as error:  # spaCy's loader passes on whatever a damaged file makes it raise
        message = f"cannot load the pipeline {model}: {str(error).strip()}"
        if any(code in message for code in _NOT_REGISTERED):
            message += "\nIf that comes from a Python file of your own, name it with --code."
        raise ValueError(message) from error


def check_output(path: Path | None, *inputs: Path | None) -> None:
    """Refuse a file that must not be written, before any work is wasted."""
    if path is None:
        return
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file to write.")
    if path.exists() and any(other and other.exists() and path.samefile(other) for other in inputs):
        raise ValueError(f"{path} is an input, so it is not overwritten.")


def write_file(path: Path, data: bytes) -> None:
    """Write a file whole or not at all, and say so."""
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must stay what it is
        path.write_bytes(data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path.resolve()) as file:
        file.write(data)
    say(f"Wrote {path}.")
