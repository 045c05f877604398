"""Lemmas from words and their tags: a table for known words, and learnt edits for the rest."""

from .marks import Marks
from .model import LemmaModel
from .training import estimate, train

__all__ = ["LemmaModel", "Marks", "estimate", "train"]
