from .decoder import Decoder
from .neighbours import Neighbours

class Screen:
    def __init__(self, decoder: Decoder, neighbours: Neighbours) -> None: ...
