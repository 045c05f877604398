from collections.abc import Sequence
from typing import final

from ..core.states import State

REACH: int

@final
class Homograph: ...

def features_of(
    sentence: Sequence[tuple[str, State, str]], place: int, n_lemmas: int
) -> list[list[int]]: ...
