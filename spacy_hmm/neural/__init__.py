"""Thinc networks that supply the scores of a first-order lattice.

`pytorch` and `transformer` need optional packages, so they are imported only where they are used.
"""

from .heads import Chain, build_crf, build_hmm
from .recurrent import build_bilstm, build_encoder
from .windows import init_layers
from .words import WordSequences, build_embedding

__all__ = [
    "Chain",
    "WordSequences",
    "build_bilstm",
    "build_crf",
    "build_embedding",
    "build_encoder",
    "build_hmm",
    "init_layers",
]
