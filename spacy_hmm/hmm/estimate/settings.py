"""Every choice that turns counts into probabilities. A saved model holds them all."""

from dataclasses import dataclass
from typing import Any

from ...core.checks import check_choice, check_flag, check_number
from .smoothing import resolve

# The settings that take each state as a whole, and prune by the beam alone.
PLAIN = {"tag_parts": False, "whole_lists": True, "crowding": 0.0, "widest_screen": 100.0}


@dataclass(frozen=True)
class HMMSettings:
    """The settings of a `WordHMM`. A wrong one raises a ValueError that names it.

    Attributes:
        order: How many earlier states a transition looks at: 1 or 2.
        lexicalised: Whether transitions see the previous word, and emissions the previous state.
        guesser: Whether the letters of words and tags count. If not, both are opaque.
        smoothing: The name of one of `smoothers`, or a dict of `name` and that one's arguments.
        rare_count: A word seen at most this often may take a state that it never had.
        case_prior: How many counts a state's usual letter case is worth against a word's own.
        history_count: How often two states and a word must be seen together to form a context.
        least_count: In a context that names a word, what was seen less often is left to the
            backoff. That keeps the tables of a large corpus small.
        stray_count: A word's unusual state, if seen at most this often, forms no context.
        new_states: Whether to add combinations of features that the counts lack, by analogy.
        tag_parts: Whether states borrow from those with the same UPOS, features or pieces of a tag.
        whole_lists: Whether a word's candidates are all those in the beam, not just the best few.
        crowding: Among n rivals, the search narrows its beam by this share of itself times log n.
        widest_screen: The most of the beam, as a share, that the screen lets through.
        marks: The corpus's punctuation marks, commonest first, as which unknown ones are tagged.
        numeral: The word as which unknown numbers are tagged, if the corpus has too few in digits.
    """

    order: int = 2
    lexicalised: bool = True
    guesser: bool = True
    smoothing: Any = "witten_bell"
    rare_count: float = 50.0
    case_prior: float = 2.0
    history_count: float = 5.0
    least_count: float = 0.0
    stray_count: float = 2.0
    new_states: bool = False
    tag_parts: bool = True
    whole_lists: bool = False
    crowding: float = 0.125
    widest_screen: float = 0.75
    marks: str = ""
    numeral: str = ""

    def __post_init__(self) -> None:
        check_choice("order", self.order, (1, 2))
        for name in ("lexicalised", "guesser", "new_states", "tag_parts", "whole_lists"):
            check_flag(name, getattr(self, name))
        for name in ("rare_count", "case_prior", "history_count"):
            check_number(name, getattr(self, name), most=10**9)
        for name in ("least_count", "stray_count"):
            check_number(name, getattr(self, name), least=0, most=10**9)
        check_number("widest_screen", self.widest_screen, least=0, most=100)
        check_number("crowding", self.crowding, least=0, most=1)
        if not (isinstance(self.marks, str) and isinstance(self.numeral, str)):
            raise ValueError("marks and numeral must be strings.")
        object.__setattr__(self, "smoothing", resolve(self.smoothing))
        # Without a guesser, tags have no parts, and no few states stand out for an unknown word.
        if not self.guesser:
            for name, value in PLAIN.items():
                object.__setattr__(self, name, value)
