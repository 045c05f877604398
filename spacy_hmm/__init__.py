"""Sequence labelling for spaCy with hidden Markov models and their relatives."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

try:
    from .lattice import NoPathError
except ModuleNotFoundError as error:
    raise ImportError(
        "spacy_hmm's compiled part is missing. In a checkout, build it with `pip install -e .`, "
        "or run Python from another folder so that it finds the installed copy."
    ) from error

from .core.storage import ModelFileError
from .hmm import Rows, smoothers

if TYPE_CHECKING:
    from .cli.download import download
    from .crf.estimator import CRF
    from .hmm.discrete import HMM
    from .workflows.bundled import load
    from .workflows.distill.distillation import distill

__all__ = [
    "CRF",
    "HMM",
    "ModelFileError",
    "NoPathError",
    "Rows",
    "distill",
    "download",
    "load",
    "smoothers",
]

# spaCy imports this package whenever it makes a Language, so these load only when asked for.
_HOMES = {
    "CRF": ".crf.estimator",
    "HMM": ".hmm.discrete",
    "distill": ".workflows.distill.distillation",
    "download": ".cli.download",
    "load": ".workflows.bundled",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
