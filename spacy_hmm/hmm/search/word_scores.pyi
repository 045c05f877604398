from collections.abc import Callable

import numpy as np

from .arcs import ArcScores, ArcTables

class WordScores(ArcScores):
    def __init__(
        self,
        arcs: ArcTables,
        keys: np.ndarray,
        boundaries: np.ndarray,
        spell: Callable[[int], str],
        order: int,
        literal: bool,
        spacing: np.ndarray | None = None,
    ) -> None: ...
    def transition(self, i: int, a: int, b: int, c: int) -> float: ...
    def emission(self, i: int, b: int, c: int, ruled: bool) -> float: ...
