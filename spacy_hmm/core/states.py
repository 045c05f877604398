"""A state joins all that a model predicts of a token, such as (tag, UPOS). "" is a missing part."""

from collections.abc import Sequence

import numpy as np

State = tuple[str, ...]

UNLABELLED = -1
MAX_STATES = 4000
# Any features from this one on tell a state's context, such as "after a modal", and are not shown.
HIDDEN = "|_"


def check_state_count(n_states: int) -> None:
    if n_states > MAX_STATES:
        raise ValueError(
            f"There are {n_states:,} distinct labels, and the limit is {MAX_STATES:,}. "
            "Check that the right column holds the tags, or train without morph."
        )


def completions(states: Sequence[State]) -> dict[int, list[int]]:
    """For each state with missing parts, the fullest states that agree with the rest of it.

    A token whose UPOS nobody wrote down must not teach a model to leave UPOS out.
    """
    by_tag: dict[str, list[int]] = {}
    for index, state in enumerate(states):
        by_tag.setdefault(state[0], []).append(index)
    filled = [sum(map(bool, state)) for state in states]
    most, found = max(filled, default=0), {}
    for index, state in enumerate(states):
        if filled[index] < most:
            agreeing = [
                other
                for other in (by_tag[state[0]] if state[0] else range(len(states)))
                if all(
                    part in ("", rival) for part, rival in zip(state, states[other], strict=True)
                )
            ]
            fullest = max(filled[other] for other in agreeing)
            if fullest > filled[index]:
                found[index] = [other for other in agreeing if filled[other] == fullest]
    return found


def complete(
    states: Sequence[State], labels: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Map each state to itself or, if it has missing parts, to its commonest completion."""
    labelled = labels != UNLABELLED
    frequency = np.bincount(
        labels[labelled], None if weights is None else weights[labelled], len(states)
    )
    mapping = np.arange(len(states), dtype=np.int32)
    for index, options in completions(states).items():
        mapping[index] = options[frequency[options].argmax()]
    return mapping


def completed(states: Sequence[State], labels: np.ndarray) -> tuple[list[State], np.ndarray]:
    """The states that `complete` leaves, and the labels as indices among them."""
    kept, numbers = np.unique(complete(states, labels), return_inverse=True)
    return [states[k] for k in kept], np.append(numbers, UNLABELLED).astype(np.int32)[labels]


def without_context(state: State) -> State:
    """A tagger's state without its hidden features."""
    return *state[:2], state[2].partition(HIDDEN)[0]


def features_of(state: State) -> dict[str, str]:
    """The value of each of a state's morphological features."""
    pairs = (feature.partition("=") for feature in "".join(state[2:]).split("|"))
    return {name: value for name, _, value in pairs if value}


def pieces_of(state: State) -> list[str]:
    """The tags of a word's morphemes, where its tag joins them as Korean's "ncn+jxt" does."""
    pieces = state[0].split("+")
    return pieces if all(pieces) else [state[0]]
