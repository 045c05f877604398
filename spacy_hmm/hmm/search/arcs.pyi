from typing import final

from ...lattice.trellis import Scores
from ..estimate.settings import HMMSettings
from ..estimate.tables import Tables
from .candidates import Shortlists
from .orthography import Orthography

@final
class ArcTables:
    shortlists: Shortlists
    def __init__(
        self,
        tables: Tables,
        shortlists: Shortlists,
        orthography: Orthography,
        settings: HMMSettings,
    ) -> None: ...

class ArcScores(Scores): ...
