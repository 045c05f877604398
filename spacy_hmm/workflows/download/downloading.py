"""`spacy_hmm.download`: fetch a treebank, and train on it."""

import shutil
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from ...core.options import option
from ...core.reporting import logger
from ..evaluate.evaluation import evaluate
from ..evaluate.report import performance
from ..reading import lacks_user_code
from ..save.folder import check_destination, save
from ..train.training import train
from . import cache, catalogue
from .catalogue import Treebank
from .fetching import check_mirror, fetch


def download(
    lang: str,
    mirror: str | None = None,
    *,
    treebank: str | Iterable[str] = (),
    force: bool = False,
) -> Path | None:
    """Fetch a language's treebank, train a pipeline on it, and keep that for `spacy_hmm.load`.

    It shows the treebank's licence first, which the pipeline inherits. Its test scores go
    into the pipeline's `meta["performance"]`. If the pipeline is already there, nothing is fetched.

    Args:
        lang: The language's code, such as "de".
        mirror: A server that has the files at `mirror/REPOSITORY/COMMIT/FILE`. By default, GitHub.
        treebank: The name of one to learn in place of the default, such as "GSD", or several to
            learn together.
        force: Whether to replace a pipeline that is already downloaded.

    Returns:
        The pipeline's folder, or None for a bundled language, which needs no download.

    Raises:
        ValueError: The code or a treebank is unknown, or the mirror is no URL. Or the pipeline
            that is there is not the one asked for, and `force` is not set.
        OSError: A file cannot be fetched, has the wrong hash, or cannot be written. Any earlier
            pipeline then stays, and the next call does not fetch the checked files again. Or
            the pipeline that is there is damaged, and `force` is not set.
    """
    lang, base = catalogue.check_language(lang), check_mirror(mirror)
    names = [treebank] if isinstance(treebank, str) else list(treebank or ())
    treebanks, path = catalogue.languages()[lang].choose(names), cache.cached_path(lang)
    if lang in catalogue.BUNDLED:
        _show_licence(treebanks[0].source)
        logger.info(f"The pipeline for '{lang}' is bundled, and needs no download.")
        return None
    asked = treebanks if names else []
    if not force and _is_downloaded(lang, asked):  # before the lock: the folder may be read-only
        return path
    with cache.locked(lang):
        if force or not _is_downloaded(lang, asked):
            _make_pipeline(lang, treebanks, base, path)
    return path


def _show_licence(source: dict[str, str]) -> None:
    """As a warning, which Python shows even where logging is not set up."""
    terms = ", which forbids commercial use" if "-NC" in source["license"] else ""
    logger.warning(
        f"Licence: {source['license']}{terms}. The pipeline inherits it from {source['name']}: "
        f"{source['url']} has the terms and the credits."
    )


def _make_pipeline(lang: str, treebanks: list[Treebank], base: str, path: Path) -> None:
    for treebank in treebanks:
        _show_licence(treebank.source)
    check_destination(path)
    logger.info(f"Fetching {sum(len(treebank.hashes) for treebank in treebanks)} files.")
    fetched = [fetch(treebank, base, cache.treebank_folder(lang)) for treebank in treebanks]
    train_files, dev_files, test_files = (
        [file for files in fetched for file in files.get(split, ())]
        for split in ("train", "dev", "test")
    )
    logger.info(f"Training on {sum(treebank.train_words for treebank in treebanks):,} words.")
    # Each treebank has an XPOS of its own, so only their UPOS can be learnt together.
    column = "upos" if len(treebanks) > 1 else None
    nlp = train(train_files, dev_files or None, lang, column=column)
    with nlp.memory_zone():  # or the pipeline would save the words of the test set
        scores = performance(evaluate(nlp, test_files, column=column))
    meta = catalogue.languages()[lang].meta(treebanks)
    nlp.meta.update(meta, version=version("spacy_hmm"), performance=scores)
    save(nlp, path)
    shutil.rmtree(cache.treebank_folder(lang), ignore_errors=True)
    logger.info(f'Use it with `spacy-hmm tag --lang {lang}` or `spacy_hmm.load("{lang}")`.')


def _is_downloaded(lang: str, asked: list[Treebank]) -> bool:
    """Whether a pipeline is there. It may hold a user's work, so one that will not do is an error.

    Args:
        asked: The treebanks that it must have learnt, if the user named any.
    """
    path = cache.cached_path(lang)
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return False
    try:
        cache.load_cached(lang)
    except OSError as error:
        if not lacks_user_code(error):
            check_destination(path)
            raise
    learnt = cache.treebanks_learnt(lang)
    if asked and asked != learnt:
        names = " and ".join(treebank.name for treebank in learnt) or "another corpus"
        raise ValueError(
            f"The pipeline in {path} has learnt {names}. To replace it, add {option('force')}."
        )
    for treebank in learnt:
        _show_licence(treebank.source)
    logger.info(f"It is already in {path}. {option('force')} would train it anew.")
    return True
