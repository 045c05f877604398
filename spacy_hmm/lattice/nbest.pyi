import numpy as np

class Ranking:
    def best(self, n: int, fixed: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]: ...
