"""Tag files from start to finish: find them, share the work out, and report on what was read."""

import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from spacy.language import Language

from ...core.options import option
from ...core.reporting import logger, progress
from ...formats import STANDARD_INPUT, Corpus, ReadingOptions
from ..reading import find_files, log_read
from ..workers import map_in_order
from .tagging import OUTPUT_FORMATS, Annotator, in_batches, read_items


def tag_files(
    paths: Sequence[Path],
    load: Callable[[], Language],
    reading: ReadingOptions,
    output_format: str | None = None,
    paragraphs: bool = False,
    text_key: str | None = None,
    workers: int = 1,
) -> Generator[str, None, None]:
    """Yield the annotated text of files and folders, a batch at a time.

    `load` opens the pipeline, here and in each worker. The other arguments are the options of
    `spacy-hmm tag`.
    """
    if output_format not in (None, *OUTPUT_FORMATS):
        choices = ", ".join(OUTPUT_FORMATS)
        raise ValueError(f"{option('format', output_format)}: choose from {choices}.")
    is_text = reading["input_format"] == "text"
    input_format = None if is_text else reading["input_format"]
    if text_key and (paragraphs or reading["columns"] or input_format not in (None, "jsonl")):
        others = f"{option('paragraphs')}, {option('columns')} or {option('input_format')}"
        raise ValueError(f"{option('text_key')} does not go with {others}.")
    files = find_files(list(paths))
    if not (text_key or reading["input_format"] or reading["columns"]):
        _warn_of_json(files)
    annotator = _annotator(load)
    # A text that nobody has annotated is just what is to be tagged.
    reading = reading | {"input_format": input_format, "keep_empty": True}
    sources = [Corpus(file, tokenizer=annotator.nlp.tokenizer, **reading) for file in files]
    items = read_items(sources, force_text=is_text, paragraphs=paragraphs, text_key=text_key)
    if not (sys.stdout.isatty() or (STANDARD_INPUT in files and sys.stdin.isatty())):
        items = progress(items, "Tagging", "texts")
    batches = in_batches(items, output_format)
    warned: set[str] = set()
    with closing(map_in_order(annotator, partial(_annotator, load), batches, workers)) as outputs:
        for output in outputs:
            for script, warning in output.warnings.items():
                if script not in warned:
                    logger.warning(f"Warning: {warning}")
                    warned.add(script)
            yield output.text
    for source in sources:
        if source.summary.formats:  # it was a corpus, and not raw text
            log_read(source)


def _annotator(load: Callable[[], Language]) -> Annotator:
    return Annotator(load())


def _warn_of_json(files: list[Path]) -> None:
    if named := [file for file in files if file.suffix.lower() in (".json", ".jsonl")]:
        logger.warning(
            f"Warning: {named[0]} is tagged as raw text, braces and all. To tag one field, give "
            f"{option('text_key')}. To keep a corpus's words, give "
            f"{option('input_format', 'jsonl')}."
        )
