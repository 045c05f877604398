"""Dense first-order kernels over a batch of sequences. They hold no state and release the GIL.

scores       (positions, labels): the log score of each label, sequence after sequence
transitions  (labels + 1, labels + 1): log scores, from row to column. The last row starts a
             sequence and the last column ends it
offsets      (sequences + 1,): where each sequence starts, then `len(scores)`

Scores are converted to float64. -inf forbids exactly; NaN and +inf raise ValueError. A sequence
with no path scores -inf, has the labels -1 and zero marginals, and adds no counts. An empty one
scores 0.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

def viterbi(
    scores: ArrayLike, transitions: ArrayLike, offsets: ArrayLike
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """The best label of each position, and the score of each sequence's best path."""

def log_partition(
    scores: ArrayLike, transitions: ArrayLike, offsets: ArrayLike
) -> NDArray[np.float64]:
    """log Z of each sequence: the log of the summed exp(score) of all its paths."""

def forward_backward(
    scores: ArrayLike, transitions: ArrayLike, offsets: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """log Z of each sequence, the marginals, and the expected transitions of the whole batch.

    The last two are the gradients of the summed log Z, shaped like `scores` and `transitions`.
    """
