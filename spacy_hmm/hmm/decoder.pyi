from collections.abc import Callable

import numpy as np

from ..lattice.trellis import Scores
from .settings import Settings
from .softmax import Softmax
from .tables import Tables
from .vocabulary import Vocabulary

class Decoder:
    n_states: int
    order: int
    unknown_forms: float
    def __init__(
        self,
        vocabulary: Vocabulary,
        tables: Tables,
        guesser: Softmax,
        settings: Settings,
        keys: np.ndarray,
    ) -> None: ...

class WordScores(Scores):
    def __init__(
        self,
        decoder: Decoder,
        keys: np.ndarray,
        boundaries: np.ndarray,
        spell: Callable[[int], str],
        order: int = 0,
    ) -> None: ...
