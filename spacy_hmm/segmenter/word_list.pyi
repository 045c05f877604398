from typing import final

import numpy as np

from .listing import Trie

@final
class WordList:
    """Finds the words of a trie in a text. Raises a ValueError if the trie is malformed."""

    def __new__(cls, trie: Trie) -> WordList: ...
    def listings(self, windows: np.ndarray) -> np.ndarray:
        """The listing of each unit of a text, given the window of each."""
