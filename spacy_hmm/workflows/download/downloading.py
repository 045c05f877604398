"""`spacy_hmm.download`: fetch a treebank, and train on it."""

import shutil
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
from .fetching import check_mirror, fetch


def download(lang: str, mirror: str | None = None, *, force: bool = False) -> Path | None:
    """Fetch a language's treebank, train a pipeline on it, and keep that for `spacy_hmm.load`.

    It shows the treebank's licence first, which the pipeline inherits. Its test scores go
    into the pipeline's `meta["performance"]`. If the pipeline is already there, nothing is fetched.

    Args:
        lang: The language's code, such as "de".
        mirror: A server that has the files at `mirror/REPOSITORY/COMMIT/FILE`. By default, GitHub.
        force: Whether to replace a pipeline that is already downloaded.

    Returns:
        The pipeline's folder, or None for a bundled language, which needs no download.

    Raises:
        ValueError: The code is unknown, or the mirror is no URL.
        OSError: A file cannot be fetched, has the wrong hash, or cannot be written. Any earlier
            pipeline then stays, and the next call does not fetch the checked files again. Or
            the pipeline that is there is damaged, and `force` is not set.
    """
    lang, base = catalogue.check_language(lang), check_mirror(mirror)
    treebank, path = catalogue.treebanks()[lang], cache.cached_path(lang)
    terms = ", which forbids commercial use" if treebank.is_non_commercial else ""
    logger.warning(  # which Python shows even where logging is not set up
        f"Licence: {treebank.licence}{terms}. The pipeline inherits it from its treebank: "
        f"{treebank.url} has the terms and the credits."
    )
    if lang in catalogue.BUNDLED:
        logger.info(f"The pipeline for '{lang}' is bundled, and needs no download.")
        return None
    if not force and _is_downloaded(lang):  # before the lock, since the folder may be read-only
        return path
    with cache.locked(lang):
        if force or not _is_downloaded(lang):
            _make_pipeline(lang, treebank, base, path)
    return path


def _make_pipeline(lang: str, treebank: catalogue.Treebank, base: str, path: Path) -> None:
    check_destination(path)
    logger.info(f"Fetching {len(treebank.hashes)} files.")
    files = fetch(treebank, base, cache.treebank_folder(lang))
    logger.info(f"Training on {treebank.train_words:,} words. The largest treebanks take a minute.")
    nlp = train(files["train"], files.get("dev"), lang)
    with nlp.memory_zone():  # or the pipeline would save the words of the test set
        scores = performance(evaluate(nlp, files["test"]))
    nlp.meta.update(treebank.meta(), version=version("spacy_hmm"), performance=scores)
    save(nlp, path)
    shutil.rmtree(cache.treebank_folder(lang), ignore_errors=True)
    logger.info(f'Use it with `spacy-hmm tag --lang {lang}` or `spacy_hmm.load("{lang}")`.')


def _is_downloaded(lang: str) -> bool:
    """Whether a pipeline is there. A damaged one is an OSError, as it may hold a user's work."""
    path = cache.cached_path(lang)
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return False
    try:
        cache.load_cached(lang)
    except OSError as error:
        if not lacks_user_code(error):
            check_destination(path)
            raise
    logger.info(f"It is already in {path}. {option('force')} would train it anew.")
    return True
