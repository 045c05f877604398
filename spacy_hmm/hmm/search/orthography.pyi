from typing import final

import numpy as np

from ..guess.known_forms import KnownForms

@final
class Orthography:
    def __init__(
        self,
        forms: KnownForms,
        capital_evidence: np.ndarray,
        emoticon: int,
        unpunctuated_penalty: float,
    ) -> None: ...
