from collections.abc import Callable
from typing import Any, final

from ..core.states import State

@final
class LemmaModel:
    tables: dict[str, Any]
    states: list[State]
    def __init__(self, tables: dict[str, Any]) -> None: ...
    def complete(self, state: State) -> State: ...
    def for_state(self, state: State) -> Callable[[str], str]: ...
