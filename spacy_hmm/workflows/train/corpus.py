"""`spacy_hmm.Corpus.v1`: training examples from a file or folder in any supported format."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import get_words_and_spaces, minibatch, registry

from ...docio.examples import gold_example
from ...formats import ReadingOptions, read_docs, with_options
from ...formats.languages import Tokenizer, default_tokenizer
from ..written_text import join_words
from .tokenizer_choice import spacy_code


@registry.readers("spacy_hmm.Corpus.v1")
@with_options
def make_corpus(
    path: str | Path | None,
    gold_preproc: bool = True,
    sentences_per_doc: int = 1,
    limit: int = 0,
    augmenter: Callable | None = None,
    *,
    reading: ReadingOptions,
) -> Callable[[Language], Iterable[Example]]:
    """Make the reader `spacy_hmm.Corpus.v1`. It also takes each option of `read_docs`.

    Args:
        path: A corpus file or folder.
        gold_preproc: Whether components predict on the gold words, or else on the tokenizer's.
        sentences_per_doc: How many sentences to join into each Doc.
        limit: The most Docs to read, or 0 for all.
        augmenter: As in `spacy.Corpus.v1`.

    Returns:
        A function that streams the Examples for a pipeline, whose tokenizer cuts any text that
        has no tokens.

    Raises:
        ValueError: There is no path, or a number is out of range.
    """
    if path is None:
        raise ValueError("The corpus has no path. Give --paths.train FILE and --paths.dev FILE.")
    if sentences_per_doc < 1 or limit < 0:
        raise ValueError("sentences_per_doc must be at least 1, and limit at least 0.")

    def read(nlp: Language) -> Iterator[Example]:
        # A pipeline with no components can only be training its tokenizer.
        untagged = not nlp.component_names
        docs = read_docs(path, nlp.vocab, untagged=untagged, tokenizer=nlp.tokenizer, **reading)
        references = join_docs(docs, sentences_per_doc)
        for reference in islice(references, limit or None):
            if gold_preproc or (reference.has_unknown_spaces and not untagged):
                example = gold_example(reference)
            elif reference.has_unknown_spaces:  # spaces between the words would give them away
                example = _with_likely_text(nlp, reference)
            else:
                example = Example(nlp.make_doc(reference.text), reference)
            yield from augmenter(nlp, example) if augmenter else [example]

    return read


def tokenizer_for(lang: str | None) -> Tokenizer | None:
    """The tokenizer that a new pipeline of this language starts with. None lets `Corpus` choose."""
    return default_tokenizer(spacy_code(lang)) if lang else None


def _with_likely_text(nlp: Language, reference: Doc) -> Example:
    """Of the words alone. spaCy scores no tokenizer against a Doc whose spaces are unknown."""
    words = [token.text for token in reference if not token.is_space]
    text = join_words(words)
    return Example(nlp.make_doc(text), Doc(nlp.vocab, *get_words_and_spaces(words, text)))


def join_docs(docs: Iterator[Doc], size: int) -> Iterator[Doc]:
    """Docs made of `size` Docs each, from which a parser can learn where sentences end."""
    if size == 1:
        yield from docs
        return
    for group in minibatch(docs, size):
        joined = Doc.from_docs(group)
        joined.has_unknown_spaces = any(doc.has_unknown_spaces for doc in group)
        yield joined
