"""spaCy's four serialisation methods, for anything that saves as one model file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from .. import storage

SavedT = TypeVar("SavedT", bound="Saved")


class Saved:
    """A subclass gives `kind`, `format_version`, `to_payload` and `from_payload`."""

    kind: ClassVar[str]
    format_version: ClassVar[int]
    migrations: ClassVar[dict[int, storage.Migration]] = {}

    def to_payload(self) -> dict[str, Any]:
        raise NotImplementedError

    def from_payload(self, payload: dict[str, Any]) -> None:
        """Check and build everything first and assign last, so that a failure changes nothing."""
        raise NotImplementedError

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return storage.pack(self.kind, self.format_version, self.to_payload())

    def from_bytes(self: SavedT, data: bytes, *, exclude: Iterable[str] = ()) -> SavedT:
        return self._open(data, "the given bytes")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        data = self.to_bytes()
        Path(path).mkdir(parents=True, exist_ok=True)
        with storage.replacing(Path(path) / "model") as file:
            file.write(data)

    def from_disk(self: SavedT, path: str | Path, *, exclude: Iterable[str] = ()) -> SavedT:
        file = Path(path) / "model"
        return self._open(file.read_bytes(), file)

    def _open(self: SavedT, data: bytes, source: object) -> SavedT:
        kind, version = self.kind, self.format_version
        storage.unpack(data, kind, version, self.from_payload, source, self.migrations)
        return self
