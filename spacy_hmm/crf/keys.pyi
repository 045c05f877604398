import numpy as np

SPELLINGS: tuple[str, ...]

def spell(words: list[str], spelling: int, length: int) -> list[str]:
    """Each word's `SPELLINGS[spelling]`. `length` is that of a prefix or suffix."""

def hash_spellings(words: list[str], spellings: np.ndarray) -> np.ndarray:
    """The hashes, uint64 (words, spellings), of `spell` for each row (spelling, length)."""

def hash_names(names: list[str]) -> np.ndarray:
    """The key of each attribute."""

def conjoin(
    fields: np.ndarray,
    atoms: np.ndarray,
    templates: np.ndarray,
    offsets: np.ndarray,
    tokens: np.ndarray,
) -> np.ndarray:
    """The keys, uint64 (tokens, templates), of the attributes of some tokens.

    `fields` holds hashes, a row for every token. Each row of `atoms` is (template, column of
    `fields`, offset); beyond its sentence, an atom is the empty string. `templates` holds the keys
    of the templates' own names.
    """

class Index:
    def __init__(self, keys: np.ndarray) -> None: ...
    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's position among those that the index was built from, or -1."""
