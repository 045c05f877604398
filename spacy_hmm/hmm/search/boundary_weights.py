"""The weights of a BoundaryModel, and the conventions from which their training starts.

A weight is in nats, and is added to the HMM's own log odds that a sentence ends. Those are about 8
after a stop that it knows, and about -8 between two words, so a convention must be large to tell.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import product
from typing import Annotated, NamedTuple

import numpy as np

from ...core.storage import Items
from .gaps import Lead, Left, Opening, Right, Shape, Start, Template, feature, outline
from .token_kinds import Kind

JOINED, SPACED, WRAPPED, NEW_LINE = range(4)  # as in text.pxd
SLACK = 8.0
NEVER = -200.0  # training learns nothing from a gap with this weight, and cannot outweigh it


class BoundaryWeights(NamedTuple):
    """`values[k]` is the weight of the feature `keys[k]`. Any other feature weighs nothing.

    `slack` is one number, the `boundary_slack` of lattice/trellis.pxd.
    """

    keys: Annotated[np.ndarray, Items(np.uint64)]
    values: Annotated[np.ndarray, Items(np.float32, (-1000, 1000))]
    slack: Annotated[np.ndarray, Items(np.float32, (0, 100))]

    @classmethod
    def of(cls, weights: Mapping[int, float], slack: float) -> "BoundaryWeights":
        """The weights of a mapping from keys to values, in the order of their keys."""
        keys = sorted(key for key, value in weights.items() if value)
        values = np.array([weights[key] for key in keys], np.float32)
        return cls(np.array(keys, np.uint64), values, np.array([slack], np.float32))


@cache
def conventions(capitalises: bool = True) -> BoundaryWeights:
    """What holds in most written languages, even where a corpus never shows it.

    Args:
        capitalises: False where sentences start in lower case, as in Ancient Greek.
    """
    weights: defaultdict[int, float] = defaultdict(float)

    def add(weight: float, template: Template, *values: Iterable[int]) -> None:
        for combination in product(*values):
            weights[feature(template, *combination)] += weight

    either = (False, True)
    small, capitals = [Start.SMALL], [Start.CAPITAL, Start.ALL_CAPITALS]
    unlikely = small if capitalises else []  # at the start of a sentence
    possible = [start for start in Start if start not in unlikely]
    caseless = [Start.CASELESS] if capitalises else [Start.CASELESS, Start.SMALL]
    stops = [Kind.PERIOD, Kind.FULL_STOP, Kind.EXCLAMATION]

    # What stays together.
    add(NEVER, Template.RULED_OUT)
    add(-20, Template.GLUED)
    add(-60, Template.NEIGHBOURS, Kind, [*stops, Kind.CLOSE_QUOTE, Kind.CLOSE_BRACKET])
    add(-40, Template.NEIGHBOURS, Kind, [Kind.COMMA, Kind.COLON])
    add(-15, Template.NEIGHBOURS, Kind, [Kind.DOTS, Kind.EITHER_QUOTE])
    add(-40, Template.NEIGHBOURS, [Kind.OPEN_QUOTE, Kind.OPEN_BRACKET], Kind)
    add(-6, Template.NEIGHBOURS, [Kind.COMMA], Kind)
    for right in Right:  # a text that has stops ends its sentences with them
        weights[outline(Left.AFTER_WORD, right, SPACED, False, False, True)] = -4

    # A stop ends a sentence, with its closers, unless the next word is in lower case.
    add(4, Template.ENDING, [Kind.PERIOD], either, [*capitals, *caseless])
    add(10, Template.ENDING, [Kind.FULL_STOP], either, Start)
    add(10, Template.ENDING, [Kind.EXCLAMATION], either, possible)
    add(5, Template.ENDING, stops, [True], possible)
    add(-18, Template.ENDING, [Kind.PERIOD, Kind.EXCLAMATION], either, unlikely)
    add(-4, Template.ENDING, [Kind.DOTS, Kind.DOTTED], either, [*small, Start.CASELESS])
    add(12, Template.UNSEEN, stops, possible)  # the HMM takes such a mark for a word
    add(12, Template.FOOTNOTE, possible)  # and it does not see past one of these
    add(-25, Template.ENCLOSED, [Kind.EXCLAMATION], [Kind.OPEN_BRACKET])
    add(-30, Template.ASIDE, [Kind.EXCLAMATION], [Kind.OPEN_BRACKET], [Opening.IN_PHRASE], caseless)
    add(-18, Template.NO_SPACE, [Kind.PERIOD, Kind.DOTTED], set(Start) - {Start.CAPITAL})

    # A period may mark an abbreviation.
    add(-22, Template.CUT_ABBREVIATION, Start)
    add(-18, Template.SHORT, [Kind.PERIOD], [Shape.INITIAL], capitals)
    short = [Shape.INITIAL, Shape.NO_VOWEL, Shape.SHORT_AND_UNKNOWN]
    add(-18, Template.SHORT, [Kind.PERIOD], short, [*small, Start.DIGIT])
    add(-6, Template.SHORT, [Kind.PERIOD], [Shape.UNKNOWN], [*small, Start.DIGIT])

    # A line break that the writer meant ends a sentence, above all before an item of a list.
    add(8, Template.LINE_BREAK, Kind, possible, Lead)
    add(2, Template.LINE_BREAK, Kind, unlikely, Lead)
    add(6, Template.LINE_BREAK, set(Kind) - {Kind.COMMA}, [Start.CASELESS], Lead)
    add(12, Template.LINE_BREAK, stops, Start, Lead)
    add(20, Template.LINE_BREAK, Kind, Start, [Lead.DASHED, Lead.LISTED])
    add(6, Template.WRAP, [Start.CAPITAL], range(5, 10))  # as "The" after a long heading
    for left, right, is_cut, is_punctuated in product(Left, Right, either, either):
        weights[outline(left, right, NEW_LINE, True, is_cut, is_punctuated)] = -60
    return BoundaryWeights.of(weights, SLACK)
