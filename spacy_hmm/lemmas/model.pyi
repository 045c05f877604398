from typing import Any, final

from ..core.spelling_table import Spelling
from ..core.states import State
from ..lexicon import Lexicon
from .marks import Marks

ANYWHERE: str
N_CASINGS: int
N_SHAPES: int

def contexts_of(state: State) -> list[tuple[str, float]]: ...
def shape_of(word: str, folded: str) -> int: ...
def recase(lemma: str, casing: int, word: str, folded: str) -> str: ...
def first_prefix(word: str, prefixes: tuple[str, ...]) -> str: ...

@final
class LemmaModel:
    tables: dict[str, Any]
    states: list[State]
    lexicon: Lexicon | None
    marks: Marks
    spelling: Spelling
    def __init__(self, tables: dict[str, Any], lexicon: Lexicon | None = None) -> None: ...
    def complete(self, state: State) -> State: ...
    def for_state(self, state: State) -> Any: ...
    def usual_state(self, word: str) -> State: ...
