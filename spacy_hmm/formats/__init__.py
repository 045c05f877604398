"""Corpus files to annotated Docs and back."""

from . import contractions, entities
from .corpus import FORMATS, Corpus, ReadingOptions, read_docs
from .dictionary import read_dictionary
from .files import STANDARD_INPUT
from .gazetteer import read_gazetteer
from .lines import MAX_LINE_CHARACTERS, CorpusError, CorpusWarning, error_at
from .paragraphs import join_wrapped_lines, text_field
from .readers import conllu, inline, jsonl
from .sentence import (
    LAYERS,
    WORD_LAYERS,
    Multiword,
    Sentence,
    Word,
    are_upos,
    read_layers,
    sentences_of,
    sort_features,
)
from .signature import with_options
from .text import TextLine, read_input
from .writers.annotations import read_annotations
from .writers.conllu_writer import write_conllu
from .writers.jsonl_writer import write_jsonl

__all__ = [
    "FORMATS",
    "LAYERS",
    "MAX_LINE_CHARACTERS",
    "STANDARD_INPUT",
    "WORD_LAYERS",
    "Corpus",
    "CorpusError",
    "CorpusWarning",
    "Multiword",
    "ReadingOptions",
    "Sentence",
    "TextLine",
    "Word",
    "are_upos",
    "conllu",
    "contractions",
    "entities",
    "error_at",
    "inline",
    "join_wrapped_lines",
    "jsonl",
    "read_annotations",
    "read_dictionary",
    "read_docs",
    "read_gazetteer",
    "read_input",
    "read_layers",
    "sentences_of",
    "sort_features",
    "text_field",
    "with_options",
    "write_conllu",
    "write_jsonl",
]
