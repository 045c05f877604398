from typing import final

import numpy as np

@final
class BandedSearch:
    def __new__(cls, transitions: np.ndarray) -> BandedSearch: ...
