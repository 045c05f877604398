"""Fetch the files of a treebank, and check them."""

import hashlib
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import requests

from ...core.options import option
from .catalogue import Treebank

GITHUB = "https://raw.githubusercontent.com/UniversalDependencies"
MAX_BYTES = 300_000_000  # over 600 to each word of the largest treebank, where 100 is usual
TIMEOUT = 30  # seconds without an answer

# Wraps a file's pieces, given its name and its size if that is known.
Progress = Callable[[Iterable[bytes], str, int | None], Iterable[bytes]]


def check_mirror(mirror: str | None) -> str:
    """The address under which the repositories lie."""
    if mirror is not None and not re.match(r"(?i)https?://[^/]", mirror):
        raise ValueError(f"{option('mirror')} must be a URL that starts with http:// or https://.")
    return (mirror or GITHUB).rstrip("/")


def fetch(treebank: Treebank, base: str, folder: Path, progress: Progress) -> dict[str, Path]:
    """Write a treebank's files to a folder, and return the path of each split that it has.

    Raises:
        OSError: A file cannot be fetched or written, or is not the one in the catalogue.
    """
    paths = {}
    for name, expected in treebank.hashes.items():
        url = f"{base}/{treebank.repository}/{treebank.commit}/{name}"
        data = _get(url, name, progress)
        if (found := git_blob_hash(data)) != expected:
            raise OSError(
                f"{_shown(url)} is not the published file: its hash is {found}, and should be "
                f"{expected}. Nothing was kept. Try again, or give another {option('mirror')}."
            )
        path = paths[Path(name).stem.rpartition("-")[2]] = folder / name
        try:
            path.write_bytes(data)
        except OSError as error:
            raise OSError(f"cannot write to {folder.parent}: {error.strerror}.") from error
    return paths


def git_blob_hash(data: bytes | bytearray) -> str:
    """What `git hash-object` gives."""
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def _get(url: str, name: str, progress: Progress) -> bytearray:
    data = bytearray()
    try:
        with requests.get(url, stream=True, timeout=TIMEOUT) as response:
            if not response.ok:
                raise OSError(
                    f"cannot fetch {_shown(url)}: the server answers {response.status_code} "
                    f"{response.reason}."
                )
            length = response.headers.get("Content-Length", "")
            is_plain = length.isdecimal() and "Content-Encoding" not in response.headers
            size = int(length) if is_plain else None
            for piece in progress(response.iter_content(1 << 16), name, size):
                data += piece
                if len(data) > MAX_BYTES:
                    raise OSError(f"{_shown(url)} is no treebank: it exceeds {MAX_BYTES:,} bytes.")
    except requests.RequestException as error:
        raise ConnectionError(
            f"cannot fetch {_shown(url)}: {_first_cause(error)}. Check the network and any proxy "
            f"(HTTPS_PROXY, HTTP_PROXY), or give another {option('mirror')}."
        ) from error
    return data


def _first_cause(error: BaseException) -> str:
    """Such as "Connection refused", without the three libraries' errors that wrap it."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return _shown(getattr(error, "strerror", None) or str(error)).rstrip(".")


def _shown(text: str) -> str:
    """Without the user name and password that a URL may hold."""
    return re.sub(r"://[^/\s]*@", "://", text)
