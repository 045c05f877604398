"""Word boundaries in text that does not mark them."""

from .decoder import Decoder, UserWords
from .model import Model
from .training import train

__all__ = ["Decoder", "Model", "UserWords", "train"]
