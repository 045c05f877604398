"""Making a chunker's chunks reach `doc.noun_chunks` and `merge_noun_chunks`, which want a parse."""

from collections.abc import Callable, Iterator
from typing import Any

from spacy.errors import Errors
from spacy.language import Language
from spacy.pipeline import functions
from spacy.tokens import Doc, Span
from spacy.util import registry
from spacy.vocab import Vocab

from ...docio.roots import add_root_hook
from ...formats.chunks import KEY, LABEL, OFFSETS, stored_chunks

_MERGE = "merge_noun_chunks"


class NounChunks:
    """A Vocab's `get_noun_chunks`, from which each Doc takes its `noun_chunks_iterator`.

    A Doc that no chunker has seen is left to the function that the Vocab had before, so another
    pipeline can share the Vocab.

    Args:
        from_parse: That function, or None if the language has none.
        chunker: Finds the chunks again for a Doc that has lost them, as in `Doc.from_docs`.
        is_chunked: Whether it is the iterator of a chunked Doc. `span.as_doc` passes that on to its
            Doc, and nothing else by which to know that this should have chunks.
    """

    def __init__(
        self, from_parse: Callable | None, chunker: Callable | None, is_chunked: bool = False
    ) -> None:
        self.from_parse, self._chunker, self._is_chunked = from_parse, chunker, is_chunked

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        # A Doc is pickled with its Vocab, which must not drag a model along.
        return NounChunks, (self.from_parse, None, self._is_chunked)

    def covers(self, doc: Doc) -> bool:
        """Whether a chunker has seen the Doc, or the one that it was made from."""
        if self._is_chunked or (group := doc.spans.get(KEY)) is None:
            return self._is_chunked
        # A parsed Doc may have a group of this name that is its program's own.
        return OFFSETS in group.attrs or not doc.has_annotation("DEP")

    def __call__(self, doclike: Doc | Span) -> Iterator[tuple[int, int, int]]:
        doc, within = doclike.doc, doclike[:]
        chunks = stored_chunks(doc) if (is_covered := self.covers(doc)) else None
        if chunks is None and self._chunker and is_covered:
            chunks = stored_chunks(self._chunker(doc))
        if chunks is None:
            if self.from_parse is None:
                raise NotImplementedError(Errors.E894.format(lang=doc.lang_))
            return self.from_parse(doclike)
        add_root_hook([doc])  # which a Doc loses when it is saved
        label = doc.vocab.strings.add(LABEL)
        return ((a, b, label) for a, b in chunks if within.start <= a and b <= within.end)


def attach(vocab: Vocab, chunker: Callable) -> NounChunks:
    """Let the Vocab's Docs give stored chunks. Return the iterator for those that it chunks."""
    earlier = vocab.get_noun_chunks
    from_parse = earlier.from_parse if isinstance(earlier, NounChunks) else earlier
    vocab.get_noun_chunks = NounChunks(from_parse, chunker)  # type: ignore[assignment]
    return NounChunks(from_parse, chunker, is_chunked=True)


def merge_noun_chunks(doc: Doc) -> Doc:
    """As spaCy's component, which would do nothing to a Doc with chunks but no parse."""
    iterator = doc.noun_chunks_iterator  # type: ignore[attr-defined]
    if not (isinstance(iterator, NounChunks) and iterator.covers(doc)):
        return functions.merge_noun_chunks(doc)
    with doc.retokenize() as retokenizer:
        for chunk in doc.noun_chunks:
            retokenizer.merge(chunk, attrs={"tag": chunk.root.tag, "dep": chunk.root.dep})
    return doc


def register_merging(language: type[Language]) -> None:
    """Make ours the language's `merge_noun_chunks`, unless it has one of its own."""
    if language.get_factory_name(_MERGE) not in registry.factories:
        requires = ["doc.noun_chunks"]
        language.component(_MERGE, requires=requires, retokenizes=True, func=merge_noun_chunks)
