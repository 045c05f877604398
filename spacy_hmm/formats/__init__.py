"""Corpus files to annotated Docs and back."""

from . import contractions, entities
from .annotations import read_annotations
from .corpus import FORMATS, Corpus, CorpusSource, ReadingOptions, read_docs
from .dictionary import read_dictionary
from .files import STANDARD_INPUT
from .gazetteer import read_gazetteer
from .json_fields import text_field
from .lines import MAX_LINE_CHARACTERS, CorpusError, CorpusWarning, error_at
from .paragraphs import join_wrapped_lines
from .readers import conllu, inline, jsonl
from .sentence import (
    LAYERS,
    WORD_LAYERS,
    Multiword,
    Sentence,
    Tagset,
    Word,
    are_upos,
    read_layers,
    sort_features,
)
from .signature import with_options
from .text import TextLine, read_input
from .writers.conllu_writer import to_conllu, write_conllu
from .writers.jsonl_writer import write_jsonl

__all__ = [
    "FORMATS",
    "LAYERS",
    "MAX_LINE_CHARACTERS",
    "STANDARD_INPUT",
    "WORD_LAYERS",
    "Corpus",
    "CorpusError",
    "CorpusSource",
    "CorpusWarning",
    "Multiword",
    "ReadingOptions",
    "Sentence",
    "Tagset",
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
    "sort_features",
    "text_field",
    "to_conllu",
    "with_options",
    "write_conllu",
    "write_jsonl",
]
