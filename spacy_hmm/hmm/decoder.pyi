from ..lattice.trellis import Scores
from .candidates import Shortlists
from .tables import Tables

class Decoder:
    shortlists: Shortlists
    def __init__(self, tables: Tables, shortlists: Shortlists) -> None: ...

class DecoderScores(Scores): ...
