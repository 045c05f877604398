import numpy as np

from .ragged import Ragged

def check_rows(starts: np.ndarray, ids: np.ndarray, low: int, high: int) -> int:
    """Check that the rows cover the ids and `low <= id < high`. Returns the longest's length."""

class EmissionScorer:
    """Weight `j` joins the attribute whose row of `rows` holds `j` to the part `rows.ids[j]`.

    A label's score is the sum of the scores of its parts, `parts[label]`, padded with -1. So
    labels that have a part in common, such as a tag or a case, learn from each other's examples.
    """

    def __new__(cls, rows: Ragged, parts: np.ndarray) -> EmissionScorer: ...
    def score(self, weights: np.ndarray, attributes: Ragged, candidates: Ragged) -> np.ndarray:
        """The score of each candidate label in `candidates`. An attribute of -1 is skipped."""

    def backprop(
        self, d_scores: np.ndarray, attributes: Ragged, candidates: Ragged, gradient: np.ndarray
    ) -> np.ndarray:
        """Add the weights' gradient to `gradient`, and return the indices that it made non-zero."""
