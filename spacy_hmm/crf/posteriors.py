"""What an HMM tells a CRF: the labels worth scoring, how likely each is, and the sentences."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.states import UNLABELLED
from ..hmm import WordHMM
from ..lattice import Lattice
from .pruning import prune_marginals
from .ragged import Ragged
from .templates import Strings

N_FOLDS = 5
TRAINING_BEAM, TRAINING_MAX_STATES = 11.0, 64
# A label's posterior is known less well the nearer it is to the edge of the HMM's beam.
SHARE_OF_BEAM = 0.8
# The screen leaves so few states that a wider beam costs little, and makes up for what it drops.
SCREEN_WIDENING, WIDEST_SCREENED_BEAM = 2.0, 8.0


class Trust(NamedTuple):
    """How far a CRF follows its HMM.

    Attributes:
        weight: That of a label's log posterior, less that of the token's best.
        n_always: So many labels, from the first on, are never pruned.
    """

    weight: float
    n_always: int


class HMMPosteriors(NamedTuple):
    """An HMM's opinion of a run of tokens.

    Attributes:
        candidates: Each token's plausible labels, with the HMM's share of their scores.
        best: Each token's likeliest label.
        boundaries: 1 where a sentence starts, and elsewhere -1.
    """

    candidates: Ragged
    best: np.ndarray
    boundaries: np.ndarray

    @classmethod
    def of(
        cls, lattice: Lattice, boundaries: np.ndarray, beam: float | None, trust: Trust
    ) -> "HMMPosteriors":
        """Run forward-backward on an HMM's lattice, and keep the labels well within `beam`."""
        marginals = lattice.quick_marginals()
        *candidates, best, boundaries = prune_marginals(marginals, boundaries, reach(beam), *trust)
        return cls(Ragged(*candidates), best, boundaries)


def reach(beam: float | None) -> float:
    """How many nats a label's posterior may lie behind the best, for the CRF to score it."""
    return SHARE_OF_BEAM * (beam or math.inf)


def screened_beam(beam: float | None) -> float | None:
    """The beam of an HMM that has its screen on. One that is too wide for the screen is kept."""
    return beam and max(beam, min(beam + SCREEN_WIDENING, WIDEST_SCREENED_BEAM))


def jackknife(
    fit_hmm: Callable[[np.ndarray], WordHMM],
    words: Strings,
    labels: np.ndarray,
    boundaries: np.ndarray,
    trust: Trust,
    screen: bool,
) -> HMMPosteriors:
    """Posteriors on each fold of a corpus from an HMM that has not seen it, as on new text.

    `fit_hmm` takes a label for each word of the corpus.
    """
    (keys, spell), parts = words, []
    beam = WIDEST_SCREENED_BEAM if screen else TRAINING_BEAM
    for start, stop in pairwise(folds(np.flatnonzero(boundaries > 0))):
        others = labels.copy()
        others[start:stop] = UNLABELLED
        hmm = fit_hmm(others if (others != UNLABELLED).any() else labels)
        within = boundaries[start : stop + 1]
        spell_within = partial(_spell_from, spell, start)
        scores = hmm.scores(keys[start:stop], within, spell_within, screen=screen)
        lattice = Lattice(scores, within, beam=beam, max_states=TRAINING_MAX_STATES)
        parts.append(HMMPosteriors.of(lattice, within, TRAINING_BEAM, trust))
    candidates, best, _ = zip(*parts, strict=True)
    return HMMPosteriors(Ragged.concatenate(candidates), np.concatenate(best), boundaries)


def _spell_from(spell: Callable[[int], str], start: int, i: int) -> str:
    return spell(start + i)


def folds(offsets: np.ndarray, n: int = N_FOLDS) -> list[int]:
    """Those of the sentences' `offsets` that cut a corpus into n runs of about one length.

    Runs, unlike random samples, keep the rare words of one text together.
    """
    wanted = np.linspace(0, offsets[-1], n + 1)
    return np.unique(offsets[np.searchsorted(offsets, wanted)]).tolist()
