"""The models that come with the package, which a component uses until it is trained or loaded."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from ..core.storage import ModelFormat

DATA = Path(__file__).parents[1] / "data"


def bundled_path(lang: str, kind: str, morph: bool = False) -> Path:
    """Where the model of this kind is kept for a language. With `morph`, the one with features."""
    return DATA / f"{lang}{'_morph' * morph}.{kind}"


@cache
def find_bundled(lang: str, kind: str, morph: bool = False) -> Path | None:
    """As `bundled_path`, or None if there is none. A model with no features may have to do."""
    paths = bundled_path(lang, kind, morph), bundled_path(lang, kind)
    return next((path for path in paths if path in DATA.iterdir()), None)


_labels: dict[Path, tuple[str, ...]] = {}


def bundled_labels(
    path: Path, format: ModelFormat, read: Callable[[dict[str, Any]], tuple[str, ...]]
) -> tuple[str, ...]:
    """What `read` finds in the file's payload. spaCy asks often, and no model need be built."""
    if path not in _labels:
        _labels[path] = format.read(path, read)
    return _labels[path]
