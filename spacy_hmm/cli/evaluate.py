"""`spacy-hmm evaluate`: score a pipeline against a corpus."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..formats import ReadingOptions
from ..workflows.evaluate import evaluation
from .common import Code, Html, Json, import_code
from .reading import with_reading_options


@with_reading_options
def evaluate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="Any spaCy pipeline.")],
    test: Annotated[Path, typer.Argument(metavar="TEST", help="A corpus file or folder.")],
    as_json: Json = False,
    html: Html = None,
    train: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Its training corpus, to tell which words are known."),
    ] = None,
    code: Code = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Score a pipeline's words, sentences, tags, features, lemmas and entities against a corpus.

    \b
    Examples:
      spacy-hmm evaluate czech cs-test.conllu --html report.html
      spacy-hmm evaluate en_core_web_sm test.conllu --train train.conllu --json
    """
    import_code(code)
    scores = evaluation.evaluate(model, test, train=train, html=html, **reading)
    print(json.dumps(scores, ensure_ascii=False) if as_json else scores)
