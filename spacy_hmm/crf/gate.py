"""What picks a recogniser's candidates when it has no HMM: a test of whether a word may be a name.

Most words are plainly outside any entity, and get that label unscored. The gate is a logistic
regression on the templates that read a single word, so its score is a sum of one number for each
word near by.
"""

import numpy as np

from ..core.states import UNLABELLED
from .objective import Objective, TrainingData
from .ragged import Ragged, starts_of
from .templates import Strings, Templates
from .training import TrainingSettings, train
from .weights import Weights

LEAST_LOG_ODDS = -3.25  # of being in an entity, for a word to pass: about 4 in 100
PARTS = np.array([[-1], [0]], np.int32)  # outside scores nothing, and inside has the weights


def fit_gate(
    templates: Templates,
    sources: dict[str, Strings],
    labels: np.ndarray,
    sentences: np.ndarray,
    offsets: np.ndarray,
    settings: TrainingSettings,
) -> tuple[Weights, np.ndarray]:
    """Return weights that sum to more than 0 where a word passes, and flags for those that do.

    `labels` is 0 outside entities. `sentences` bounds the templates, and `offsets` the minibatches.
    """
    both = Ragged.every_label(len(labels), 2)
    names, attributes = templates.of_one_slot().collect(sources, sentences, both.starts)
    agrees = (np.column_stack([labels == 0, labels > 0]) | (labels == UNLABELLED)[:, None]).ravel()
    rows = Ragged.of(np.ones(len(names), int), np.zeros(len(names)))
    no_steps = np.zeros((3, 3), bool)
    objective = Objective(rows, PARTS, no_steps, no_steps, np.zeros(2))
    own = TrainingSettings(c1=2 * settings.c1, c2=1, learn_rate=0.5, seed=settings.seed)
    parameters, _ = train(TrainingData(offsets, attributes, both, agrees), objective, own)
    parameters[names.index("bias")] -= LEAST_LOG_ODDS
    passes = objective.scorer.score(parameters, attributes, both)[1::2] > 0
    return objective.weights(parameters, names), passes


def gated_candidates(passes: np.ndarray, n_labels: int) -> Ragged:
    """Every label for the words that pass the gate, and label 0 for the rest."""
    lengths = np.where(passes, n_labels, 1)
    labels = np.arange(lengths.sum()) - np.repeat(starts_of(lengths)[:-1], lengths)
    return Ragged.of(lengths, labels, np.zeros(len(labels)))
