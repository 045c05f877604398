from collections.abc import Sequence

import numpy as np

def hash_names(names: list[str]) -> np.ndarray:
    """The key of each attribute."""

class Conjoiner:
    """Each atom is (index in the templates' `names`, source, column of that source, offset)."""

    def __init__(self, names: list[str], atoms: list[tuple[int, int, int, int]]) -> None: ...
    def keys(
        self, sources: Sequence[tuple[np.ndarray, ...]], boundaries: np.ndarray, cells: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """(Where each token's keys start, a key for each template of each token with a choice).

        `cells` is where each token's candidate labels start. A source is (table, ids, others): a
        token's hashes are `table[id]` or, if its id is -1, the next row of `others`. Beyond its
        sentence, an atom is the empty string.
        """

class Index:
    def __init__(self, keys: np.ndarray) -> None: ...
    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's position among those that the index was built from, or -1."""
