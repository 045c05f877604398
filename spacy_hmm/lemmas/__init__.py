"""Lemmas from words and their tags: a table for known words, and learnt edits for the rest."""

from .model import LemmaModel
from .training import estimate

__all__ = ["LemmaModel", "estimate"]
