"""Write a job's result to a file, whole or not at all."""

from pathlib import Path

from ...core.reporting import logger
from ...core.storage import replacing


def check_output(path: Path | None, *inputs: Path | None) -> None:
    """Refuse a file that must not be written, before any work is wasted."""
    if path is None:
        return
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file to write.")
    if path.exists() and any(other and other.exists() and path.samefile(other) for other in inputs):
        raise ValueError(f"{path} is an input, so it is not overwritten.")


def write_file(path: Path, data: bytes) -> None:
    """Write a file whole or not at all, and say so."""
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must stay what it is
        path.write_bytes(data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path.resolve()) as file:
        file.write(data)
    logger.info(f"Wrote {path}.")
