from typing import final

import numpy as np

from ..guess.lexicon import Lexicon

@final
class Orthography:
    def __init__(
        self,
        lexicon: Lexicon,
        capital_evidence: np.ndarray,
        emoticon: int,
        unpunctuated_penalty: float,
    ) -> None: ...
