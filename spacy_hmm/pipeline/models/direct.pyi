import numpy as np

from ...docio.batch import Batch
from ...hmm.decoder import Decoder
from ...hmm.screen import Screen

def best_path(
    batch: Batch,
    decoder: Decoder,
    screen: Screen | None,
    order: int,
    beam: float | None,
    max_states: int | None,
) -> np.ndarray: ...
