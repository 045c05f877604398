"""Word boundaries in text that does not mark them."""

from .decoder import Decoder, UserWords
from .model import SegmentationModel, check_strings
from .training import train

__all__ = ["Decoder", "SegmentationModel", "UserWords", "check_strings", "train"]
