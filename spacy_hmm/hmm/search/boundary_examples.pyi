from typing import final

import numpy as np

from .boundary_model import BoundaryModel
from .word_scores import WordScores

@final
class GapRecorder(BoundaryModel):
    def recorded(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...

def boundary_odds(scores: WordScores, boundaries: np.ndarray, gaps: np.ndarray) -> np.ndarray: ...
