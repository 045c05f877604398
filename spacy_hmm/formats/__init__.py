"""Corpus files to annotated Docs and back.

`__all__` has the names that users may rely on. The others are for the layers above.
"""

# ruff: noqa: F401

from . import contractions, entities
from .annotations import read_annotations
from .corpus import FORMATS, Corpus, CorpusSource, ReadingOptions, read_docs
from .files import STANDARD_INPUT
from .gazetteer import read_gazetteer
from .json_fields import text_field
from .lines import MAX_LINE_CHARACTERS, CorpusError, CorpusWarning, error_at
from .readers import inline
from .sentence import (
    LAYERS,
    SPAN_LAYERS,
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
from .text import TextLine, join_wrapped_lines, read_input
from .writers.conllu_writer import to_conllu, write_conllu
from .writers.jsonl_writer import write_jsonl

__all__ = ["CorpusError", "CorpusWarning", "read_docs", "to_conllu"]
