from collections.abc import Sequence
from typing import final

import numpy as np

LONGEST_NAME: int
NAME_CUT: int  # a boundary that no name runs over, but that starts no sentence

def hash_words(spellings: list[str]) -> np.ndarray:
    """A row for each word, with all that `NameMatcher.find` needs to know of it."""

@final
class NameMatcher:
    """Finds the names of several lists in a run of words. Threads may share it."""

    def __new__(cls, lists: Sequence[Sequence[str]]) -> NameMatcher: ...
    def find(self, hashed: np.ndarray, spaces: np.ndarray, boundaries: np.ndarray) -> np.ndarray:
        """A row of the fields of `NameMatches` for each name that no other contains.

        The words are `hashed` by `hash_words`, and `spaces` flags those that a space follows. No
        name runs over a positive boundary. A name on several lists has a row for each.
        """
