from ..estimate.neighbours import Neighbours
from .arcs import ArcTables

class Screen:
    def __init__(self, arcs: ArcTables, neighbours: Neighbours) -> None: ...
