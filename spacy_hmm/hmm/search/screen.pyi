from typing import final

from ..estimate.neighbours import Neighbours
from .arcs import ArcTables

@final
class Screen:
    def __init__(self, arcs: ArcTables, neighbours: Neighbours) -> None: ...
