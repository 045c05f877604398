"""Hidden Markov models: counts in, lattice scores out."""

from .counts import EDGE, Counts, with_neighbours
from .model import WordHMM
from .settings import HMMSettings
from .smoothing import smoothers
from .words import WordScores

__all__ = ["EDGE", "Counts", "HMMSettings", "WordHMM", "WordScores", "smoothers", "with_neighbours"]
