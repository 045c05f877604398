"""Hidden Markov models: counts in, lattice scores out.

`WordHMM` joins three parts, each of which imports only those before it: `estimate` turns counts
into tables, `guess` judges a word by its spelling, and `search` gives the lattice its scores.
`discrete` stands apart: it is the textbook HMM over any symbols.
"""

from .estimate.counts import EDGE, Counts, renumber, with_neighbours
from .estimate.settings import HMMSettings
from .estimate.smoothing import Rows, smoothers
from .estimate.unseen import provided_for
from .model import WordHMM
from .search.word_scores import WordScores

__all__ = [
    "EDGE",
    "Counts",
    "HMMSettings",
    "Rows",
    "WordHMM",
    "WordScores",
    "provided_for",
    "renumber",
    "smoothers",
    "with_neighbours",
]
