"""Sequence labelling for spaCy with hidden Markov models and their relatives."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

try:
    from .lattice import NoPathError
except ImportError as error:
    raise ImportError(
        "spacy_hmm's compiled part is missing. In a checkout, build it with `pip install -e .`, "
        "or run Python from another folder so that it finds the installed copy."
    ) from error

from .core.storage import ModelFileError
from .hmm import Rows, smoothers

if TYPE_CHECKING:
    from . import formats
    from .crf.estimator import CRF
    from .hmm.discrete import HMM
    from .workflows.annotating import annotate
    from .workflows.distill.distillation import distill
    from .workflows.download.downloading import download
    from .workflows.evaluate.audit import audit
    from .workflows.evaluate.evaluation import evaluate
    from .workflows.load.loading import load
    from .workflows.save.folder import save
    from .workflows.train.correcting import learn
    from .workflows.train.training import train
    from .workflows.user_work import read_user_work

__all__ = [
    "CRF",
    "HMM",
    "ModelFileError",
    "NoPathError",
    "Rows",
    "annotate",
    "audit",
    "distill",
    "download",
    "evaluate",
    "formats",
    "learn",
    "load",
    "read_user_work",
    "save",
    "smoothers",
    "train",
]

# spaCy imports this package whenever it makes a Language, so these load only when asked for.
_HOMES = {
    "CRF": ".crf.estimator",
    "HMM": ".hmm.discrete",
    "annotate": ".workflows.annotating",
    "audit": ".workflows.evaluate.audit",
    "distill": ".workflows.distill.distillation",
    "download": ".workflows.download.downloading",
    "evaluate": ".workflows.evaluate.evaluation",
    "learn": ".workflows.train.correcting",
    "load": ".workflows.load.loading",
    "read_user_work": ".workflows.user_work",
    "save": ".workflows.save.folder",
    "train": ".workflows.train.training",
}


def __getattr__(name: str) -> Any:
    if name == "formats":
        return import_module(".formats", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
