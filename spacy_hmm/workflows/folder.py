"""Save a pipeline to a folder, whole or not at all."""

import ctypes
import os
import secrets
import shutil
import sys
from pathlib import Path

import srsly
from spacy.language import Language

_OWN_FILES = {"config.cfg", "meta.json", "tokenizer", "vocab"}
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def check_destination(path: Path) -> set[str]:
    """Refuse a path that a pipeline may not take. Returns the names that a new one replaces."""
    if not path.exists():
        return set()
    if Path.cwd().is_relative_to(path.resolve()):
        raise ValueError(f"{path} holds the current folder, so it cannot be replaced.")
    if path.is_dir() and not any(path.iterdir()):
        return set()
    try:
        meta = srsly.read_json(path / "meta.json")
        if "spacy_version" in meta and (path / "config.cfg").is_file():
            names = meta.get("components") or meta["pipeline"]
            return {*_OWN_FILES, *names, *(f"{name}.json" for name in names)}
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise ValueError(f"{path} exists and is not a spaCy pipeline, so it is left as it is.")


def save_pipeline(nlp: Language, path: Path) -> None:
    """Replace any pipeline at `path`, and keep the other files that its owner put beside it."""
    replaced = check_destination(path)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        nlp.to_disk(draft)
        for file in filter(Path.is_file, draft.rglob("*")):
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        if path.exists():
            _carry_over(path, draft, replaced)
            _exchange(draft, path)
        else:
            draft.rename(path)
    except OSError as error:
        raise OSError(f"cannot save to {path}, which is left as it was: {error}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _carry_over(old: Path, new: Path, replaced: set[str]) -> None:
    for entry in old.iterdir():
        if entry.name not in replaced and (new / entry.name).exists():
            raise ValueError(f"{entry} is no part of the old pipeline, and the new would erase it.")
    shutil.copytree(
        old,
        new,
        symlinks=True,
        dirs_exist_ok=True,
        ignore=lambda folder, _: replaced if Path(folder) == old else (),
    )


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
