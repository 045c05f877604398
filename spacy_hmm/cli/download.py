"""`spacy-hmm download` and `spacy_hmm.download`: fetch a treebank, and `train` on it."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from ..core.options import option
from ..formats import Corpus
from ..workflows.download import cache, catalogue
from ..workflows.download.catalogue import Treebank
from ..workflows.download.fetching import check_mirror, fetch
from ..workflows.save.folder import check_destination, save_pipeline
from . import report
from .common import progress_bar, say
from .evaluate import score
from .reading import read_corpus
from .train import trained_pipeline


def command(
    lang: Annotated[
        str | None,
        typer.Argument(metavar="[LANG]", help="A language's code. With none, list them all."),
    ] = None,
    mirror: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Fetch URL/REPOSITORY/COMMIT/FILE in place of GitHub's."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a pipeline that is already downloaded.")
    ] = False,
) -> None:
    """Fetch a language's treebank, train a pipeline on it, and keep that for --lang.

    SPACY_HMM_HOME names the folder, which is by default in the user's cache.

    \b
    Examples:
      spacy-hmm download
      spacy-hmm download de
    """
    if lang is None:
        print(report.align(_listing(), left=4))
        say(f"Downloaded pipelines are kept in {cache.cache_folder()}.")
    else:
        download(lang, mirror, force=force)


def download(lang: str, mirror: str | None = None, *, force: bool = False) -> Path | None:
    """Fetch a language's treebank, train a pipeline on it, and keep that for `spacy_hmm.load`.

    It prints the treebank's licence first, which the pipeline inherits, and its test scores last.
    If the pipeline is already there, nothing is fetched.

    Args:
        lang: The language's code, such as "de".
        mirror: A server that has the files at `mirror/REPOSITORY/COMMIT/FILE`. By default, GitHub.
        force: Whether to replace a pipeline that is already downloaded.

    Returns:
        The pipeline's folder, or None for a bundled language, which needs no download.

    Raises:
        ValueError: The code is unknown, or the mirror is no URL.
        OSError: A file cannot be fetched, has the wrong hash, or cannot be written. Any earlier
            pipeline then stays, and the next call does not fetch the checked files again.
    """
    lang, base = catalogue.check_language(lang), check_mirror(mirror)
    treebank, path = catalogue.treebanks()[lang], cache.cached_path(lang)
    say(_licence_notice(treebank))
    if lang in catalogue.BUNDLED:
        say(f"The pipeline for '{lang}' is bundled, and needs no download.")
        return None
    if not force and _is_downloaded(lang):  # before the lock, since the folder may be read-only
        return path
    with cache.locked(lang, lambda: say(f"Waiting for another download of '{lang}'.")):
        if force or not _is_downloaded(lang):
            _make_pipeline(lang, treebank, base, path)
            say(f'Use it with `spacy-hmm tag --lang {lang}` or `spacy_hmm.load("{lang}")`.')
    return path


def _make_pipeline(lang: str, treebank: Treebank, base: str, path: Path) -> None:
    check_destination(path)
    scratch = cache.treebank_folder(lang)
    say(f"Fetching {len(treebank.hashes)} files.")
    files = fetch(treebank, base, scratch, _with_progress)
    say(f"Training on {treebank.train_words:,} words. The largest treebanks take a minute.")
    nlp, _ = trained_pipeline(files["train"], scratch / lang, files.get("dev"), lang)
    test = read_corpus(Corpus(files["test"]))
    nlp.meta.update(treebank.meta(), version=version("spacy_hmm"))
    save_pipeline(nlp, path)
    shutil.rmtree(scratch, ignore_errors=True)
    say(f"Saved the pipeline to {path}. Its scores on the test set:")
    print(report.summary(score(nlp, test)), flush=True)


def _licence_notice(treebank: Treebank) -> str:
    terms = ", which forbids commercial use" * treebank.is_non_commercial
    return (
        f"Licence: {treebank.licence}{terms}. The pipeline inherits it from its treebank: "
        f"{treebank.url} has the terms and the credits."
    )


def _is_downloaded(lang: str) -> bool:
    """Whether it is there and opens, which it then says."""
    with suppress(OSError):
        cache.load_cached(lang)
        say(f"It is already in {cache.cached_path(lang)}. {option('force')} would train it anew.")
        return True
    return False


def _with_progress(pieces: Iterable[bytes], name: str, size: int | None) -> Iterator[bytes]:
    with progress_bar(desc=name, total=size, unit="B", unit_scale=True) as bar:
        for piece in pieces:
            bar.update(len(piece))
            yield piece


def _listing() -> report.Table:
    rows = [["Code", "Treebank", "Licence", "Status", "Words"]]
    for lang, treebank in catalogue.treebanks().items():
        is_bundled = lang in catalogue.BUNDLED
        status = "bundled" if is_bundled else "downloaded" * cache.cached_path(lang).exists()
        rows.append(
            [lang, treebank.repository, treebank.licence, status, f"{treebank.train_words:,}"]
        )
    return rows
