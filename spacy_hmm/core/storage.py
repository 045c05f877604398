"""The envelope of every saved model: signature, checksum, kind and format version."""

import os
import secrets
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
import srsly
from numpy.typing import DTypeLike

T = TypeVar("T")
Migration = Callable[[dict[str, Any]], dict[str, Any]]

SIGNATURE = b"spacy_hmm\n"
MAX_UNPACKED_BYTES = 1 << 30


class ModelFileError(ValueError):
    """A saved model is damaged, of another kind, or from a newer release."""


@dataclass(frozen=True)
class ModelFormat:
    """One kind of model file. Everything that is saved goes through one of these.

    Attributes:
        kind: The name that the file carries, so that one model is not taken for another.
        version: The format version that is written.
        migrations: For each older version, a function from its payload to that of the next.
    """

    kind: str
    version: int
    migrations: Mapping[int, Migration] = field(default_factory=dict)

    def dumps(self, payload: Mapping[str, Any]) -> bytes:
        """The file's bytes for a payload of plain data. Arrays go in through `pack_array`."""
        message = srsly.msgpack_dumps(
            {"kind": self.kind, "version": self.version, "payload": payload}
        )
        if len(message) > MAX_UNPACKED_BYTES:
            raise ValueError(f"The model exceeds the limit of {MAX_UNPACKED_BYTES:,} bytes.")
        return SIGNATURE + zlib.compress(message)

    def loads(
        self, data: bytes, build: Callable[[dict[str, Any]], T], source: object = "the given bytes"
    ) -> T:
        """Open what `dumps` gave, migrate it, and return `build(payload)`.

        `build` must check all that compiled code relies on.

        Raises:
            ModelFileError: The data is no such model, or `build` raised on a malformed payload.
                The message names `source`.
        """
        try:
            return build(self._current_payload(srsly.msgpack_loads(_inflate(data))))
        except ValueError as error:
            cause = str(error).rstrip(".") or "it is damaged"
            raise ModelFileError(f"Cannot load {self.kind} from {source}: {cause}.") from error
        except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
            raise ModelFileError(
                f"Cannot load {self.kind} from {source}: it is damaged ({error!r})."
            ) from error

    def write(self, path: str | Path, payload: Mapping[str, Any]) -> None:
        """Save a payload to a file, whole or not at all."""
        data = self.dumps(payload)
        with replacing(Path(path)) as file:
            file.write(data)

    def read(self, path: str | Path, build: Callable[[dict[str, Any]], T]) -> T:
        """As `loads`, from a file."""
        return self.loads(Path(path).read_bytes(), build, path)

    def _current_payload(self, message: dict[str, Any]) -> dict[str, Any]:
        payload, version = message["payload"], message["version"]
        if message["kind"] != self.kind:
            raise ValueError(f"it holds a model of another kind, {message['kind']!r}")
        if version > self.version:
            raise ValueError(
                f"its format version is {version}, and this release reads up to {self.version}. "
                "Upgrade spacy_hmm"
            )
        while version in self.migrations:
            payload, version = self.migrations[version](payload), version + 1
        if version != self.version:
            raise ValueError(f"no release wrote format version {message['version']}")
        return payload


def _inflate(data: bytes) -> bytes:
    if not SIGNATURE.startswith(data[: len(SIGNATURE)]):
        raise ValueError("it is not a spacy_hmm model")
    stream = zlib.decompressobj()
    try:
        message = stream.decompress(data[len(SIGNATURE) :], MAX_UNPACKED_BYTES + 1)
    except zlib.error as error:
        raise ValueError("it is damaged or was altered (its checksum fails)") from error
    if len(message) > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
    if not stream.eof:
        raise ValueError("it is truncated")
    if stream.unused_data:
        raise ValueError("it was altered (other data follows its end)")
    return message


def pack_array(array: np.ndarray, dtype: DTypeLike) -> bytes:
    """Return an array's items as little-endian bytes of this type.

    All the first bytes come first, then all the second ones, and so on, which compresses best.
    """
    items = np.ascontiguousarray(array, dtype=np.dtype(dtype).newbyteorder("<")).reshape(-1, 1)
    return items.view(np.uint8).T.tobytes()


def unpack_array(data: bytes, dtype: DTypeLike) -> np.ndarray:
    """The flat array that `pack_array` wrote. The file never chooses the type."""
    stored = np.dtype(dtype).newbyteorder("<")
    if len(data) % stored.itemsize:
        raise ValueError("it is damaged (an array is cut short)")
    planes = np.frombuffer(data, np.uint8).reshape(stored.itemsize, len(data) // stored.itemsize)
    return np.frombuffer(planes.T.tobytes(), stored).astype(dtype)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is written whole."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()
