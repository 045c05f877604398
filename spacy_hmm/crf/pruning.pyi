import numpy as np

def prune_marginals(
    marginals: np.ndarray, known: np.ndarray, beam: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Keep, of a `Lattice`'s marginals, the labels within `beam` nats of their token's best.

    Returns the (starts, labels, log ratios to the best) of those, each token's best label, and the
    boundaries, in which each that was not `known` is settled the likelier way.
    """
