from collections.abc import Callable

import numpy as np

from .decoder import Decoder, DecoderScores

class WordScores(DecoderScores):
    def __init__(
        self,
        decoder: Decoder,
        keys: np.ndarray,
        boundaries: np.ndarray,
        spell: Callable[[int], str],
        order: int,
        literal: bool,
    ) -> None: ...
    def transition(self, i: int, a: int, b: int, c: int) -> float: ...
    def emission(self, i: int, b: int, c: int, ruled: bool) -> float: ...
