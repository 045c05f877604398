"""Files in any format, or annotated Docs, as a stream of sentences or Docs."""

import io
import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, cast

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..core.options import option
from . import chunks
from .annotations import read_each, record_multiwords, sentences_of
from .extensions import register_extensions
from .files import STANDARD_INPUT, files_in, open_binary
from .languages import Tokenizer, default_tokenizer
from .lines import MAX_JSON_CHARACTERS, CorpusError, CorpusWarning, Line, read_lines, take_sample
from .readers import breaks, columns, docbin, inline, jsonl
from .readers.characters import join_characters
from .readers.conllu import ConlluReader
from .readers.detect import detect, refuse_binary
from .readers.exports.merging import finish_records
from .readers.exports.records import HeldRecord
from .readers.labels import LabelReader, parse_names
from .readers.roles import parse_roles
from .readers.textfile import TextFile
from .sentence import Sentence, Tagset, are_upos
from .summary import Summary
from .tagsets import TagCounts, choose_tagset, count_tagged, count_tags

T = TypeVar("T")
Items = Iterable[Sentence | HeldRecord]  # what a reader gives
ReadingOptions = dict[str, Any]  # a value for each of `READING_OPTIONS`
CorpusSource = str | os.PathLike | Doc | Iterable[str | os.PathLike] | Iterable[Doc]

_READERS: dict[str, Callable[[TextFile], Items]] = {
    "conllu": lambda file: ConlluReader(file).read(),
    "columns": columns.read,
    "slash": lambda file: inline.read(file, "/"),
    "underscore": lambda file: inline.read(file, "_"),
    "words": inline.read_words,
    "jsonl": jsonl.read,
}
FORMATS = (*_READERS, "docbin")

_DOCS = "Docs"  # stands for the file of a corpus that was given as Docs
_MAX_NAMES = 3
_JSON_ARRAY = re.compile(rb'(\xef\xbb\xbf)?\s*\[\s*\{\s*"')


def _option(default: Any, metavar: str, description: str) -> Any:
    """A field that users set. Every command, and `spacy_hmm.Corpus.v1`, takes it by its name."""
    return field(default=default, metadata={"metavar": metavar, "help": description})


@dataclass
class Corpus:
    """The sentences of files, which each pass reads afresh, or of annotated Docs.

    A sentence has the layers that its file gave: XPOS as "tag", and UPOS as "pos". `tagset` says
    which of them a tagger should learn, and `Sentence.with_tagset` makes that the tag.

    Attributes:
        source: A file, a folder, "-" for standard input, a Doc, or several paths or Docs.
        paths: The paths in `source`. There are none if it is Docs.
        untagged: Whether the words alone are wanted, as by a segmenter.
        tokenizer: Cuts the text of an export that has no tokens. By default, that of English or
            Chinese if the texts are in one of those, or else spaCy's rules for no language.
        summary: What the latest pass found, and what it left out.
    """

    source: CorpusSource
    input_format: str | None = _option(
        None, "NAME", f"Where the content does not tell: {', '.join(FORMATS)}."
    )
    columns: str | None = _option(
        None, "ROLES", "What each column holds, such as word,tag,_ or word,ent."
    )
    encoding: str = _option("utf-8", "NAME", "Encoding of the input files.")
    column: str | None = _option(
        None, "xpos|upos", "The tags to use. By default XPOS, if half of the words have one."
    )
    untagged: bool = False
    labels: str | Sequence[str] | None = _option(
        None, "NAMES", "The names of numbered labels, from 0, such as O,B-PER,I-PER."
    )
    tokenizer: Tokenizer | None = None
    keep_empty: bool = field(
        default=False,
        metadata={"help": "Keep a long run of texts with no entities, which looks unannotated."},
    )
    paths: list[Path] = field(init=False)
    summary: Summary = field(default_factory=Summary, init=False)

    def __post_init__(self) -> None:
        is_one = isinstance(self.source, str | os.PathLike | Doc)
        given: list[Any] = [self.source] if is_one else list(self.source)  # type: ignore[arg-type]
        self.source = self.source if is_one else given  # a generator can be read only once
        self.paths = [Path(each) for each in given if isinstance(each, str | os.PathLike)]
        self._given_docs = [each for each in given if isinstance(each, Doc)]
        if len(given) not in (len(self.paths), len(self._given_docs)):
            kinds = " and ".join(sorted({type(each).__name__ for each in given}))
            raise TypeError(f"A corpus is either paths or annotated Docs, but this holds {kinds}.")
        if self.input_format not in (None, *FORMATS):
            raise CorpusError(
                f"{option('input_format', self.input_format)}: choose from {', '.join(FORMATS)}."
            )
        if self.columns and self.input_format not in (None, "columns", "jsonl"):
            named = option("input_format", self.input_format)
            raise CorpusError(f"{option('columns')} does not apply to {named}.")
        if self.column not in (None, "xpos", "upos"):
            raise CorpusError(f"{option('column', self.column)}: choose xpos or upos.")

    @property
    def name(self) -> str:
        """What messages call the corpus."""
        names = ["standard input" if path == STANDARD_INPUT else str(path) for path in self.paths]
        if len(names) > _MAX_NAMES:
            return f"{names[0]} and {len(names) - 1:,} more"
        return ", ".join(names) or _DOCS

    def __iter__(self) -> Iterator[Sentence]:
        for sentence in self._start_pass():
            self.summary.add(self._tagged(sentence))
            yield sentence

    def load(self, progress: Callable[[Iterable], Iterable] = iter) -> list[Sentence]:
        """All the sentences, read in one pass and without their CoNLL-U rows, which are large."""
        sentences = []
        for sentence in progress(self._start_pass()):
            sentence.conllu = None
            sentences.append(sentence)
        self._held = sentences
        return list(self)  # which counts them, now that the tagset needs no pass of its own

    def held_out(self, source: CorpusSource) -> "Corpus":
        """A corpus to score on, read with these options.

        If about half of a treebank's words have an XPOS, its parts must not each choose a tagset.
        """
        other = replace(self, source=source, column=None)
        if self.tagset == "xpos" and choose_tagset(other.tag_counts, least_xpos=0.25) == "xpos":
            other.column = "xpos"
        return other

    def docs(self, vocab: Vocab) -> Iterator[Doc]:
        """One annotated Doc per sentence, whose `tag_` is of the corpus's `tagset`.

        The Docs of a DocBin file are not cut into sentences.
        """
        for item in self._start_pass(vocab):
            if isinstance(item, Sentence):
                self.summary.add(sentence := self._tagged(item))
                yield record_multiwords(sentence.to_doc(vocab), sentence)
            else:
                yield item

    def files(self) -> list[Path]:
        """The files that were named, and those in the folders that were."""
        return [file for path in self.paths for file in files_in(path)]

    def _start_pass(self, vocab: Vocab | None = None) -> Iterator[Any]:
        """Start a new summary, and return the items of `_read_files`, of which there are some."""
        if self._held is None:
            self.summary = Summary()
            items = self._read_files(vocab)
        else:
            self.summary.restart_count()
            items = iter(self._held)
        if (first := next(items, None)) is None:
            cause = " ".join(self.summary.notes)
            cause = f". {cause}" if cause else ": it is empty."
            raise CorpusError(f"{self.name} holds no tagged words{cause}")
        return chain([first], items)

    def _tagged(self, sentence: Sentence) -> Sentence:
        is_upos = self._is_upos(sentence.has("pos"), sentence.has("tag"))
        return sentence.with_tagset("upos" if is_upos else "xpos")

    def _tagged_doc(self, doc: Doc) -> Doc:
        has_upos = doc.has_annotation("POS")
        if self._is_upos(has_upos, doc.has_annotation("TAG")):
            tags = (doc.vocab.strings[tag] for tag in set(doc.to_array("TAG").tolist()))
            if has_upos or not are_upos(tags):
                doc.from_array(["TAG"], doc.to_array("POS"))
        return doc

    def _is_upos(self, has_upos: bool, has_xpos: bool) -> bool:
        """Whether a sentence is to take its UPOS for a tag. The summary then says so.

        `tagset` takes a pass over the corpus, so it is not asked of a lone file that has no UPOS.
        """
        matters = has_upos or (has_xpos and (self.column or self._has_many_files or self._held))
        if not matters or self.tagset == "xpos":
            return False
        if not (self.summary.tags_are_upos or self.column):
            n_words, n_xpos, n_upos = count_tagged(self.tag_counts)
            if n_xpos and n_upos:
                self.summary.remarks.append(
                    f"The tag is UPOS, since only {n_xpos:,} of {n_words:,} words in {self.name} "
                    f"have an XPOS. To use those, give {option('column', 'xpos')}."
                )
        self.summary.tags_are_upos = True
        return True

    @cached_property
    def tagset(self) -> Tagset:
        """The kind of tag to learn from this corpus: `column`, or else by `choose_tagset`."""
        return cast(Tagset, self.column) or choose_tagset(self.tag_counts)

    @cached_property
    def tag_counts(self) -> TagCounts:
        """How many words have each pair of an XPOS and a UPOS."""
        if self._held is not None:
            return count_tags(self._held)
        other = replace(self)  # so that this pass is not in the summary
        return sum(map(other._count_file, other.files()), Counter())

    def _count_file(self, path: Path) -> TagCounts:
        with open_binary(path) as (name, file):
            if self.is_docbin(name, file):
                return docbin.count_tags(file, name)
            kind, text = self._recognise(name, self._lines(name, file), self.input_format)
            if kind == "conllu":
                return ConlluReader(text).count_tags()
            return count_tags(self.finish(_READERS[kind](text) if kind else ()))

    @cached_property
    def _has_many_files(self) -> bool:
        return len(self.files()) > 1

    @cached_property
    def _held(self) -> list[Sentence] | None:
        """The sentences, if they were loaded, were given as Docs, or come through a pipe."""
        if not self.paths:
            self.summary.formats.add(_DOCS)
            return list(self._sentences_in(self._given_docs, _DOCS))
        if any(path == STANDARD_INPUT or not path.is_file() for path in self.files()):
            return list(self._read_files())
        return None

    def _read_files(self, vocab: Vocab | None = None) -> Iterator[Any]:
        """The sentences of every file. With a `vocab`, a DocBin gives and counts its Docs."""
        items = (item for path in self.files() for item in self._read_path(path, vocab))
        return (item for item in self.finish(items) if isinstance(item, Doc) or item.words)

    def _read_path(self, path: Path, vocab: Vocab | None) -> Iterator[Sentence | HeldRecord | Doc]:
        with open_binary(path) as (name, file):
            if vocab is None or not self.is_docbin(name, file):
                yield from self.read_file(name, file)
                return
            self.summary.formats.add("docbin")
            docs = map(self._tagged_doc, filter(len, docbin.read_docs(file, name, vocab)))
            for doc, whole in read_each(docs, name):
                whole.is_single = doc.has_annotation("SENT_START")
                self.summary.add(whole)
                yield doc

    def finish(self, items: Iterable[T | HeldRecord]) -> Iterator[T | Sentence]:
        """What `read_file` or `read_text` gave, with the records of exports made into sentences."""
        for item in finish_records(items, self.tokenizer, self.keep_empty):
            yield join_characters(item) if self.untagged and isinstance(item, Sentence) else item

    def is_docbin(self, name: str, file: io.BufferedReader) -> bool:
        if self.input_format:
            return self.input_format == "docbin"
        return name.endswith(".spacy") or file.peek(2).startswith(docbin.SIGNATURE)

    def read_file(self, name: str, file: io.BufferedReader) -> Items:
        """Read one open file."""
        if self.is_docbin(name, file):
            self.summary.formats.add("docbin")
            return self._sentences_in(docbin.read_docs(file, name, Vocab()), name)
        return self.read_text(name, self._lines(name, file), self.input_format)

    def read_text(self, name: str, lines: Iterator[Line], kind: str | None) -> Items:
        """Read lines whose format is `kind`, or else is recognised."""
        kind, file = self._recognise(name, lines, kind)
        if not kind:
            return ()
        self.summary.formats.add(kind)
        return _READERS[kind](file)

    def _sentences_in(self, docs: Iterable[Doc], name: str) -> Iterator[Sentence]:
        for number, (doc, whole) in enumerate(read_each(docs, name), 1):
            for _ in chain.from_iterable(v for key, v in doc.spans.items() if key != chunks.KEY):
                self.summary.note("Spans in doc.spans, which are not read", f"{name}, Doc {number}")
            if doc.cats:
                self.summary.note("Docs whose doc.cats are not read", f"{name}, Doc {number}")
            yield from sentences_of(doc, whole)

    def _lines(self, name: str, file: io.BufferedReader) -> Iterator[Line]:
        start = file.peek(100)
        refuse_binary(name, start)
        limit = MAX_JSON_CHARACTERS if _JSON_ARRAY.match(start) else None
        return read_lines(file, name, self.encoding, limit)

    def _recognise(
        self, name: str, lines: Iterator[Line], kind: str | None
    ) -> tuple[str | None, TextFile]:
        """The format, or None for an empty file, and the file for that format's reader."""
        roles = parse_roles(self.columns) if self.columns else []
        sample, lines = take_sample(lines)
        if breaks.has_markup(sample):
            sample, lines = take_sample(breaks.without_markup(lines))
        labels = LabelReader(parse_names(self.labels))
        file = TextFile(name, lines, sample, roles, labels, self.summary)
        if not any(line.strip() for line in sample):
            return None, file
        return kind or detect(name, sample, self.untagged, bool(roles)), file


READING_OPTIONS = [declared for declared in fields(Corpus) if declared.metadata]


def read_docs(path: CorpusSource, vocab: Vocab, **options: Any) -> Iterator[Doc]:
    """Stream the annotated Docs of a file or a folder, in any format.

    Whatever was left out or adjusted is counted in a `CorpusWarning`, after the last Doc.

    Args:
        path: A file, a folder, "-" for standard input, or several of those.
        vocab: The vocabulary of the Docs.
        **options: `input_format`, `columns`, `encoding`, `column`, `labels` and `keep_empty`, as
            the commands take them. `untagged=True` asks for the words alone, as a segmenter does.
            `tokenizer` cuts the text of an export that has no tokens: pass `nlp.tokenizer`. By
            default it is that of the language of `vocab`, or else of the texts.

    Returns:
        A Doc for each sentence or record. The Docs of a DocBin stay as they were stored.

    Raises:
        CorpusError: A file cannot be read. The message names it, the line and the cause.
    """
    register_extensions()
    if vocab.lang and not options.get("tokenizer"):
        options["tokenizer"] = default_tokenizer(vocab.lang)
    return _with_warnings(Corpus(path, **options), vocab)


def _with_warnings(corpus: Corpus, vocab: Vocab) -> Iterator[Doc]:
    yield from corpus.docs(vocab)
    for note in corpus.summary.notes:
        warnings.warn(note, CorpusWarning, stacklevel=2)
