"""Scores in; best paths, marginals and n-best lists out. Knows no words."""

from .alternatives import alternatives
from .chain import ChainScores
from .spans import span_probabilities
from .sparse import Lattice
from .trellis import NoPathError, Scores

__all__ = ["ChainScores", "Lattice", "NoPathError", "Scores", "alternatives", "span_probabilities"]
