import numpy as np

class Softmax:
    n_states: int
    def __init__(
        self, features: np.ndarray, states: np.ndarray, values: np.ndarray, n_states: int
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
        damping: float,
    ) -> np.ndarray: ...
