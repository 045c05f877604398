import numpy as np

from .trellis import Scores

class ChainScores(Scores):
    def __init__(self, emissions: np.ndarray, transitions: np.ndarray) -> None: ...
