"""The folder that keeps the downloaded pipelines."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs
import spacy
from spacy.language import Language

from ...core.reporting import logger
from ..reading import lacks_user_code
from .catalogue import Treebank, languages


def cache_folder() -> Path:
    """It names no version, so that an upgrade finds what an earlier release downloaded."""
    home = os.environ.get("SPACY_HMM_HOME") or platformdirs.user_cache_dir("spacy_hmm", False)
    return Path(home).expanduser().absolute() / "pipelines"


def cached_path(lang: str) -> Path:
    """Where a language's pipeline is, or will be."""
    return cache_folder() / lang


def treebank_folder(lang: str) -> Path:
    """Where a language's checked files wait until its pipeline is saved."""
    return cache_folder() / f".{lang}.treebank"


def cached_meta(lang: str) -> dict[str, Any]:
    """The meta of a language's downloaded pipeline. It is empty if there is none to be read."""
    try:
        return json.loads((cached_path(lang) / "meta.json").read_bytes())
    except (OSError, ValueError):
        return {}


def treebanks_learnt(lang: str) -> list[Treebank]:
    """The catalogue's treebanks that this meta names among its sources."""
    sources = cached_meta(lang).get("sources") or ()
    urls = {source.get("url") for source in sources if isinstance(source, dict)}
    return [treebank for treebank in languages()[lang].treebanks if treebank.url in urls]


def load_cached(lang: str) -> Language:
    """Open a downloaded pipeline, or raise an OSError that names the command which makes one."""
    with opening_cached(lang):
        return spacy.load(cached_path(lang))


@contextmanager
def opening_cached(lang: str) -> Iterator[None]:
    """Around the reading of a downloaded pipeline, turn any failure into that OSError."""
    path = cached_path(lang)
    if not path.exists():
        raise FileNotFoundError(
            f"The pipeline for '{lang}' is not downloaded yet. Run `spacy-hmm download {lang}`, or "
            f'in Python `spacy_hmm.download("{lang}")`.'
        )
    try:
        yield
    except Exception as error:  # spaCy's loader passes on whatever a damaged file makes it raise
        advice = f"To replace it, run `spacy-hmm download {lang} --force`"
        if lacks_user_code(error):
            advice = "Import the code of your own that it uses, or name that with --code"
        raise OSError(
            f"The pipeline in {path} cannot be opened. {advice}. The cause: {error}"
        ) from error


@contextmanager
def locked(lang: str) -> Iterator[None]:
    """Keep other downloads of a language waiting. The system frees the lock of a killed one."""
    import filelock  # which imports asyncio, and `load` has no use for either

    folder = cache_folder()
    lock = filelock.FileLock(folder / f".{lang}.lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            logger.warning(f"Waiting for another download of '{lang}'.")
            lock.acquire()
    except OSError as error:
        raise OSError(
            f"cannot write to {folder}: {error.strerror}. SPACY_HMM_HOME chooses another folder."
        ) from error
    try:
        yield
    finally:
        lock.release()
