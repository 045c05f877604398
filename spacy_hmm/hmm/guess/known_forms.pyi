from collections.abc import Callable
from typing import final

import numpy as np

@final
class KnownForms:
    folds_case: bool
    def __init__(
        self,
        letters: np.ndarray,
        starts: np.ndarray,
        usual_states: np.ndarray,
        folds_case: bool,
        lexicon_features: Callable[[str], bytes] | None = None,
    ) -> None: ...
    def __len__(self) -> int: ...
    def __contains__(self, form: str) -> bool: ...
    def feature_table(self, first: int) -> tuple[np.ndarray, np.ndarray]: ...
