from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, final

import numpy as np

from .records import Analysis, Source

RUN_LENGTH: int

@final
class Edit:
    def __init__(self, field: str, tags: list[tuple[str, str]]) -> None: ...

@final
class Lexicon:
    def __init__(
        self,
        transducer: bytes | np.ndarray,
        table: bytes,
        tags: Iterable[Sequence[str]],
        source: Sequence[str],
    ) -> None: ...
    @property
    def source(self) -> Source: ...
    @staticmethod
    def compile(
        entries: Iterable[tuple[str, str, str, str]],
        source: Source = ...,
        respell: Callable[[str], str] | None = None,
    ) -> Lexicon: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[str]: ...
    def __contains__(self, word: str, /) -> bool: ...
    def analyses(self, word: str) -> list[Analysis]: ...
    def to_payload(self) -> dict[str, Any]: ...
    @staticmethod
    def from_payload(payload: dict[str, Any]) -> Lexicon: ...
