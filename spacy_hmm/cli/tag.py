"""`spacy-hmm tag`: annotate raw text, or the words of a corpus, as a stream."""

import sys
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..core.reporting import logger, progress
from ..formats import STANDARD_INPUT, Corpus, ReadingOptions
from ..workflows.bundled import add_entities
from ..workflows.reading import find_files, log_read
from ..workflows.tag.tagging import OUTPUT_FORMATS, Annotator, Item, in_batches, read_items
from ..workflows.workers import map_in_order
from .common import Code, Lang, Model, import_code, load_pipeline
from .console import GuardedStream, write_data
from .reading import with_reading_options

MAX_WORKERS = 61  # all that Windows allows


@with_reading_options
def tag(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="Files or folders. By default standard input.",
            show_default=False,
        ),
    ] = None,
    lang: Lang = None,
    model: Model = None,
    entities: Annotated[
        bool, typer.Option("--entities", help="Also find entities. English has a model for that.")
    ] = False,
    output_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="|".join(OUTPUT_FORMATS),
            help="By default slash (word/TAG); conllu for CoNLL-U input; jsonl with --text-key.",
        ),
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
    if output_format not in (None, *OUTPUT_FORMATS):
        raise ValueError(f"--format {output_format}: choose from {', '.join(OUTPUT_FORMATS)}.")
    if is_text := reading["input_format"] == "text":
        reading["input_format"] = None
    is_json = reading["input_format"] in (None, "jsonl") and not reading["columns"]
    if text_key and (paragraphs or not is_json):
        raise ValueError("--text-key does not go with --paragraphs, --columns or --input-format.")
    files = find_files(paths or [STANDARD_INPUT])
    if not (is_text or text_key or reading["input_format"] or reading["columns"]):
        _warn_of_json(files)
    make_annotator = partial(_make_annotator, model, lang, entities, code)
    annotator = make_annotator()
    sources = [Corpus(file, tokenizer=annotator.nlp.tokenizer, **reading) for file in files]
    items: Iterable[Item] = read_items(
        sources, force_text=is_text, paragraphs=paragraphs, text_key=text_key
    )
    if not (sys.stdout.isatty() or (STANDARD_INPUT in files and sys.stdin.isatty())):
        items = progress(items, "Tagging", "texts")
    batches = in_batches(items, output_format)
    warned: set[str] = set()
    with closing(map_in_order(annotator, make_annotator, batches, workers)) as outputs:
        for output in outputs:
            for script, warning in output.warnings.items():
                if script not in warned:
                    logger.warning(f"Warning: {warning}")
                    warned.add(script)
            if not write_data(output.text):
                return
    for source in sources:
        if source.summary.formats:  # it was a corpus, and not raw text
            log_read(source)


def _make_annotator(
    model: str | None, lang: str | None, entities: bool, code: list[Path] | None
) -> Annotator:
    """Runs in each worker too. One that is not forked has new streams, which need guarding."""
    if not isinstance(sys.stderr, GuardedStream):
        sys.stderr = GuardedStream(sys.stderr)
    import_code(code)
    nlp = load_pipeline(model, lang)
    if entities:
        add_entities(nlp)
    return Annotator(nlp)


def _warn_of_json(files: list[Path]) -> None:
    if named := [file for file in files if file.suffix.lower() in (".json", ".jsonl")]:
        logger.warning(
            f"Warning: {named[0]} is tagged as raw text, braces and all. To tag one field, give "
            "--text-key. To keep a corpus's words, give --input-format jsonl."
        )
