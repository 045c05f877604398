"""The models that come with the package, which a component uses until it is trained or loaded."""

import mmap
import sys
from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import srsly

from .migrations import FORMATS

T = TypeVar("T")

DATA = Path(__file__).parents[1] / "data"
LABELS = DATA / "labels.json"


def bundled_path(lang: str, kind: str, morph: bool = False) -> Path:
    """Where the model of this kind is kept for a language. With `morph`, the one with features."""
    return DATA / (f"{lang}_morph.{kind}" if morph else f"{lang}.{kind}")


@cache
def find_bundled(lang: str, kind: str, morph: bool = False) -> Path | None:
    """As `bundled_path`, or None if there is none. A model with no features may have to do."""
    paths = bundled_path(lang, kind, morph), bundled_path(lang, kind)
    return next((path for path in paths if path in DATA.iterdir()), None)


@lru_cache(maxsize=16)
def load_bundled(path: Path, build: Callable[..., T], *arguments: Hashable) -> T:
    """Return `build(payload, *arguments)` for a bundled file.

    The pipelines of a process share the result, so nothing may change it.
    """
    # Mapping is quicker than reading, and processes share the memory. It is safe only for the
    # package's own files, which, like its compiled modules, are not overwritten while in use.
    data = np.memmap(path, np.uint8, "r")
    built = FORMATS[path.suffix[1:]].loads(data, lambda payload: build(payload, *arguments), path)
    # Checking has read every page, and most texts need few of them. The rest need not stay.
    if sys.platform != "win32":
        data.base.madvise(mmap.MADV_DONTNEED)  # type: ignore[union-attr]
    return built


@cache
def bundled_labels(path: Path) -> tuple[str, ...]:
    """A bundled model's labels, from an index, since spaCy asks even if another is to be loaded."""
    return tuple(srsly.read_json(LABELS)[path.name])


def with_bundled_boundaries(hmm: dict[str, Any], lang: str) -> dict[str, Any]:
    """The payload of a bundled HMM, with the boundary model that its language's taggers share."""
    path = find_bundled(lang, "boundaries")
    return hmm | {"boundaries": load_bundled(path, dict)} if path else hmm


def no_model_error(name: str, lang: str) -> ValueError:
    """The error for a component that is untrained, in a language that has no bundled model."""
    return ValueError(
        f"'{name}' has no model for the language '{lang}'. Train it with "
        "`initialize(lambda: examples, nlp=nlp)`, `spacy train` or `spacy-hmm train`."
    )
