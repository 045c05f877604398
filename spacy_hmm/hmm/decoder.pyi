from collections.abc import Callable

import numpy as np

from ..lattice.trellis import Scores
from .candidates import Shortlists
from .tables import Tables

class Decoder:
    shortlists: Shortlists
    def __init__(self, tables: Tables, shortlists: Shortlists) -> None: ...

class WordScores(Scores):
    def __init__(
        self,
        decoder: Decoder,
        keys: np.ndarray,
        boundaries: np.ndarray,
        spell: Callable[[int], str],
        order: int,
        literal: bool,
    ) -> None: ...
    def transition(self, i: int, a: int, b: int, c: int) -> float: ...
    def emission(self, i: int, b: int, c: int, ruled: bool) -> float: ...
