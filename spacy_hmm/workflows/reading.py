"""Opening what a job is given: a corpus or a pipeline."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

import spacy
from spacy.language import Language

from ..core.reporting import logger, progress
from ..formats import STANDARD_INPUT, Corpus, Sentence, Tagset

PipelineSource = Language | str | os.PathLike

_NOT_REGISTERED = ("[E002]", "[E893]")  # spaCy's errors for an unknown factory and function


def read_corpus(corpus: Corpus, tagset: Tagset | None = None) -> list[Sentence]:
    """Return all the sentences, with tags of this kind or else the corpus's, and log a summary."""
    sentences = corpus.load(lambda items: progress(items, "Reading", "sentences"))
    log_read(corpus)
    return [sentence.with_tagset(tagset or corpus.tagset) for sentence in sentences]


def log_read(corpus: Corpus) -> None:
    """Log what the latest pass over a corpus found, and warn of what it left out or adjusted."""
    formats = ", ".join(sorted(corpus.summary.formats))
    logger.info(f"Read {corpus.name} ({formats}): {corpus.summary}.")
    for note in corpus.summary.notes:
        logger.warning(note)


def find_files(paths: list[Path]) -> list[Path]:
    """All the files, found before the first is read so that a wrong name wastes no work."""
    files = []
    for path in paths:
        if path == STANDARD_INPUT and sys.stdin is None:
            raise ValueError("standard input is closed. Name a file to read.")
        if path == STANDARD_INPUT and _is_the_output(path):
            raise ValueError("standard input is the file that the output goes to. Choose another.")
        if path != STANDARD_INPUT and not path.exists():
            raise ValueError(f"{path}: No such file or directory.")
        for file in Corpus(path).files():
            if _is_the_output(file):  # reading it would never end
                logger.warning(f"Left out {file}, which is where the output goes.")
            else:
                files.append(file)
    if not files:
        raise ValueError(f"there is no file to read in {', '.join(map(str, paths))}.")
    return files


def _is_the_output(file: Path) -> bool:
    with suppress(OSError, AttributeError):  # the output may have no file descriptor
        status = os.fstat(sys.stdin.fileno()) if file == STANDARD_INPUT else file.stat()
        is_same = os.path.samestat(status, os.fstat(sys.stdout.fileno()))
        return is_same and stat.S_ISREG(status.st_mode)  # a terminal is rightly both
    return False


def open_pipeline(source: PipelineSource) -> Language:
    """Return the pipeline itself, or that of a name or a folder. Failure is a ValueError."""
    if isinstance(source, Language):
        return source
    try:
        return spacy.load(os.fspath(source))
    except Exception as error:  # spaCy's loader passes on whatever a damaged file makes it raise
        message = f"cannot load the pipeline {source}: {str(error).strip()}"
        if lacks_user_code(error):
            message += (
                "\nIf that comes from your own code, import it first, or name it with --code."
            )
        raise ValueError(message) from error


def lacks_user_code(error: Exception) -> bool:
    """Whether a pipeline failed to load because a component or a function is not registered."""
    return any(code in str(error) for code in _NOT_REGISTERED)
