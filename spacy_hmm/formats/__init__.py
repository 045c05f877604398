"""Corpus files to annotated Docs and back."""

from .lines import CorpusError
from .sentence import Sentence
from .source import FORMATS, Corpus, read_docs

__all__ = ["FORMATS", "Corpus", "CorpusError", "Sentence", "read_docs"]
