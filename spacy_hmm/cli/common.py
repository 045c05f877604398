"""Options, messages and exit codes that the commands share."""

import functools
import io
import os
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import spacy
import typer
from spacy.language import Language
from tqdm import tqdm

from ..core.options import naming_flags
from ..core.storage import replacing

T = TypeVar("T")

EXIT_FAILED, EXIT_INTERRUPTED = 1, 130

Model = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="A spaCy pipeline. By default the bundled English tagger."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a web page.")]


def reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Write UTF-8 in any locale, and turn what a user can mend into a message and an exit code."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="\n")
        try:
            with naming_flags():
                command(**arguments)
            sys.stdout.flush()
        except BrokenPipeError:
            _discard_output()
        except KeyboardInterrupt:
            raise typer.Exit(EXIT_INTERRUPTED) from None
        except (ValueError, OSError, ImportError) as error:
            say(f"Error: {str(error).strip()}")
            try:
                sys.stdout.flush()
            except OSError:
                _discard_output()
            raise typer.Exit(EXIT_FAILED) from None

    return run


def _discard_output() -> None:
    """Or Python would fail again, with a traceback, as it flushes on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say(message: str) -> None:
    print(message, file=sys.stderr)


def progress(items: Iterable[T], label: str, unit: str = "sentences") -> Iterable[T]:
    """A progress bar, on a terminal only."""
    # tqdm draws nothing where a terminal gives its size as zero, as in some containers.
    columns = shutil.get_terminal_size().columns or 80
    return tqdm(
        items, label, unit=f" {unit}", disable=None, leave=False, ncols=columns - 1, nrows=24
    )


def load_pipeline(model: str | None) -> Language:
    if model is None:
        nlp = spacy.blank("en")
        nlp.add_pipe("hmm_tagger")
        return nlp
    try:
        return spacy.load(model)
    except Exception as error:  # spaCy's loader passes on whatever a damaged file makes it raise
        raise ValueError(f"cannot load the pipeline {model}: {error}") from error


def check_output(path: Path | None, *inputs: Path | None) -> None:
    """Before the work starts, so that none is wasted."""
    if path is None:
        return
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file to write.")
    if path.exists() and any(other and other.exists() and path.samefile(other) for other in inputs):
        raise ValueError(f"{path} is an input, so it is not overwritten.")


def write_file(path: Path, data: bytes) -> None:
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must stay what it is
        path.write_bytes(data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path.resolve()) as file:
        file.write(data)
    say(f"Wrote {path}.")
