import numpy as np

PROPERTIES: tuple[str, ...]

def property_values(words: list[str], kind: int, length: int) -> list[str]:
    """Each word's `PROPERTIES[kind]`. `length` is that of a prefix or suffix."""

def hash_properties(words: list[str], properties: np.ndarray) -> np.ndarray:
    """A row for each word, with the hash of its value for each (kind, length) in `properties`."""
