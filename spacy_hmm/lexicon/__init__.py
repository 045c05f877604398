"""A list of word forms with their analyses, compiled so that it is small and opens at once."""

from .compiled import Lexicon
from .records import Analysis, Source

__all__ = ["Analysis", "Lexicon", "Source"]
