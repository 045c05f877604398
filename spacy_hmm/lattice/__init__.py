"""Scores in; best paths, marginals and n-best lists out. Knows no words and no model.

`Lattice` is the pruned search that tags text, over any model's `Scores`. `dense` holds the exact
first-order kernels that training and plain HMMs use.
"""

from . import dense
from .alternatives import alternatives
from .chain import ChainScores
from .errors import NoPathError
from .spans import span_probabilities
from .sparse import Lattice
from .threads import in_pieces
from .trellis import Scores

__all__ = [
    "ChainScores",
    "Lattice",
    "NoPathError",
    "Scores",
    "alternatives",
    "dense",
    "in_pieces",
    "span_probabilities",
]
