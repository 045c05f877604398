from typing import final

import numpy as np

from ..guess.known_forms import KnownForms
from .boundary_model import BoundaryModel

@final
class Orthography:
    def __init__(
        self,
        forms: KnownForms,
        capital_evidence: np.ndarray,
        emoticon: int,
        boundary_model: BoundaryModel,
    ) -> None: ...
