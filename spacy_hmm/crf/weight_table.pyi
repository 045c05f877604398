from typing import final

from .weights import Weights

@final
class WeightTable:
    def __new__(cls, weights: Weights) -> WeightTable: ...
