"""Annotate files as a stream: read them in batches, run a pipeline, and write what it predicts."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, takewhile
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ...core.options import option
from ...core.printable import printable
from ...formats import (
    MAX_LINE_CHARACTERS,
    STANDARD_INPUT,
    Corpus,
    Sentence,
    TextLine,
    error_at,
    inline,
    join_wrapped_lines,
    read_annotations,
    read_input,
    text_field,
    write_conllu,
    write_jsonl,
)
from ...pipeline.tokenizers.segmenter import Segmenter
from ...pipeline.traits import layers_set_by, tagset_of, traits_of
from ..workers import VocabLimit
from ..written_text import in_corpus_words
from .scripts import ScriptCheck

OUTPUT_FORMATS = ("slash", "conllu", "jsonl", "words")

_BATCH_CHARACTERS = 50_000


class Item(NamedTuple):
    """A paragraph of raw text or a sentence of given words, with what its output needs.

    Attributes:
        id: The number of its file, and its own number in the file.
        newdoc: The name of its file, if it is the first there to have words.
        record: The line of JSON that the text is a field of.
    """

    content: TextLine | Sentence
    id: str
    newdoc: str | None = None
    record: str | None = None


class Batch(NamedTuple):
    """Items that are all raw or all given, and their format, unless the pipeline is to choose."""

    items: list[Item]
    output_format: str | None


class Output(NamedTuple):
    """The text to print for a batch, and a warning for each foreign script in it."""

    text: str
    warnings: dict[str, str]


def read_items(
    sources: Sequence[Corpus],
    *,
    force_text: bool = False,
    paragraphs: bool = False,
    text_key: str | None = None,
) -> Iterator[Item]:
    """Stream what is to be tagged from files. With `force_text`, even CoNLL-U is raw text."""
    names = _document_names([source.paths[0] for source in sources])
    for file_number, (source, name) in enumerate(zip(sources, names, strict=True), 1):
        contents = read_input(source, force_text=force_text or bool(text_key))
        number = 0
        for content in join_wrapped_lines(contents) if paragraphs else contents:
            record = None
            if text_key and isinstance(content, TextLine):
                if not content.text.strip():
                    continue
                record, content = content.text, content._replace(text=text_field(content, text_key))
            has_words = bool(
                content.text.strip() if isinstance(content, TextLine) else content.words
            )
            if has_words:
                number += 1
            newdoc = name if has_words and number == 1 else None
            yield Item(content, f"{file_number}-{number}", newdoc, record)


def _document_names(files: Sequence[Path]) -> list[str]:
    """Each file's name, with as much of its path as tells it from the others."""
    paths = {
        file: Path(os.path.normpath(file.absolute())) for file in files if file != STANDARD_INPUT
    }
    levels = zip(*(path.parent.parts for path in paths.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [printable("/".join(paths[f].parts[shared:])) if f in paths else "" for f in files]


def in_batches(items: Iterable[Item], output_format: str | None = None) -> Iterator[Batch]:
    """Group items. Without an `output_format`, CoNLL-U or JSON at the start sets it for all."""
    items = iter(items)
    if (first := next(items, None)) is None:
        return
    if isinstance(first.content, Sentence) and first.content.conllu is not None:
        output_format = output_format or "conllu"
    elif first.record:
        output_format = output_format or "jsonl"
    for _, alike in groupby(chain([first], items), lambda item: type(item.content)):
        batch: list[Item] = []
        size = 0
        for item in alike:
            content = item.content
            batch.append(item)
            size += 50 + len(item.record or "")
            size += len(content.text) if isinstance(content, TextLine) else 6 * len(content.words)
            if size >= _BATCH_CHARACTERS or (isinstance(content, TextLine) and content.awaited):
                yield Batch(batch, output_format)
                batch, size = [], 0
        if batch:
            yield Batch(batch, output_format)


class Annotator:
    """Turns a batch of input into the text to print for it, with any spaCy pipeline.

    The pipeline's `max_length` is raised, unless one of its components needs that limit.
    """

    def __init__(self, nlp: Language) -> None:
        self.nlp = nlp
        traits = {name: traits_of(nlp, name) for name in nlp.pipe_names}
        self._layers = {layer for name in traits for layer in layers_set_by(nlp, name)}
        if not any(each.limits_length for each in traits.values()):
            nlp.max_length = MAX_LINE_CHARACTERS
        self._tags_are_upos = tagset_of(nlp) == "upos"
        self._default_format = "slash" if traits else "words"
        if isinstance(nlp.tokenizer, Segmenter) and nlp.tokenizer.syllables:
            self._default_format = "conllu"  # neither of those can hold its words
        self._scripts = ScriptCheck(nlp)
        self._vocab_limit = VocabLimit(nlp)

    def __call__(self, batch: Batch) -> Output:
        """Raises a `CorpusError` for a text that is too long, or that the format cannot hold."""
        with self._vocab_limit.zone():
            return self.write(batch, self.annotate(batch))

    def annotate(self, batch: Batch) -> list[Doc]:
        """Run the pipeline, which sees nothing of a given sentence but its words."""
        return list(self.nlp.pipe(self._to_doc(item.content) for item in batch.items))

    def write(self, batch: Batch, docs: list[Doc]) -> Output:
        """The output for the Docs that `annotate` made of a batch."""
        output_format = batch.output_format or self._default_format
        contents = [item.content for item in batch.items]
        places = [(c.file, c.line if isinstance(c, TextLine) else 0) for c in contents]
        # `Doc.from_json` needs a token for each stretch of whitespace beyond one space.
        keep_whitespace = output_format == "jsonl" or isinstance(contents[0], Sentence)
        found = read_annotations(docs, places, self._layers, keep_whitespace=keep_whitespace)
        if output_format == "conllu" and isinstance(contents[0], TextLine):
            found = in_corpus_words(self.nlp, found)
        sentences = [
            predicted if isinstance(given, TextLine) else _with_predictions(given, predicted)
            for given, predicted in zip(contents, found, strict=True)
        ]
        texts = [
            self._write(item, sentence, output_format)
            for item, sentence in zip(batch.items, sentences, strict=True)
        ]
        return Output("".join(texts), self._script_warnings(sentences))

    def _to_doc(self, content: TextLine | Sentence) -> Doc:
        if isinstance(content, Sentence):
            return content.to_plain_doc(self.nlp.vocab)
        if len(content.text) > self.nlp.max_length:
            cause = f"over this pipeline's limit of {self.nlp.max_length:,} characters."
            raise error_at(content.file, content.line, cause)
        return self.nlp.make_doc(content.text)

    def _write(self, item: Item, sentence: Sentence, output_format: str) -> str:
        if output_format == "conllu":
            return write_conllu(sentence, item.id, item.newdoc, self._tags_are_upos)
        if isinstance(item.content, Sentence) and not sentence.words:  # trailing comments
            return ""
        if output_format == "jsonl":
            if isinstance(item.content, Sentence):
                sentence.text = None  # respelt with single spaces, as it has no whitespace tokens
            return write_jsonl(sentence, item.record)
        return inline.write(sentence) if output_format == "slash" else inline.write_words(sentence)

    def _script_warnings(self, sentences: list[Sentence]) -> dict[str, str]:
        warnings: dict[str, str] = {}
        for file, group in groupby((s for s in sentences if s.words), lambda s: s.file):
            own = list(group)
            words = [word for sentence in own[:: len(own) // 20 + 1] for word in sentence.words]
            if (script := self._scripts.foreign_script(words)) and script not in warnings:
                warnings[script] = (
                    f"{file}, {own[0].unit} {own[0].lines[0]}: this text is in {script} script, "
                    f"but the pipeline is for {' and '.join(sorted(self._scripts.scripts))}. "
                    f"Choose one for its language with {option('lang')} or {option('model')}."
                )
        return warnings


def _with_predictions(given: Sentence, predicted: Sentence) -> Sentence:
    """The given sentence, with the predicted annotations in place of its own."""
    if len(predicted.words) != len(given.words):
        raise given.error(0, "the pipeline merges or splits the given words.")
    given.layers, given.heads = predicted.layers, predicted.heads
    given.sentence_starts = predicted.sentence_starts
    return given
