"""The envelope of every saved model: signature, checksum, kind and format version.

A file is the signature and a compressed MessagePack message, followed by any arrays that have to
open quickly. Those are not compressed, and a loaded model uses them where they lie.
"""

import os
import secrets
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar, get_type_hints

import numpy as np
import srsly
from numpy.typing import DTypeLike

T = TypeVar("T")
Migration = Callable[[dict[str, Any]], dict[str, Any]]

SIGNATURE = b"spacy_hmm\n"
MAX_UNPACKED_BYTES = 1 << 30
ALIGNMENT = 16  # of each uncompressed array within the file
CHUNK_BYTES = 1 << 18  # zlib copies whatever follows its stream, so it is given a little at a time

_ALTERED = "it is damaged or was altered (its checksum fails)"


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
        """The file's bytes for a payload. Arrays go in through `pack_array` or `pack_record`."""
        return encode({"kind": self.kind, "version": self.version, "payload": payload})

    def loads(
        self,
        data: bytes | np.ndarray,
        build: Callable[[dict[str, Any]], T],
        source: object = "the given bytes",
    ) -> T:
        """Open what `dumps` gave, migrate it, and return `build(payload)`.

        `build` must check all that compiled code relies on.

        Raises:
            ModelFileError: The data is no such model, or `build` raised on a malformed payload.
                The message names `source`.
        """
        with refusing_damage(f"{self.kind} from {source}"):
            return build(self._current_payload(decode(data)))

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


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    """A context that turns the errors which a malformed payload causes into a ModelFileError."""
    try:
        yield
    except ValueError as error:
        cause = str(error).rstrip(".") or "it is damaged"
        raise ModelFileError(f"Cannot load {what}: {cause}.") from error
    except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ModelFileError(f"Cannot load {what}: it is damaged ({error!r}).") from error


def encode(message: dict[str, Any]) -> bytes:
    """The bytes of a message. An array of bytes in one of its nested dicts stays uncompressed."""
    arrays: dict[tuple[str, ...], np.ndarray] = {}
    message = _without_arrays(message, (), arrays)
    if arrays:
        message["arrays"] = [(keys, len(raw), zlib.crc32(raw.data)) for keys, raw in arrays.items()]
    head = srsly.msgpack_dumps(message)
    if len(head) > MAX_UNPACKED_BYTES:
        raise ValueError(f"The model exceeds the limit of {MAX_UNPACKED_BYTES:,} bytes.")
    parts: list[bytes | memoryview] = [SIGNATURE, zlib.compress(head)]
    for raw in arrays.values():
        parts += [bytes(-sum(map(len, parts)) % ALIGNMENT), raw.data]
    return b"".join(parts)


def _without_arrays(
    tree: dict[str, Any], keys: tuple[str, ...], arrays: dict[tuple[str, ...], np.ndarray]
) -> dict[str, Any]:
    """Copy nested dicts, and move each array into `arrays` under the keys that lead to it."""
    rest = {}
    for key, value in tree.items():
        if isinstance(value, np.ndarray):
            arrays[(*keys, key)] = value
        elif isinstance(value, dict):
            rest[key] = _without_arrays(value, (*keys, key), arrays)
        else:
            rest[key] = value
    return rest


def decode(data: bytes | np.ndarray) -> dict[str, Any]:
    """The message that `encode` was given. Its arrays are read-only views of `data`."""
    file = np.frombuffer(data if isinstance(data, np.ndarray) else bytes(data), np.uint8)
    file.flags.writeable = False
    head, end = _inflate(file.data)
    message = srsly.msgpack_loads(head)
    for (*keys, last), size, checksum in message.pop("arrays", ()):
        start = end + -end % ALIGNMENT
        if start + size > len(file):
            raise ValueError("it is truncated")
        raw = file[start : start + size]
        if size < 0 or file[end:start].any() or zlib.crc32(raw.data) != checksum:
            raise ValueError(_ALTERED)
        reduce(getitem, keys, message)[last], end = raw, start + size
    if end < len(file):
        raise ValueError("it was altered (other data follows its end)")
    return message


def _inflate(file: memoryview) -> tuple[bytes, int]:
    """Return a file's packed message, and the place where its compressed form ends."""
    if not SIGNATURE.startswith(file[: len(SIGNATURE)]):
        raise ValueError("it is not a spacy_hmm model")
    stream, parts, room = zlib.decompressobj(), [], MAX_UNPACKED_BYTES
    for start in range(len(SIGNATURE), len(file), CHUNK_BYTES):
        chunk = file[start : start + CHUNK_BYTES]
        try:
            parts.append(stream.decompress(chunk, room + 1))
        except zlib.error as error:
            raise ValueError(_ALTERED) from error
        if (room := room - len(parts[-1])) < 0:
            raise ValueError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
        if stream.eof:
            return b"".join(parts), start + len(chunk) - len(stream.unused_data)
    raise ValueError("it is truncated")


class Items(NamedTuple):
    """In `Annotated`, the type of an array's items in a file, and the range that they lie in."""

    dtype: DTypeLike
    bounds: tuple[float, float] | None = None


def pack_record(record: Any, compress: bool = False) -> dict[str, Any]:
    """Plain data for a NamedTuple whose arrays are annotated with `Items`.

    Unless asked to `compress`, the file holds them as they are, which is the quickest to open.
    """
    payload = {}
    for name, items in _items_of(type(record)).items():
        array = getattr(record, name)
        stored = np.ascontiguousarray(array, np.dtype(items.dtype).newbyteorder("<"))
        data = stored.tobytes() if compress else stored.reshape(-1).view(np.uint8)
        payload[name] = {"shape": array.shape, "bytes": data}
    return payload


def unpack_record(payload: dict[str, Any], cls: type[T]) -> T:
    """The record that `pack_record` was given, with no array copied.

    Raises:
        ValueError: An item is out of its bounds. The shapes are left to the caller to check.
    """
    arrays = {}
    for name, (dtype, bounds) in _items_of(cls).items():
        stored = np.frombuffer(payload[name]["bytes"], np.dtype(dtype).newbyteorder("<"))
        arrays[name] = array = stored.astype(dtype, copy=False).reshape(payload[name]["shape"])
        if bounds and array.size and not (bounds[0] <= array.min() and array.max() <= bounds[1]):
            raise ValueError(f"its table {name!r} is damaged")
    return cls(**arrays)


def _items_of(cls: type) -> dict[str, Items]:
    hints = get_type_hints(cls, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items()}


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
