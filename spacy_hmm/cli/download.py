"""`spacy-hmm download`."""

from typing import Annotated, Any

import srsly
import typer

from ..core.reporting import logger
from ..workflows.download import cache, catalogue, downloading
from ..workflows.evaluate.report import summary
from ..workflows.tables import Table


def download(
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
        print(_listing())
        logger.info(f"Downloaded pipelines are kept in {cache.cache_folder()}.")
    elif path := downloading.download(lang, mirror, force=force):
        meta: Any = srsly.read_json(path / "meta.json")
        if "scored_words" in meta.get("performance", {}):
            logger.info("Its scores on the test set:")
            print(summary(meta["performance"]))


def _listing() -> Table:
    rows = [["Code", "Treebank", "Licence", "Status", "Words"]]
    for lang, treebank in catalogue.treebanks().items():
        status = "downloaded" if cache.cached_path(lang).exists() else ""
        status = "bundled" if lang in catalogue.BUNDLED else status
        size = f"{treebank.train_words:,}"
        rows.append([lang, treebank.repository, treebank.licence, status, size])
    return Table(rows, n_left=4)
