"""Corpus files to annotated Docs and back."""

from .lines import CorpusError
from .sentence import Sentence
from .source import FORMATS, Source, read_docs

__all__ = ["FORMATS", "CorpusError", "Sentence", "Source", "read_docs"]
