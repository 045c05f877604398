import numpy as np

FLOOR: float

def prune_marginals(
    marginals: np.ndarray, known: np.ndarray, beam: float, weight: float, n_always: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Keep, of a `Lattice`'s marginals, the labels within `beam` nats of their token's best.

    Every token also keeps the first `n_always` labels. If there are any, no log ratio to the best
    is under FLOOR.

    Returns the (starts, labels, `weight` times the log ratios) of those, each token's best label,
    and the boundaries, in which each that was not `known` is settled the likelier way.
    """
