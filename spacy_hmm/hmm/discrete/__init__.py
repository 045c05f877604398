"""The textbook hidden Markov model, over any discrete symbols."""

from .model import HMM, ImpossibleSequenceError

__all__ = ["HMM", "ImpossibleSequenceError"]
