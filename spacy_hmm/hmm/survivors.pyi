from typing import Any

from .screen import Screen
from .words import WordScores

class ScreenedWords(WordScores):
    def __init__(self, screen: Screen, *words: Any) -> None: ...
