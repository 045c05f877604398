"""`spacy_hmm.save`: save a pipeline to a folder, whole or not at all."""

import ctypes
import os
import secrets
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import srsly
from spacy.language import Language

from ...core.reporting import logger
from ...pipeline.saving import MODEL_FILE

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def check_destination(path: Path) -> bool:
    """Refuse a path that a pipeline cannot or may not take. Returns whether it holds one."""
    if path.exists() and Path.cwd().is_relative_to(path.resolve()):
        raise ValueError(f"{path} holds the current folder, so it cannot be replaced.")
    is_free = not path.exists() or (path.is_dir() and not any(path.iterdir()))
    own = set() if is_free else _own_files(path)
    parent = next(folder for folder in path.resolve().parents if folder.exists())
    try:
        tempfile.TemporaryDirectory(dir=parent).cleanup()
    except OSError as error:
        raise OSError(f"cannot save to {path}: {parent}: {error.strerror}.") from None
    # The system would let the administrator write all the same, and anyone swap the whole folder.
    for entry in (parent, path, *sorted({*own, *(file.parent for file in own)})):
        if entry.exists() and not entry.stat().st_mode & 0o222:
            raise ValueError(
                f"{entry} is read-only, so it is left as it is. Change that, or save elsewhere."
            )
    return not is_free


def save(nlp: Language, folder: str | os.PathLike) -> None:
    """Save a pipeline for `spacy.load`, whole or not at all.

    It is written beside the folder and then swapped in, so a failure leaves any earlier pipeline.

    Args:
        nlp: Any spaCy pipeline.
        folder: A new or empty folder, or one whose pipeline is to be replaced, with its rules
            and corrections. Other files that you put there are kept.

    Raises:
        ValueError: The folder holds something other than a pipeline, or is read-only.
        OSError: It cannot be written.
    """
    if not isinstance(nlp, Language):
        raise TypeError(f"save takes a pipeline and then a folder, but first got {nlp!r}.")
    holds_pipeline = check_destination(Path(folder))
    path = Path(folder).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        nlp.to_disk(draft)
        for file in filter(Path.is_file, draft.rglob("*")):
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        if path.exists():
            if holds_pipeline:
                _copy_other_files(path, draft)
            shutil.copymode(path, draft)
            _exchange(draft, path)
        else:
            draft.rename(path)
    except OSError as error:
        raise OSError(f"cannot save to {path}, which is left as it was: {error}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    logger.info(f"Saved the pipeline to {folder}.")


def _component_names(path: Path) -> list[str]:
    """Those of the pipeline in a folder, even a damaged one. Any other folder is refused."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        meta = srsly.read_json(path / "meta.json")
        if "spacy_version" in meta and (path / "config.cfg").is_file():
            return list(meta.get("components") or meta["pipeline"])
    if (path / "vocab" / "strings.json").is_file() and (path / "tokenizer").exists():
        return [file.parent.name for file in path.glob(f"*/{MODEL_FILE}")]
    raise ValueError(f"{path} exists and is not a spaCy pipeline, so it is left as it is.")


def _own_files(path: Path) -> set[Path]:
    """The files of the pipeline in this folder, as far as their names are known."""
    names = [*_component_names(path), "tokenizer"]
    files = [path / name for name in ("config.cfg", "meta.json", *names)]
    files += [file for name in names for file in (path / f"{name}.json", path / name / MODEL_FILE)]
    return set(filter(Path.is_file, files))


def _copy_other_files(old: Path, new: Path) -> None:
    """Copy all that is in a pipeline's folder and is not the pipeline's own."""
    own, own_folders = _own_files(old), {"vocab", "tokenizer", *_component_names(old)}
    for entry in sorted(old.rglob("*")):
        name, is_folder = entry.relative_to(old), entry.is_dir() and not entry.is_symlink()
        target = new / name
        is_rewritten = target.exists() and name.parts[0] in own_folders
        if entry in own or is_rewritten or (is_folder and any(entry.iterdir())):
            continue
        if target.exists() or any(map(Path.is_file, target.parents)):
            raise ValueError(f"{entry} is no part of the old pipeline, and the new would erase it.")
        (target if is_folder else target.parent).mkdir(parents=True, exist_ok=True)
        if not is_folder:
            shutil.copy2(entry, target, follow_symlinks=False)


def _exchange(first: Path, second: Path) -> None:
    """Swap two folders, in one step where the system can, so that a kill cannot come between."""
    if sys.platform == "linux" and (swap := getattr(ctypes.CDLL(None), "renameat2", None)):
        arguments = _AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second)
        if swap(*arguments, _RENAME_EXCHANGE) == 0:
            return
    aside = first.with_suffix(".old")
    second.rename(aside)
    try:
        first.rename(second)
    except BaseException:
        if not second.exists():
            aside.rename(second)
        raise
    aside.rename(first)
