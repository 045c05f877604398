"""`spacy_hmm.download`: fetch a treebank, and train on it."""

import shutil
from collections.abc import Collection, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from ...core.options import option
from ...core.reporting import logger
from ...formats.gold_chunks import rules_for
from ...pipeline.models.model import AUTO
from ..evaluate.evaluation import evaluate
from ..evaluate.report import performance
from ..reading import lacks_user_code
from ..save.folder import check_destination, save
from ..train.layers import parse_layers
from ..train.tokenizer_choice import spacy_code
from ..train.training import CHUNKER, train
from . import cache, catalogue
from .catalogue import Treebank
from .fetching import check_mirror, fetch


class Order(NamedTuple):
    """The pipeline that a call of `download` asks for.

    Attributes:
        names_treebanks: Whether the user chose them. If not, an earlier default will do too.
        options: Its `chunks`, `lemma_marks` and `without`, which the pipeline's meta records.
    """

    lang: str
    treebanks: list[Treebank]
    names_treebanks: bool
    options: dict[str, Any]


def download(
    lang: str,
    mirror: str | None = None,
    *,
    treebank: str | Iterable[str] = (),
    chunks: bool = False,
    lemma_marks: bool = False,
    without: Collection[str] = (),
    force: bool = False,
) -> Path | None:
    """Fetch a language's treebank, train a pipeline on it, and keep that for `spacy_hmm.load`.

    It shows the licences that the pipeline inherits, the treebank's first. Its test scores go
    into the pipeline's `meta["performance"]`. If the pipeline is already there, nothing is fetched.

    Args:
        lang: The language's code, such as "de".
        mirror: A server that has the files at `mirror/REPOSITORY/COMMIT/FILE`. By default, GitHub.
        treebank: The name of one to learn in place of the default, such as "GSD", or several to
            learn together.
        chunks: Whether to learn noun chunks too, from the treebank's parse.
        lemma_marks: As for `train`.
        without: As for `train`. Unless it has "lexicon", simplemma's list of forms is used where
            that helps on held-out text.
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
    treebanks = catalogue.languages()[lang].choose(names)
    options = {
        "chunks": chunks,
        "lemma_marks": lemma_marks,
        "without": sorted(parse_layers(without)),
    }
    order = Order(lang, treebanks, bool(names), options)
    if lang in catalogue.BUNDLED:
        if given := [name for name, value in options.items() if value]:
            raise ValueError(
                f"The pipeline for '{lang}' is bundled, and takes no {option(given[0])}."
            )
        _show_licence(treebanks[0].source)
        logger.info(f"The pipeline for '{lang}' is bundled, and needs no download.")
        return None
    if chunks and not rules_for(spacy_code(lang)):
        raise ValueError(
            f"spaCy defines no noun chunks for '{lang}', so {option('chunks')} has none to learn."
        )
    if not force and _is_downloaded(order):  # before the lock, since the folder may be read-only
        return cache.cached_path(lang)
    with cache.locked(lang):
        if force or not _is_downloaded(order):
            _make_pipeline(order, base)
    return cache.cached_path(lang)


def _show_licence(source: dict[str, str]) -> None:
    """As a warning, which Python shows even where logging is not set up."""
    terms = ", which forbids commercial use" if "-NC" in source["license"] else ""
    logger.warning(
        f"Licence: {source['license']}{terms}. The pipeline inherits it from {source['name']}: "
        f"{source['url']} has the terms and the credits."
    )


def _make_pipeline(order: Order, base: str) -> None:
    lang, treebanks, _, options = order
    for treebank in treebanks:
        _show_licence(treebank.source)
    check_destination(cache.cached_path(lang))
    logger.info(f"Fetching {sum(len(treebank.hashes) for treebank in treebanks)} files.")
    fetched = [fetch(treebank, base, cache.treebank_folder(lang)) for treebank in treebanks]
    train_files, dev_files, test_files = (
        [file for files in fetched for file in files.get(split, ())]
        for split in ("train", "dev", "test")
    )
    logger.info(f"Training on {sum(treebank.train_words for treebank in treebanks):,} words.")
    # Each treebank has an XPOS of its own, so only their UPOS can be learnt together.
    column = "upos" if len(treebanks) > 1 else None
    nlp = train(
        train_files,
        dev_files or None,
        lang,
        CHUNKER if options["chunks"] else "hmm_tagger",
        without=options["without"],
        lexicon=None if "lexicon" in options["without"] else AUTO,
        lemma_marks=options["lemma_marks"],
        column=column,
    )
    with nlp.memory_zone():  # or the pipeline would save the words of the test set
        scores = performance(evaluate(nlp, test_files, column=column))
    lexicons = nlp.meta.get("sources", [])
    for source in lexicons:
        _show_licence(source)
    meta = catalogue.languages()[lang].meta(treebanks, lexicons)
    nlp.meta.update(meta, version=version("spacy_hmm"), performance=scores, download=options)
    save(nlp, cache.cached_path(lang))
    shutil.rmtree(cache.treebank_folder(lang), ignore_errors=True)
    logger.info(f'Use it with `spacy-hmm tag --lang {lang}` or `spacy_hmm.load("{lang}")`.')


def _is_downloaded(order: Order) -> bool:
    """Whether a pipeline is there. It may hold a user's work, so a wrong one is an error."""
    path = cache.cached_path(order.lang)
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return False
    try:
        cache.load_cached(order.lang)
    except OSError as error:
        if not lacks_user_code(error):
            check_destination(path)
            raise
    meta, learnt = cache.cached_meta(order.lang), cache.treebanks_learnt(order.lang)
    advice = f"To replace it, add {option('force')}."
    if order.names_treebanks and order.treebanks != learnt:
        names = " and ".join(treebank.name for treebank in learnt) or "another corpus"
        raise ValueError(f"The pipeline in {path} has learnt {names}. {advice}")
    for name, value in order.options.items():
        if value and value != meta.get("download", {}).get(name):
            raise ValueError(
                f"The pipeline in {path} was made without this {option(name)}. {advice}"
            )
    logger.warning(f"Licence: {meta.get('license')}. Its meta names the sources.")
    logger.info(f"It is already in {path}. {option('force')} would train it anew.")
    return True
