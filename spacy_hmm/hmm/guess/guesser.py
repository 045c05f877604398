"""P(state given spelling), fitted with each form counted once, so that rare ones dominate."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np

from ...core.states import State, features_of, pieces_of
from ...core.storage import Items
from ..estimate.vocabulary import Vocabulary
from .known_forms import KnownForms
from .lexicon_features import LexiconFeatures
from .softmax import Softmax

if TYPE_CHECKING:
    from scipy.sparse import csr_array

COMMON_COUNT = 1000  # a form seen more often is unlike any unknown word
DENSE_SHARE = 0.1  # a feature that is seen with a larger share of the states has a weight for all
EPOCHS = 5
LEAST_WEIGHT = 0.05  # smaller weights are dropped from sparse rows
MAX_STEPS = 400_000
LEARNING_RATE = 0.3
RATES_WITH_PARTS = 0.2, 0.06  # for states and for parts. They are lower, since both steps add up
SLOWING_BY_LEXICON = 0.7  # of those rates, since the steps of its features add up too
MOST_PARTS, MOST_PARTS_OF_STATE = 1000, 12
DAMPING = 2.0  # where AdaGrad's sums of squared gradients start


class Guesser(NamedTuple):
    """The fitted weights, laid out as `Softmax` takes them. With none, every state is as likely."""

    features: Annotated[np.ndarray, Items(np.uint32)]
    units: Annotated[np.ndarray, Items(np.int16)]
    values: Annotated[np.ndarray, Items(np.float16)]

    @classmethod
    def uniform(cls) -> "Guesser":
        return cls(np.empty(0, np.uint32), np.empty(0, np.int16), np.empty(0, np.float16))

    @classmethod
    def fit(
        cls,
        vocabulary: Vocabulary,
        forms: KnownForms,
        parts: np.ndarray,
        listed: LexiconFeatures | None = None,
    ) -> "Guesser":
        """Learn each form's shares of its states from its features, but for the commonest forms.

        A state that no form has takes no part, and is judged by its parts and by states like it.
        `listed` is what `forms` takes from a lexicon, if anything.
        """
        first, n_states = vocabulary.first_rare(COMMON_COUNT), vocabulary.n_states
        seen, targets = np.unique(vocabulary.entry_states, return_inverse=True)
        starts, features = forms.feature_table(first)
        target_starts = vocabulary.entry_starts[first:].astype(np.int64)
        examples = starts, features, target_starts, targets.astype(np.int64)
        keys, units, is_full = _weight_cells(*examples, _members(parts[seen]))
        shuffle = np.random.RandomState(0).permutation
        order = np.concatenate([shuffle(len(starts) - 1) for _ in range(EPOCHS)])[:MAX_STEPS]
        rates = RATES_WITH_PARTS if parts.size else (LEARNING_RATE, 0.0)
        if listed:
            rates = rates[0] * SLOWING_BY_LEXICON, rates[1] * SLOWING_BY_LEXICON
        values = Softmax(keys, units, np.zeros(len(keys), np.float32), parts[seen]).fit(
            *examples, vocabulary.entry_shares, order.astype(np.int64), *rates, DAMPING
        )

        # A full row holds its parts' weights within those of the states, where they cost nothing.
        members = _members(parts)
        units = np.r_[seen, n_states : members.shape[1]][units]
        full, rows = np.unique(keys[is_full], return_inverse=True)
        weights = np.zeros((members.shape[1], len(full)))
        weights[units[is_full], rows] = values[is_full]
        _impute(weights[:n_states], seen, members[:, n_states:])
        kept = ~is_full & (np.abs(values) >= LEAST_WEIGHT)
        keys = np.r_[keys[kept], full.repeat(n_states)]
        units = np.r_[units[kept], np.tile(np.arange(n_states), len(full))].astype(np.int16)
        values = np.r_[values[kept], (members @ weights).T.ravel()].astype(np.float16)
        order = np.argsort(keys, kind="stable")
        guesser = cls(keys[order], units[order], values[order])
        return guesser.plus(listed.priors()) if listed else guesser

    def plus(self, weights: Sequence[tuple[int, int, float]]) -> "Guesser":
        """A copy with each (feature, unit, weight) added to the weight that it has, if any."""
        features, units, values = np.hstack([self, np.reshape(weights, (-1, 3)).T])
        cells = features.astype(np.int64) << 16 | units.astype(np.int64)
        cells, places = np.unique(cells, return_inverse=True)
        sums = np.bincount(places, values).astype(np.float16)
        return Guesser((cells >> 16).astype(np.uint32), (cells & 0xFFFF).astype(np.int16), sums)

    def compile(self, parts: np.ndarray) -> Softmax:
        """The compiled classifier with these weights, for the `number_parts` of their states."""
        return Softmax(self.features, self.units, self.values.astype(np.float32), parts)


def number_parts(states: Sequence[State], has_parts: bool) -> np.ndarray:
    """What states have in common, as `Softmax` takes it: UPOS, features and the pieces of a tag.

    Saved weights follow this numbering, so a change here needs a new format version.
    """
    named = [_parts_of(state) if has_parts else [] for state in states]
    counts = Counter(part for own in named for part in own)
    shared = [part for part, n in counts.most_common(MOST_PARTS) if n > 1]
    numbers = {part: number for number, part in enumerate(shared, 1)}
    rows = [sorted(numbers[part] for part in own if part in numbers) for own in named]
    longest = max(map(len, rows))
    width = min(longest + longest % 2, MOST_PARTS_OF_STATE)  # `Softmax` adds them two at a time
    return np.array([(row + width * [0])[:width] for row in rows], np.int16)


def _parts_of(state: State) -> list[tuple[str, ...]]:
    first, *rest = pieces_of(state)
    parts = [("pos", pos) for pos in state[1:2] if pos] + [*features_of(state).items()]
    return [*parts, ("first", first), *([("rest", *rest), ("last", rest[-1])] if rest else [])]


def _members(parts: np.ndarray) -> "csr_array":
    """[state, unit]: 1 where the unit is the state itself or one of its parts."""
    from scipy.sparse import csr_array

    n, (states, places) = len(parts), parts.nonzero()
    cells = np.r_[:n, states], np.r_[:n, n + parts[states, places]]
    return csr_array((np.ones(len(cells[0])), cells), (n, n + 1 + parts.max(initial=0)))


def _impute(weights: np.ndarray, seen: np.ndarray, has_parts: "csr_array") -> None:
    """Give the states that were not `seen` weights of their own, by kernel ridge regression."""
    unseen = np.setdiff1d(np.arange(len(weights)), seen)
    if len(unseen) and has_parts.nnz:
        kernel = (has_parts @ has_parts[seen].T).toarray() ** 2  # parts, and pairs of them
        fitted = np.linalg.solve(kernel[seen] + np.eye(len(seen)), weights[seen])
        weights[unseen] = kernel[unseen] @ fitted


def _weight_cells(
    starts: np.ndarray,
    features: np.ndarray,
    target_starts: np.ndarray,
    targets: np.ndarray,
    members: "csr_array",
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (feature, unit) pairs that get a weight, and whether each is in a full row.

    A feature of two forms or more has one for each of their units, or for all if those are many.
    """
    from scipy.sparse import csr_array

    n_states, n_units = members.shape
    keys, numbers, n_forms = np.unique(features, return_inverse=True, return_counts=True)
    has = csr_array((np.ones(len(numbers)), numbers, starts), (len(starts) - 1, len(keys)))
    entries = np.ones(len(targets)), targets, np.r_[0, target_starts]  # row 0: the commonest forms
    seen = csr_array(has[:, n_forms > 1].T @ csr_array(entries, (len(starts), n_states))[1:])
    is_full = np.diff(seen.indptr) > DENSE_SHARE * n_states
    rows, units = (seen @ members).nonzero()
    dense = np.flatnonzero(is_full)[:, None] * n_units + np.r_[:n_states, n_states + 1 : n_units]
    sparse = (rows.astype(np.int64) * n_units + units)[~is_full[rows]]
    rows, units = np.divmod(np.sort(np.r_[sparse, dense.ravel()]), n_units)
    return keys[n_forms > 1][rows], units.astype(np.int16), is_full[rows]
