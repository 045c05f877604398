"""The known words' candidates in the short form that is saved. `Shortlists` makes and reads it."""

from typing import Annotated, NamedTuple

import numpy as np

from ...core.storage import Items

SCALED_GUESS = Items(np.float32, (0, 1e18))


class ReadyLists(NamedTuple):
    """What takes a guess for every rare form to work out.

    guess_scale  [state]: what turns P(state | spelling) into P(form | state)
    lengths      of each word's list
    states       of all the lists, end to end and each with its best first
    emissions    P(form | state), for each of those
    """

    guess_scale: Annotated[np.ndarray, SCALED_GUESS]
    lengths: Annotated[np.ndarray, Items(np.uint8)]
    states: Annotated[np.ndarray, Items(np.uint16)]
    emissions: Annotated[np.ndarray, SCALED_GUESS]
