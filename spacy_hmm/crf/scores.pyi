from typing import final

import numpy as np

from ..lattice import Scores
from .features import TemplateHasher
from .ragged import Ragged
from .templates import Strings
from .usual import UsualLabels
from .weights import Weights

@final
class Scorer:
    """Scores runs of tokens under a CRF's weights. Threads may share it.

    Args:
        hasher: That of the templates.
        weights: The CRF's.
        gate: The weights of one part, for templates that read a single slot, or None.
        usual: The words' usual labels, if a template reads them.
        transitions: As `ChainScores` takes them.
    """

    def __new__(
        cls,
        hasher: TemplateHasher,
        weights: Weights,
        gate: Weights | None,
        usual: UsualLabels | None,
        transitions: np.ndarray,
    ) -> Scorer: ...
    def scores(
        self, sources: list[Strings], boundaries: np.ndarray, candidates: Ragged | None
    ) -> Scores:
        """Add the weights to each token's candidates. If those are None, the gate chooses them."""
