import numpy as np

from .settings import HMMSettings
from .softmax import Softmax
from .tables import Tables
from .vocabulary import Vocabulary

class Shortlists:
    unknown_forms: float
    def __init__(
        self,
        vocabulary: Vocabulary,
        tables: Tables,
        guesser: Softmax,
        settings: HMMSettings,
        keys: np.ndarray,
    ) -> None: ...
