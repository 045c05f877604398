"""`spacy-hmm train`: make a pipeline from a corpus, with no config file."""

from pathlib import Path
from typing import Annotated

import typer

from ..formats import ReadingOptions
from ..workflows.evaluate.report import summary
from ..workflows.save.in_place import train_into
from ..workflows.train.training import COMPONENTS
from .common import Assignments, Code, Fresh, Output, import_code, parse_settings
from .reading import with_reading_options


@with_reading_options
def train(
    corpus: Annotated[Path, typer.Argument(metavar="TRAIN", help="A corpus file or folder.")],
    output: Output,
    dev: Annotated[Path | None, typer.Option(metavar="FILE", help="A corpus to score on.")] = None,
    lang: Annotated[
        str | None, typer.Option(metavar="CODE", help="The language. By default, the corpus's.")
    ] = None,
    component: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(COMPONENTS)}.")
    ] = "hmm_tagger",
    base: Annotated[
        str | None, typer.Option(metavar="PIPELINE", help="Add to a copy of this pipeline.")
    ] = None,
    raw: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Untagged text to learn from as well.")
    ] = None,
    gazetteers: Annotated[
        list[Path] | None,
        typer.Option("--gazetteer", metavar="FILE", help="Names for a CRF to weigh. Repeatable."),
    ] = None,
    assignments: Assignments = None,
    without: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LAYER",
            help="Leave out features, lemmas, sentences or contractions. Repeatable.",
        ),
    ] = None,
    fresh: Fresh = False,
    code: Code = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Train a pipeline that spacy.load opens, on every layer that the corpus has.

    \b
    Examples:
      spacy-hmm train cs-train.conllu --dev cs-dev.conllu --lang cs --output czech
      spacy-hmm train train.iob2 --component crf_ner --base czech --output czech-ner
      spacy-hmm train train.iob2 --component crf_ner --gazetteer names.tsv --output ner
      spacy-hmm train tagged.txt --set order=1 --raw untagged.txt --output model
    """
    import_code(code)
    nlp = train_into(
        output,
        corpus,
        component,
        base,
        fresh,
        dev=dev,
        lang=lang,
        config=parse_settings(assignments),
        without=without or (),
        raw=raw,
        gazetteer=gazetteers or (),
        **reading,
    )
    if dev:
        print(summary(nlp.meta["performance"]))
