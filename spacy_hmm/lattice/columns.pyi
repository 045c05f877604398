import numpy as np

from .trellis import Scores

class ColumnScores(Scores):
    def __init__(
        self, starts: np.ndarray, labels: np.ndarray, scores: np.ndarray, transitions: np.ndarray
    ) -> None: ...
