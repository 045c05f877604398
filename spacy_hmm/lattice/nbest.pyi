from typing import final

import numpy as np

@final
class Ranking:
    def best(self, n: int, fixed: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]: ...
