import numpy as np

from ..guess.lexicon import Lexicon

class Orthography:
    def __init__(
        self,
        lexicon: Lexicon,
        capital_evidence: np.ndarray,
        emoticon: int,
        unpunctuated_penalty: float,
    ) -> None: ...
