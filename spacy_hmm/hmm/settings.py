"""Every choice that turns counts into probabilities. A saved model holds them all."""

from dataclasses import dataclass
from typing import Any

from . import smoothing as smoothings


@dataclass(frozen=True)
class HMMSettings:
    """
    order          how many earlier states a transition looks at
    lexicalised    whether transitions see the previous word, and emissions the previous state
    guesser        whether the letters of words and tags count; if not, both are opaque
    rare_count     a word seen at most this often may take a state that it never had
    case_prior     how many counts a state's usual letter case is worth against a word's own
    history_count  how often two states and a word must be seen together to form a context
    """

    order: int = 2
    lexicalised: bool = True
    guesser: bool = True
    smoothing: Any = "witten_bell"
    rare_count: float = 50.0
    case_prior: float = 2.0
    history_count: float = 5.0

    def __post_init__(self) -> None:
        if type(self.order) is not int or self.order not in (1, 2):
            raise ValueError(f"order must be 1 or 2; got {self.order!r}.")
        for name in ("lexicalised", "guesser"):
            if not isinstance(getattr(self, name), bool):
                raise ValueError(f"{name} must be true or false; got {getattr(self, name)!r}.")
        for name in ("rare_count", "case_prior", "history_count"):
            if not 0 < getattr(self, name) < 1e9:
                raise ValueError(f"{name} must be above zero; got {getattr(self, name)!r}.")
        object.__setattr__(self, "smoothing", smoothings.resolve(self.smoothing))
