"""Corpus files to annotated Docs and back."""

from . import conllu, entities, inline, jsonl
from .corpus import FORMATS, Corpus, ReadingOptions, read_docs
from .dictionary import read_dictionary
from .files import STANDARD_INPUT
from .lines import MAX_LINE_CHARACTERS, CorpusError, CorpusWarning, error_at
from .sentence import LAYERS, WORD_LAYERS, Sentence, read_layers, sentences_of, sort_features
from .signature import with_options
from .text import TextLine, read_input

__all__ = [
    "FORMATS",
    "LAYERS",
    "MAX_LINE_CHARACTERS",
    "STANDARD_INPUT",
    "WORD_LAYERS",
    "Corpus",
    "CorpusError",
    "CorpusWarning",
    "ReadingOptions",
    "Sentence",
    "TextLine",
    "conllu",
    "entities",
    "error_at",
    "inline",
    "jsonl",
    "read_dictionary",
    "read_docs",
    "read_input",
    "read_layers",
    "sentences_of",
    "sort_features",
    "with_options",
]
