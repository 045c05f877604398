import numpy as np

def hash_names(names: list[str]) -> np.ndarray:
    """The key of each attribute."""

def hash_lines(lines: np.ndarray) -> np.ndarray:
    """As `hash_names`, for the UTF-8 bytes of names that each end with a line feed."""

class KeyIndex:
    """Finds keys in an array. It never changes, so threads may share it."""

    def __new__(cls, keys: np.ndarray) -> KeyIndex: ...
    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's position among those that the index was built from, or -1."""
