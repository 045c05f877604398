"""Fetch the files of a treebank, and check them."""

import hashlib
import re
from pathlib import Path
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from ...core.options import option
from ...core.reporting import logger, progress
from ...core.storage import replacing
from .catalogue import Treebank

GITHUB = "https://raw.githubusercontent.com/UniversalDependencies"
MAX_BYTES = 300_000_000  # over 600 to each word of the largest treebank, where 100 is usual
TIMEOUT = 30  # seconds without an answer
RETRIES = 5
LONGEST_PAUSE = 300  # seconds that a busy server may ask us to wait


def check_mirror(mirror: str | None) -> str:
    """The address under which the repositories lie."""
    if mirror is not None and not re.match(r"(?i)https?://[^/]", mirror):
        raise ValueError(f"{option('mirror')} must be a URL that starts with http:// or https://.")
    return (mirror or GITHUB).rstrip("/")


def fetch(treebank: Treebank, base: str, folder: Path) -> dict[str, list[Path]]:
    """Put a treebank's files in a folder, and return the paths of each split that it has.

    A file is written only once its hash is right, and one that is already there is not fetched
    again. So a caller that keeps the folder after a failure can resume.
    """
    paths: dict[str, list[Path]] = {}
    for name, expected in treebank.hashes.items():
        path = folder / name
        split = path.stem.split("-")[2]  # as in ru_taiga-ud-train-a
        paths.setdefault(split, []).append(path)
        if path.is_file() and git_blob_hash(path.read_bytes()) == expected:
            continue
        url = f"{base}/{treebank.repository}/{treebank.commit}/{name}"
        data = _get(url, name)
        if (found := git_blob_hash(data)) != expected:
            raise OSError(
                f"{_shown(url)} is not the published file: its hash is {found}, and should be "
                f"{expected}. It was not kept. Try again, or give another {option('mirror')}."
            )
        try:
            folder.mkdir(exist_ok=True)
            with replacing(path) as file:
                file.write(data)
        except OSError as error:
            raise OSError(f"cannot write to {folder.parent}: {error.strerror}.") from error
    return paths


def git_blob_hash(data: bytes | bytearray) -> str:
    """What `git hash-object` gives."""
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


class _Retry(Retry):
    """urllib3's retries, which here announce a pause and refuse a very long one."""

    def sleep(self, response: Any = None) -> None:
        pause = self.get_retry_after(response) or self.get_backoff_time()
        if pause > LONGEST_PAUSE:
            raise OSError(f"the server is busy, and asks to be tried again in {pause:.0f} seconds")
        logger.warning("The server answers %d. Trying again in %.0f s.", response.status, pause)
        super().sleep(response)


def _session() -> requests.Session:
    """A session that asks a busy server again. Other failures are reported at once."""
    retry = _Retry(
        total=RETRIES,
        connect=False,
        read=False,
        other=0,
        status_forcelist=(429, 500, 502, 503, 504),
        backoff_factor=1,
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def _get(url: str, name: str) -> bytearray:
    data = bytearray()
    try:
        with _session() as session, session.get(url, stream=True, timeout=TIMEOUT) as response:
            if not response.ok:
                raise OSError(
                    f"cannot fetch {_shown(url)}: the server answers {response.status_code} "
                    f"{response.reason}."
                )
            length = response.headers.get("Content-Length", "")
            is_plain = length.isdecimal() and "Content-Encoding" not in response.headers
            size = int(length) if is_plain else None
            with progress(None, name, "bytes", total=size, unit_scale=True) as bar:
                for piece in response.iter_content(1 << 16):
                    bar.update(len(piece))
                    data += piece
                    if len(data) > MAX_BYTES:
                        limit = f"{MAX_BYTES:,} bytes"
                        raise OSError(f"{_shown(url)} is no treebank: it exceeds {limit}.")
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
