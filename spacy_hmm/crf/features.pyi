from typing import final

import numpy as np

from .templates import Strings

@final
class TemplateHasher:
    """Works out attributes' keys from the hashes of tokens' properties.

    Args:
        names: The templates.
        atoms: For each template, the (source, property of that source, offset) of its atoms.
        properties: For each source, the (kind, length, is_looked_up) of its properties.
    """

    def __new__(
        cls,
        names: list[str],
        atoms: list[list[tuple[int, int, int]]],
        properties: list[list[tuple[int, int, bool]]],
    ) -> TemplateHasher: ...
    def keys(
        self, sources: list[Strings], boundaries: np.ndarray, label_starts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the tokens that have a choice of labels, and for each a key for each template.

        `label_starts` is where each token's candidate labels start. Beyond its token's sentence,
        an atom is the empty string.
        """
