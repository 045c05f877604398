from typing import Any, final

from .screen import Screen
from .word_scores import WordScores

@final
class ScreenedScores(WordScores):
    def __init__(self, screen: Screen, *words: Any) -> None: ...
