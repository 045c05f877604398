"""What an HMM tells a CRF: the labels worth scoring, how likely each is, and the sentences."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.states import UNLABELLED
from ..hmm import WordHMM
from ..lattice import Lattice
from .pruning import prune_marginals
from .ragged import Ragged

N_FOLDS = 5
TRAINING_BEAM, TRAINING_MAX_STATES = 11.0, 64
# A label's posterior is known less well the nearer it is to the edge of the HMM's beam.
SHARE_OF_BEAM = 0.8


class HMMPosteriors(NamedTuple):
    """An HMM's opinion of a run of tokens.

    Attributes:
        candidates: Each token's plausible labels, with their log posteriors less that of the best.
        best: Each token's likeliest label.
        boundaries: 1 where a sentence starts, and elsewhere -1.
    """

    candidates: Ragged
    best: np.ndarray
    boundaries: np.ndarray

    @classmethod
    def of(cls, lattice: Lattice, boundaries: np.ndarray, beam: float | None) -> "HMMPosteriors":
        """Run forward-backward on an HMM's lattice, made with these `boundaries` and `beam`."""
        reach = SHARE_OF_BEAM * (beam or math.inf)
        *candidates, best, boundaries = prune_marginals(lattice.marginals()[0], boundaries, reach)
        return cls(Ragged(*candidates), best, boundaries)

    def with_background(self, label: int, floor: float) -> Ragged:
        """As `candidates`, but with `label` at every token, and no value below `floor`."""
        candidates = self.candidates
        lacks = np.ones(len(self.best), bool)
        lacks[candidates.owners()[candidates.ids == label]] = False
        places = candidates.starts[:-1][lacks]
        return Ragged.of(
            candidates.lengths() + lacks,
            np.insert(candidates.ids, places, label),
            np.insert(candidates.values.clip(floor), places, floor),
        )

    def for_every_label(self, n_labels: int, floor: float) -> Ragged:
        """As `candidates`, but with all labels at every token, and no value below `floor`."""
        every = Ragged.every_label(len(self.best), n_labels, floor)
        cells = every.starts[self.candidates.owners()] + self.candidates.ids
        every.values[cells] = self.candidates.values.clip(floor)
        return every


def jackknife(
    fit_hmm: Callable[[np.ndarray], WordHMM],
    keys: np.ndarray,
    spell: Callable[[int], str],
    labels: np.ndarray,
    boundaries: np.ndarray,
) -> HMMPosteriors:
    """Posteriors on each fold of a corpus from an HMM that has not seen it, as on new text.

    `fit_hmm` takes a label for each word of the corpus. `spell(i)` is the word with `keys[i]`.
    """
    parts = []
    for start, stop in pairwise(folds(np.flatnonzero(boundaries > 0))):
        others = labels.copy()
        others[start:stop] = UNLABELLED
        hmm = fit_hmm(others if (others != UNLABELLED).any() else labels)
        within = boundaries[start : stop + 1]
        scores = hmm.scores(keys[start:stop], within, lambda i, start=start: spell(start + i))  # type: ignore[misc]
        lattice = Lattice(scores, within, beam=TRAINING_BEAM, max_states=TRAINING_MAX_STATES)
        parts.append(HMMPosteriors.of(lattice, within, TRAINING_BEAM))
    candidates, best, _ = zip(*parts, strict=True)
    return HMMPosteriors(Ragged.concatenate(candidates), np.concatenate(best), boundaries)


def folds(offsets: np.ndarray) -> list[int]:
    """Those of the sentences' `offsets` that cut a corpus into N_FOLDS runs of about one length.

    Runs, unlike random samples, keep the rare words of one text together.
    """
    wanted = np.linspace(0, offsets[-1], N_FOLDS + 1)
    return np.unique(offsets[np.searchsorted(offsets, wanted)]).tolist()
