"""spaCy's four serialisation methods, for a component or a tokenizer that saves as one file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from ..core.storage import ModelFormat

SavedT = TypeVar("SavedT", bound="Saved")

MODEL_FILE = "model"


class Saved:
    """A subclass gives `format`, `to_payload` and `from_payload`."""

    format: ModelFormat

    def to_payload(self) -> dict[str, Any]:
        """All that is saved, as plain data."""
        raise NotImplementedError

    def from_payload(self, payload: dict[str, Any]) -> None:
        """Check and build everything first and assign last, so that a failure changes nothing."""
        raise NotImplementedError

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the model file's bytes. `exclude`, which spaCy passes, has no effect."""
        return self.format.dumps(self.to_payload())

    def from_bytes(self: SavedT, data: bytes, *, exclude: Iterable[str] = ()) -> SavedT:
        """Load what `to_bytes` gave, and return this object.

        Args:
            data: The bytes.
            exclude: Has no effect.

        Raises:
            ModelFileError: The data is damaged, of another kind or too new. Nothing is changed.
        """
        self.format.loads(data, self.from_payload)
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Write the model file, whole or not at all.

        Args:
            path: A folder, which is made if need be.
            exclude: Has no effect.

        Raises:
            OSError: It cannot be written. An earlier file is left as it was.
        """
        Path(path).mkdir(parents=True, exist_ok=True)
        self.format.write(Path(path) / MODEL_FILE, self.to_payload())

    def from_disk(self: SavedT, path: str | Path, *, exclude: Iterable[str] = ()) -> SavedT:
        """Load what `to_disk` wrote, and return this object.

        Args:
            path: The folder.
            exclude: Has no effect.

        Raises:
            ModelFileError: The file is damaged, of another kind or too new. Nothing is changed.
        """
        self.format.read(Path(path) / MODEL_FILE, self.from_payload)
        return self
