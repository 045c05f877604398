"""`spacy-hmm tag`: annotate raw text, or the words of a corpus, as a stream."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language

from ..formats import STANDARD_INPUT, ReadingOptions
from ..workflows.bundled import add_entities
from ..workflows.tag.streaming import tag_files
from ..workflows.tag.tagging import OUTPUT_FORMATS
from .common import Code, Lang, Model, import_code, load_pipeline
from .console import GuardedStream, write_data
from .reading import with_reading_options

MAX_WORKERS = 61  # all that Windows allows

_FILES = "Files or folders. By default standard input."
_FORMAT = "By default slash (word/TAG); conllu for CoNLL-U input; jsonl with --text-key."


@with_reading_options
def tag(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help=_FILES, show_default=False)
    ] = None,
    lang: Lang = None,
    model: Model = None,
    entities: Annotated[
        bool, typer.Option("--entities", help="Also find entities. English has a model for that.")
    ] = False,
    output_format: Annotated[
        str | None, typer.Option("--format", metavar="|".join(OUTPUT_FORMATS), help=_FORMAT)
    ] = None,
    paragraphs: Annotated[
        bool, typer.Option("--paragraphs", help="Join hard-wrapped lines, up to an empty line.")
    ] = False,
    text_key: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Tag this field of JSON lines, and keep the others."),
    ] = None,
    workers: Annotated[
        int, typer.Option(min=1, max=MAX_WORKERS, metavar="N", help="Processes to tag with.")
    ] = 1,
    code: Code = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Tag raw text, a sentence or a paragraph to a line, or the words of a corpus.

    CoNLL-U and DocBin keep their words, as does any format that --input-format names.
    --input-format text takes any file for raw text.

    \b
    Examples:
      echo "The cat sat on the mat." | spacy-hmm tag
      spacy-hmm tag artikel.txt --lang de
      spacy-hmm tag novels/ --paragraphs --format conllu --workers 4 > novels.conllu
      spacy-hmm tag posts.jsonl --text-key body > tagged.jsonl
      spacy-hmm tag words.conllu --model czech > tagged.conllu
    """
    load = partial(_load, model, lang, entities, code)
    paths = paths or [STANDARD_INPUT]
    texts = tag_files(paths, load, reading, output_format, paragraphs, text_key, workers)
    with closing(texts):
        for text in texts:
            if not write_data(text):
                return


def _load(model: str | None, lang: str | None, entities: bool, code: list[Path] | None) -> Language:
    """Runs in each worker too. One that is not forked has new streams, which need guarding."""
    if not isinstance(sys.stderr, GuardedStream):
        sys.stderr = GuardedStream(sys.stderr)
    import_code(code)
    nlp = load_pipeline(model, lang)
    if entities:
        add_entities(nlp)
    return nlp
