"""Linear-chain conditional random fields.

The words are CRFsuite's. An *attribute* is something observed at a token, such as "the suffix is
-ing". A *feature* pairs an attribute with a label, or with a *part* of one, and has a weight. A
token's *candidates* are the labels that are scored there.

`estimator.CRF` takes attributes as dicts. `StackedCRF` derives them from words by `Templates`, and
takes its candidates from an HMM or a gate. Both train through `training.train` and keep `Weights`.
"""

from .attributes import Attributes
from .gazetteer import MAX_LISTS, UNTYPED, Gazetteer, NameMatches
from .name_matcher import LONGEST_NAME, hash_words
from .posteriors import HMMPosteriors, folds, reach, screened_beam
from .stack import FeatureInputs, LabelScheme, Recipe, StackedCRF, fit_stack, settled
from .templates import Strings, Templates
from .training import TrainingSettings
from .weights import STEP, THRESHOLD

__all__ = [
    "LONGEST_NAME",
    "MAX_LISTS",
    "STEP",
    "THRESHOLD",
    "UNTYPED",
    "Attributes",
    "FeatureInputs",
    "Gazetteer",
    "HMMPosteriors",
    "LabelScheme",
    "NameMatches",
    "Recipe",
    "StackedCRF",
    "Strings",
    "Templates",
    "TrainingSettings",
    "fit_stack",
    "folds",
    "hash_words",
    "reach",
    "screened_beam",
    "settled",
]
