"""`spacy-hmm audit`: list a corpus's likeliest annotation mistakes."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..formats import ReadingOptions
from ..workflows.evaluate import audit as auditing
from .common import Json
from .reading import TextLanguage, with_reading_options


@with_reading_options
def audit(
    corpus: Annotated[Path, typer.Argument(metavar="CORPUS", help="An annotated file or folder.")],
    top: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="How many tags, and entities, to list; 0 for all."),
    ] = 50,
    only: Annotated[
        str | None, typer.Option(metavar="KIND", help=f"One of {', '.join(auditing.AUDIT_KINDS)}.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="For cross-validation.")] = 10,
    as_json: Json = False,
    lang: TextLanguage = None,
    *,
    reading: ReadingOptions,
) -> None:
    """List the tags and entities that are likeliest to be mistakes, with file and line.

    \b
    Examples:
      spacy-hmm audit train.conllu
      spacy-hmm audit treebank/ --column upos --top 500 --json
      spacy-hmm audit train.iob2 --only missed
    """
    suspects = auditing.audit(corpus, top, only=only, folds=folds, lang=lang, **reading)
    if as_json or suspects:
        print(json.dumps(suspects, ensure_ascii=False) if as_json else suspects)
