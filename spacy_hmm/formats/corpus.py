"""A file or a folder of files, in any format, as a stream of sentences or Docs."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TypedDict, TypeVar, cast

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..core.options import option
from . import conllu, docbin, inline, jsonl
from .columns import ColumnReader
from .detect import detect
from .lines import CorpusError, Line, read_lines
from .sentence import Sentence

T = TypeVar("T")

FORMATS = ("conllu", "columns", "slash", "underscore", "words", "jsonl", "docbin")
STANDARD_INPUT = Path("-")

_SAMPLE_CHARACTERS = 50_000
_NOTES = ("README", "LICENSE", "LICENCE", "CONTRIBUTING", "CHANGELOG")


class ReadingOptions(TypedDict, total=False):
    """The options of `Corpus` that a user chooses, as commands and readers pass them on."""

    input_format: str | None
    columns: str | None
    encoding: str
    column: str | None


@dataclass
class Corpus:
    """Iterating gives the sentences, whose tag is XPOS, or UPOS if the corpus has no XPOS at all.

    `column` ("xpos" or "upos") overrides that choice. `untagged` admits lines of bare words.
    """

    path: Path
    input_format: str | None = None
    columns: str | None = None
    encoding: str = "utf-8"
    column: str | None = None
    untagged: bool = False
    formats_read: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        if self.input_format not in (None, *FORMATS):
            raise CorpusError(
                f"{option('input_format', self.input_format)}: choose from {', '.join(FORMATS)}."
            )
        if self.columns and self.input_format not in (None, "columns"):
            named = option("input_format", self.input_format)
            raise CorpusError(f"{option('columns')} does not apply to {named}.")
        if self.column not in (None, "xpos", "upos"):
            raise CorpusError(f"{option('column', self.column)}: choose xpos or upos.")

    def files(self) -> list[Path]:
        """A folder stands for the files under it, apart from hidden ones, READMEs and licences."""
        if self.path == STANDARD_INPUT or not self.path.is_dir():
            return [self.path]
        return sorted(
            file
            for file in self.path.rglob("*")
            if file.is_file()
            and not any(part.startswith(".") for part in file.relative_to(self.path).parts)
            and not file.name.upper().startswith(_NOTES)
        )

    def __iter__(self) -> Iterator[Sentence]:
        yield from self._not_empty(map(self._with_tags, self._sentences()))

    def docs(self, vocab: Vocab) -> Iterator[Doc]:
        """One annotated Doc per sentence. The Docs of a DocBin file stay as they were stored."""
        if self._piped is not None:
            yield from (sentence.to_doc(vocab) for sentence in self)
        else:
            docs = (doc for path in self.files() for doc in self._docs_in(path, vocab))
            yield from self._not_empty(filter(len, docs))

    def _docs_in(self, path: Path, vocab: Vocab) -> Iterator[Doc]:
        with open_binary(path) as (name, file):
            if not self.is_docbin(name, file):
                yield from (self._with_tags(s).to_doc(vocab) for s in self.read_file(name, file))
                return
            self.formats_read.add("docbin")
            for doc in docbin.read_docs(file, name, vocab):
                if self._takes_upos(doc.has_annotation("TAG"), doc.has_annotation("POS")):
                    doc.from_array(["TAG"], doc.to_array("POS"))
                yield doc

    def _with_tags(self, sentence: Sentence) -> Sentence:
        if self._takes_upos(sentence.has("tag"), sentence.has("pos")):
            sentence.layers["tag"] = sentence.layer("pos")
        return sentence

    def _takes_upos(self, has_xpos: bool, has_upos: bool) -> bool:
        """Asks `upos_is_tag` only where it must, since that may read the whole corpus."""
        return self.column == "upos" or (has_upos and not has_xpos and self.upos_is_tag)

    def _not_empty(self, items: Iterator[T]) -> Iterator[T]:
        first = next(items, None)
        if first is None:
            raise CorpusError(f"{self.path} holds no tagged words: it is empty.")
        return chain([first], items)

    @cached_property
    def upos_is_tag(self) -> bool:
        if self.column:
            return self.column == "upos"
        has_upos = False
        for sentence in self._sentences():
            if sentence.has("tag"):
                return False
            has_upos = has_upos or sentence.has("pos")
        return has_upos

    @cached_property
    def _piped(self) -> list[Sentence] | None:
        """All that came through a pipe, since it cannot be read twice."""
        is_pipe = self.path == STANDARD_INPUT or not (self.path.is_file() or self.path.is_dir())
        return list(self._read_files()) if is_pipe else None

    def _sentences(self) -> Iterator[Sentence]:
        return self._read_files() if self._piped is None else iter(self._piped)

    def _read_files(self) -> Iterator[Sentence]:
        for path in self.files():
            with open_binary(path) as (name, file):
                yield from (sentence for sentence in self.read_file(name, file) if sentence.words)

    def is_docbin(self, name: str, file: io.BufferedReader) -> bool:
        if self.input_format:
            return self.input_format == "docbin"
        return name.endswith(".spacy") or file.peek(2).startswith(docbin.SIGNATURE)

    def read_file(self, name: str, file: io.BufferedReader) -> Iterator[Sentence]:
        if self.is_docbin(name, file):
            self.formats_read.add("docbin")
            return docbin.read(file, name)
        kind = "columns" if self.columns else self.input_format
        return self.read_text(name, read_lines(file, name, self.encoding), kind)

    def read_text(self, name: str, lines: Iterator[Line], kind: str | None) -> Iterator[Sentence]:
        head = _head(lines)
        sample = [line[:_SAMPLE_CHARACTERS] for _, line in head]
        if not any(line.strip() for line in sample):
            return iter(())
        lines = chain(head, lines)
        kind = kind or detect(name, sample, self.untagged)
        self.formats_read.add(kind)
        if kind == "conllu":
            return conllu.read(lines, name, sample)
        if kind == "columns":
            return ColumnReader(name, sample, self.columns).read(lines)
        if kind == "jsonl":
            return jsonl.read(lines, name)
        if kind == "words":
            return inline.read_words(lines, name)
        return inline.read(lines, name, sample, inline.SEPARATORS[kind])


def _head(lines: Iterator[Line]) -> list[Line]:
    """Enough lines to tell the format by. Comments tell nothing."""
    head = []
    size = 0
    for number, line in lines:
        head.append((number, line))
        size += 1 if line.startswith("# ") else 1 + len(line)
        if size > _SAMPLE_CHARACTERS:
            break
    return head


@contextmanager
def open_binary(path: Path) -> Iterator[tuple[str, io.BufferedReader]]:
    """A file, or standard input for "-", with the name that messages call it by."""
    if path == STANDARD_INPUT:
        yield "standard input", cast(io.BufferedReader, sys.stdin.buffer)
        return
    try:
        file = path.open("rb")
    except OSError as error:
        raise CorpusError(f"{path}: {error.strerror}.") from None
    with file:
        yield str(path), file


def read_docs(
    path: str | Path,
    vocab: Vocab,
    *,
    input_format: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    column: str | None = None,
    untagged: bool = False,
) -> Iterator[Doc]:
    """Stream the annotated Docs of a file or folder. `Corpus` describes the options."""
    return Corpus(Path(path), input_format, columns, encoding, column, untagged).docs(vocab)
