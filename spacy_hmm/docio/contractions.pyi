from collections.abc import Callable, Iterable
from typing import Any, final

from spacy.tokens import Doc

@final
class ContractionCache:
    def __init__(
        self, may_split: Callable[[str], bool], read: Callable[..., tuple[Any, bool]]
    ) -> None: ...
    def find(self, docs: Iterable[Doc]) -> tuple[list[list[Any]], list[Any]]: ...
