from typing import Any

from .screen import Screen
from .word_scores import WordScores

class ScreenedScores(WordScores):
    def __init__(self, screen: Screen, *words: Any) -> None: ...
