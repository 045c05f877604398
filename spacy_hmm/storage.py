"""The envelope of every saved model: signature, checksum, kind and format version."""

import os
import secrets
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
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


def pack(kind: str, version: int, payload: Mapping[str, Any]) -> bytes:
    """Serialise plain data. Arrays go in through `pack_array`."""
    message = srsly.msgpack_dumps({"kind": kind, "version": version, "payload": payload})
    if len(message) > MAX_UNPACKED_BYTES:
        raise ValueError(f"The model exceeds the limit of {MAX_UNPACKED_BYTES:,} bytes.")
    return SIGNATURE + zlib.compress(message)


def unpack(
    data: bytes,
    kind: str,
    version: int,
    build: Callable[[dict[str, Any]], T],
    source: object = "the given bytes",
    migrations: Mapping[int, Migration] = {},
) -> T:
    """Open what `pack` wrote and return `build(payload)`.

    `build` must check all that compiled code relies on. Whatever it raises on a malformed
    payload reaches the user as a ModelFileError that names `source`. `migrations[v]` turns a
    payload of version v into one of the next.
    """
    try:
        message = srsly.msgpack_loads(_inflate(data))
        if message["kind"] != kind:
            raise ValueError(f"it holds a model of another kind, {message['kind']!r}")
        if message["version"] > version:
            raise ValueError(
                f"its format version is {message['version']}, and this release reads up to "
                f"{version}. Upgrade spacy_hmm"
            )
        payload, reached = message["payload"], message["version"]
        while reached in migrations:
            payload, reached = migrations[reached](payload), reached + 1
        if reached != version:
            raise ValueError(f"no release wrote format version {message['version']}")
        return build(payload)
    except ValueError as error:
        cause = str(error).rstrip(".") or "it is damaged"
        raise ModelFileError(f"Cannot load {kind} from {source}: {cause}.") from error
    except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ModelFileError(
            f"Cannot load {kind} from {source}: it is damaged ({error!r})."
        ) from error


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
    """Little-endian, with the items' first bytes together, and so on: that compresses best."""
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
