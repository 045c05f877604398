import numpy as np

from ...crf.posteriors import Trust
from ...crf.scores import Scorer
from ...crf.templates import Strings
from ...docio.batch import Batch
from ...hmm.search.arcs import ArcTables
from ...hmm.search.screen import Screen

def best_path(
    batch: Batch,
    arcs: ArcTables,
    screen: Screen | None,
    order: int,
    beam: float | None,
    max_states: int | None,
    starts: np.ndarray | None,
) -> np.ndarray: ...
def best_stacked_path(
    batch: Batch,
    arcs: ArcTables,
    screen: Screen | None,
    order: int,
    hmm_beam: float | None,
    reach: float,
    trust: Trust,
    scorer: Scorer,
    names: list[str],
    beam: float | None,
    max_states: int | None,
    starts: np.ndarray | None,
) -> np.ndarray: ...
def best_gated_path(
    batch: Batch, earlier: list[Strings], scorer: Scorer, beam: float | None, max_states: int | None
) -> np.ndarray: ...
