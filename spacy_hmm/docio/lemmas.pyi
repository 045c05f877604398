from collections.abc import Callable, Iterable, Sequence
from typing import Any, final

import numpy as np
from spacy.tokens import Doc

from ..core.states import State

def is_lemma(lemma: str, word: str) -> bool: ...
def read_lemmas(
    docs: Iterable[Doc], keep_typos: bool = False
) -> list[list[tuple[str, State, str]]]: ...

@final
class LemmaCache:
    def __init__(self, for_state: Callable[[State], Callable[[str], Any]]) -> None: ...
    def __len__(self) -> int: ...
    def find(self, docs: Sequence[Doc]) -> np.ndarray: ...

def write_lemmas(docs: Sequence[Doc], keys: np.ndarray, overwrite: bool) -> None: ...
