from collections.abc import Sequence

import numpy as np

def hash_names(names: list[str]) -> np.ndarray:
    """The key of each attribute."""

class TemplateHasher:
    """Works out attributes' keys from the hashes of tokens' properties.

    Each atom is (its template's position in `names`, source, property of that source, offset).
    """

    def __new__(
        cls, names: list[str], atoms: list[tuple[int, int, int, int]]
    ) -> TemplateHasher: ...
    def keys(
        self,
        sources: Sequence[tuple[np.ndarray, ...]],
        boundaries: np.ndarray,
        label_starts: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """(Where each token's keys start, a key for each template of each token with a choice).

        Each source is a `HashedStrings`, and `label_starts` is where each token's candidate labels
        start. Beyond its token's sentence, an atom is the empty string.
        """

class KeyIndex:
    """Finds keys in an array. It never changes, so threads may share it."""

    def __new__(cls, keys: np.ndarray) -> KeyIndex: ...
    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's position among those that the index was built from, or -1."""
