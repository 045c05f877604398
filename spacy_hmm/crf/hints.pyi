import numpy as np

def read_posteriors(
    records: np.ndarray, known: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """(starts, labels, log ratios) of each token's candidates, its best label, the boundaries.

    A candidate's posterior is within `reach` nats of the token's best, and its ratio is to that.
    Each boundary that is not `known` is settled the likelier way.
    """
