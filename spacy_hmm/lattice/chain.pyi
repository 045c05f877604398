import numpy as np

from .trellis import Scores

class ChainScores(Scores):
    def __init__(self, emissions: np.ndarray, transitions: np.ndarray) -> None: ...

class SparseChainScores(Scores):
    def __init__(
        self, starts: np.ndarray, labels: np.ndarray, scores: np.ndarray, transitions: np.ndarray
    ) -> None: ...
