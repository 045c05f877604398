"""Linear-chain conditional random fields: features, training and weights."""

from .attributes import Attributes
from .guide import HMMPosteriors, folds
from .stack import FeatureInputs, LabelScheme, Recipe, StackedCRF, fit_stack
from .templates import Strings, Templates
from .training import TrainingSettings
from .weights import STEP, THRESHOLD

__all__ = [
    "STEP",
    "THRESHOLD",
    "Attributes",
    "FeatureInputs",
    "HMMPosteriors",
    "LabelScheme",
    "Recipe",
    "StackedCRF",
    "Strings",
    "Templates",
    "TrainingSettings",
    "fit_stack",
    "folds",
]
