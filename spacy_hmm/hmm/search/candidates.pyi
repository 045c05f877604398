from typing import final

from ..estimate.settings import HMMSettings
from ..estimate.tables import Tables
from ..guess.known_forms import KnownForms
from ..guess.softmax import Softmax
from .ready_lists import ReadyLists

@final
class Shortlists:
    unknown_forms: float
    first_rare: int
    lists: ReadyLists
    def __init__(
        self,
        forms: KnownForms,
        tables: Tables,
        guesser: Softmax,
        settings: HMMSettings,
        first_rare: int,
        lists: ReadyLists | None,
    ) -> None: ...
    def __contains__(self, key: int) -> bool: ...
