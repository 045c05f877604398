from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import ArrayLike
from spacy.tokens import Doc, Token

from ..core.spelling_table import Spelling

@final
class Batch:
    docs: list[Doc]
    keys: np.ndarray
    boundaries: np.ndarray
    spacing: np.ndarray | None
    offsets: np.ndarray
    token_indices: np.ndarray | None
    n_tokens: int
    verbatim: bool
    spelling: Spelling
    has_entities: bool
    def __init__(
        self,
        docs: Iterable[Doc],
        verbatim: bool = False,
        parts_lines: bool = False,
        spelling: Spelling = ...,
    ) -> None: ...
    def __len__(self) -> int: ...
    def text(self, word: int) -> str: ...
    def token(self, word: int) -> Token: ...
    def types(self) -> tuple[list[str], np.ndarray]: ...
    def read(self, attrs: list[int]) -> np.ndarray: ...
    def words_to_tokens(self, values: np.ndarray, filler: ArrayLike) -> np.ndarray: ...
    def split(self, rows: np.ndarray) -> list[np.ndarray]: ...
    def mark_entities(self, table: np.ndarray, path: np.ndarray) -> None: ...
    def mark_sentences(self, starts: np.ndarray) -> None: ...
    def annotate(
        self, attrs: list[int], table: np.ndarray, path: np.ndarray, overwrite: bool
    ) -> None: ...
