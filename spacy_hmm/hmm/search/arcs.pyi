from typing import final

from ...lattice.trellis import Scores
from ..estimate.tables import Tables
from .candidates import Shortlists
from .orthography import Orthography

@final
class ArcTables:
    shortlists: Shortlists
    def __init__(
        self, tables: Tables, shortlists: Shortlists, orthography: Orthography
    ) -> None: ...

class ArcScores(Scores): ...
