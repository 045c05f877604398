import numpy as np

from ..hmm.decoder import Decoder
from ..hmm.screen import Screen
from .batch import Batch

def best_path(
    batch: Batch,
    decoder: Decoder,
    screen: Screen | None,
    order: int,
    beam: float | None,
    max_states: int | None,
) -> np.ndarray: ...
