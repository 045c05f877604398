"""Word boundaries in text that does not mark them."""

from .model import SegmentationModel
from .search import UserWords, WordSplitter
from .training import train

__all__ = ["SegmentationModel", "UserWords", "WordSplitter", "train"]
