from typing import final

import numpy as np

from ...core.states import State
from ...lexicon import Lexicon

POS_PRIOR: float
FEATURE_PRIOR: float

@final
class LexiconFeatures:
    def __init__(
        self,
        lexicon: Lexicon,
        letters: np.ndarray,
        starts: np.ndarray,
        usual_states: np.ndarray,
        states: list[State],
    ) -> None: ...
    def __call__(self, form: str) -> bytes: ...
    def priors(self) -> list[tuple[int, int, float]]: ...
