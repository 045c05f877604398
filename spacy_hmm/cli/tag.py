"""`spacy-hmm tag`: annotate raw text, or the words of a corpus, as a stream."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from spacy.parts_of_speech import IDS as UPOS
from spacy.tokens import Doc

from ..formats import (
    FORMATS,
    MAX_LINE_CHARACTERS,
    STANDARD_INPUT,
    Corpus,
    Sentence,
    TextLine,
    conllu,
    error_at,
    inline,
    jsonl,
    read_input,
    read_layers,
    sentences_of,
)
from ..pipeline.tokenizers.segmenter import Segmenter
from ..pipeline.traits import traits_of
from .common import Model, load_pipeline, progress
from .reading import Columns, Encoding
from .workers import map_in_order

Item = TextLine | Sentence

WRITERS = {
    "slash": inline.write,
    "conllu": conllu.write,
    "jsonl": jsonl.write,
    "words": inline.write_words,
}
MAX_WORKERS = 61  # all that Windows allows

_BATCH_CHARACTERS = 50_000
_LASTING_STRINGS = 50_000
_LAYERS = ("tag", "pos", "morph", "ent")


def tag(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="[FILE]",
            help="A file or folder. By default standard input.",
            show_default=False,
        ),
    ] = STANDARD_INPUT,
    model: Model = None,
    output_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="|".join(WRITERS),
            help="By default slash (word/TAG), or conllu for CoNLL-U input.",
        ),
    ] = None,
    workers: Annotated[
        int, typer.Option(min=1, max=MAX_WORKERS, metavar="N", help="Processes to tag with.")
    ] = 1,
    input_format: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"One of text, {', '.join(FORMATS)}.")
    ] = None,
    columns: Columns = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Tag raw text, a sentence or a paragraph to a line, or the words of a corpus.

    \b
    Examples:
      echo "The cat sat on the mat." | spacy-hmm tag
      spacy-hmm tag novel.txt --model czech --format jsonl --workers 4 > novel.jsonl
      spacy-hmm tag words.conllu --model czech > tagged.conllu
    """
    if output_format not in (None, *WRITERS):
        raise ValueError(f"--format {output_format}: choose from {', '.join(WRITERS)}.")
    is_text = input_format == "text"
    source = Corpus(file, None if is_text else input_format, columns, encoding)
    items: Iterable[Item] = read_input(source, force_text=is_text)
    if not (sys.stdout.isatty() or (file == STANDARD_INPUT and sys.stdin.isatty())):
        items = progress(items, "Tagging", "lines")
    make_annotator = partial(Annotator, model, output_format)
    with closing(map_in_order(make_annotator, _batches(items), workers)) as outputs:
        for output in outputs:
            sys.stdout.write(output)
            sys.stdout.flush()


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += 50 + (len(item.text) if isinstance(item, TextLine) else 6 * len(item.words))
        if size >= _BATCH_CHARACTERS or (isinstance(item, TextLine) and item.awaited):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Annotator:
    """Turns a batch of input into the text to print for it."""

    def __init__(self, model: str | None, output_format: str | None) -> None:
        self.nlp = nlp = load_pipeline(model)
        self.output_format = output_format
        self.default_format = "slash" if nlp.pipe_names else "words"
        if isinstance(nlp.tokenizer, Segmenter) and nlp.tokenizer.syllables:
            self.default_format = "conllu"  # neither of those can hold its words
        traits = {name: traits_of(nlp, name) for name in nlp.pipe_names}
        if not any(each.limits_length for each in traits.values()):
            nlp.max_length = MAX_LINE_CHARACTERS
        taggers = [name for name, each in traits.items() if "tag" in each.writes]
        labels = set(nlp.pipe_labels.get(taggers[-1], ())) if taggers else set()
        self.tags_are_upos = bool(labels) and labels <= {"_SP", *UPOS}
        self.lasting_strings = len(nlp.vocab.strings) + _LASTING_STRINGS

    def __call__(self, batch: list[Item]) -> str:
        # The tokenizer caches nothing within a zone, so the first words are met outside one.
        is_warm = len(self.nlp.vocab.strings) > self.lasting_strings
        with self.nlp.memory_zone() if is_warm else nullcontext():
            docs = self.nlp.pipe(map(self._to_doc, batch))
            return "".join(self._write(item, doc) for item, doc in zip(batch, docs, strict=True))

    def _to_doc(self, item: Item) -> Doc:
        if isinstance(item, Sentence):
            return item.to_plain_doc(self.nlp.vocab)
        if len(item.text) > self.nlp.max_length:
            limit = f"{self.nlp.max_length:,}"
            raise error_at(
                item.file, item.line, f"over this pipeline's limit of {limit} characters."
            )
        return self.nlp.make_doc(item.text)

    def _write(self, item: Item, doc: Doc) -> str:
        is_conllu = isinstance(item, Sentence) and item.conllu is not None
        kind = self.output_format or ("conllu" if is_conllu else self.default_format)
        if isinstance(item, TextLine):
            layers = (*_LAYERS, "lemma")
            sentences = list(
                sentences_of(doc, item.file, item.line, layers, split=kind == "conllu")
            )
            if kind == "conllu":
                sentences = [sentence for sentence in sentences if sentence.words]
        elif len(doc) != len(item.words):
            raise item.error(0, "the pipeline merges or splits the given words.")
        else:
            item.layers = read_layers(doc, _LAYERS)
            sentences = [item] if item.words or kind == "conllu" else []
        for sentence in sentences:
            if kind == "conllu" and self.tags_are_upos and "pos" in sentence.layers:
                sentence.layers.pop("tag", None)
        return "".join(map(WRITERS[kind], sentences))
