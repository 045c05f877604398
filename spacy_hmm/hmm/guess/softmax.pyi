from typing import final

import numpy as np

@final
class Softmax:
    n_states: int
    def __init__(
        self, features: np.ndarray, units: np.ndarray, values: np.ndarray, parts: np.ndarray
    ) -> None: ...
    def fit(
        self,
        feature_starts: np.ndarray,
        features: np.ndarray,
        target_starts: np.ndarray,
        targets: np.ndarray,
        shares: np.ndarray,
        order: np.ndarray,
        rate: float,
        part_rate: float,
        damping: float,
    ) -> np.ndarray: ...
