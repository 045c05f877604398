from typing import Any

from .decoder import Decoder
from .neighbours import Neighbours
from .words import WordScores

class Screen:
    def __init__(self, decoder: Decoder, neighbours: Neighbours) -> None: ...

class ScreenedWords(WordScores):
    def __init__(self, screen: Screen, *words: Any) -> None: ...
