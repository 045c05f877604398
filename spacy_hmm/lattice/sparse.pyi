from typing import final

import numpy as np

from .nbest import Ranking
from .trellis import Scores

POSTERIOR: np.dtype
EVENT: np.dtype

@final
class Lattice:
    scores: Scores
    def __init__(
        self,
        scores: Scores,
        boundaries: np.ndarray,
        *,
        beam: float | None = None,
        max_states: int | None = None,
        masks: np.ndarray | None = None,
        allowed: np.ndarray | None = None,
        n_threads: int = 1,
    ) -> None: ...
    def best_path(self, starts: np.ndarray | None = None) -> np.ndarray: ...
    def marginals(self) -> tuple[np.ndarray, float]: ...
    def quick_marginals(self) -> np.ndarray: ...
    def events(self, floor: float = 0.0) -> tuple[np.ndarray, float]: ...
    def ranking(self, tag_of: np.ndarray, keeping: np.ndarray | None = None) -> Ranking: ...
