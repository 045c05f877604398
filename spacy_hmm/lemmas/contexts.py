"""A context is a state, or a part of one, under which edits and casings are counted."""

from ..core.states import State

ANYWHERE = "*"


def contexts_of(state: State) -> list[tuple[str, float]]:
    """The names of a state's contexts, the narrowest first, each with the weight of its vote."""
    tag, pos, features = state
    wider = [(f"{tag}\t{pos}", 0.5), (pos, 0.1)]
    return [(f"{tag}\t{pos}\t{features}", 1.0), *wider] if features else wider
