import numpy as np

SPELLINGS: tuple[str, ...]

def spell(words: list[str], spelling: int, length: int) -> list[str]:
    """Each word's `SPELLINGS[spelling]`. `length` is that of a prefix or suffix."""

def hash_spellings(words: list[str], spellings: np.ndarray) -> np.ndarray:
    """The hashes, uint64 (words, spellings), of `spell` for each row (spelling, length)."""
