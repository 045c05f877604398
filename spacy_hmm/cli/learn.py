"""`spacy-hmm learn`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..formats import ReadingOptions
from ..workflows.save.in_place import learn_into
from ..workflows.train.correcting import CorpusNeededError
from .common import Code, Fresh, Lang, Model, Output, import_code, load_pipeline
from .reading import with_reading_options


@with_reading_options
def learn(
    fixes: Annotated[Path, typer.Argument(metavar="FIXES", help="Corrected sentences.")],
    output: Output,
    lang: Lang = None,
    model: Model = None,
    corpus: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The training corpus, from which a CRF is trained again."
        ),
    ] = None,
    weight: Annotated[
        float | None,
        typer.Option(metavar="N", help="What each correction counts. By default, just enough."),
    ] = None,
    fresh: Fresh = False,
    code: Code = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Add corrections to a pipeline, and list what it still gets wrong.

    \b
    Examples:
      spacy-hmm learn fixes.conllu --output my-english
      spacy-hmm learn fixes.jsonl --model ner --corpus train.jsonl --output ner
    """
    import_code(code)
    nlp = load_pipeline(model, lang)
    try:
        wrong = learn_into(
            output, nlp, model, fixes, fresh, corpus=corpus, weight=weight, **reading
        )
    except CorpusNeededError as error:
        choice = ["--model", model] if model else ["--lang", lang or "en"]
        words = [fixes, *choice, "--output", output, *(f"--code={file}" for file in code or ())]
        command = f"spacy-hmm learn {shlex.join(map(str, words))} --corpus CORPUS"
        raise ValueError(f"{error}\n  {command}") from error
    if wrong:
        print(wrong)
