from ...lattice.trellis import Scores
from ..estimate.tables import Tables
from .candidates import Shortlists

class ArcTables:
    shortlists: Shortlists
    def __init__(self, tables: Tables, shortlists: Shortlists) -> None: ...

class ArcScores(Scores): ...
