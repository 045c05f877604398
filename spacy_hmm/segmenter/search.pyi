from collections.abc import Iterable
from typing import final

from .model import SegmentationModel

MAX_WORD_CHARACTERS: int
MAX_TEXT_CHARACTERS: int

@final
class UserWords:
    """Words that are kept whole wherever their units stand in a text."""

    entries: dict[str, bool]  # in the order given, with False for a word that was withdrawn
    @staticmethod
    def check(word: str) -> None:
        """Raise the ValueError that `update` would."""
    def update(self, entries: Iterable[tuple[str, bool]]) -> None:
        """Add each word that comes with True, and withdraw each that comes with False."""

@final
class WordSplitter:
    """A model laid out for search. It never changes, so threads may share it."""

    model: SegmentationModel
    def __new__(cls, model: SegmentationModel) -> WordSplitter: ...
    def split(self, text: str, user_words: UserWords | None = None) -> tuple[list[str], list[bool]]:
        """The tokens of a text and whether a space follows each, as `Doc` takes them."""
