from typing import final

import numpy as np

from ..estimate.settings import HMMSettings
from ..estimate.tables import Tables
from ..estimate.vocabulary import Vocabulary
from ..guess.lexicon import Lexicon
from ..guess.softmax import Softmax

@final
class Shortlists:
    unknown_forms: float
    def __init__(
        self,
        vocabulary: Vocabulary,
        lexicon: Lexicon,
        tables: Tables,
        guesser: Softmax,
        settings: HMMSettings,
        keys: np.ndarray,
        syncretism: np.ndarray | None,
    ) -> None: ...
