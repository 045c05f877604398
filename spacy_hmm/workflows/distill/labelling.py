"""Run a slow pipeline over much text, with its labels on disk so that a stopped run resumes."""

import hashlib
import re
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import srsly
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training.batchers import minibatch_by_words

from ...core.reporting import logger
from ...core.storage import replacing
from ...formats.chunks import set_chunks, stored_chunks
from ...formats.gold_chunks import gold_chunks
from ..workers import map_in_order

SHARD_CHARACTERS, BATCH_CHARACTERS = 100_000, 4_000
LONGEST_TEXT = 5_000  # characters. A parser's or a transformer's memory follows the longest text

_ATTRS = ["TAG", "POS", "MORPH", "LEMMA", "SENT_START", "ENT_IOB", "ENT_TYPE"]
# The best places to cut a long text, in order: an empty line, a sentence's end, any space.
_CUTS = [re.compile(rf"(?s).*{end}") for end in (r"\n\s*\n", r"[.!?]\s|.*[。！？]", r"\s")]

Job = tuple[Path, list[str]]


def in_pieces(texts: Iterable[str]) -> Iterator[str]:
    """The texts that are not blank, stripped, with any long one cut into pieces."""
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"Expected texts as strings, got {type(text).__name__}.")
        start = 0
        while start < len(text):
            end = start + LONGEST_TEXT
            if end < len(text):
                cuts = (cut.match(text, start + LONGEST_TEXT // 2, end) for cut in _CUTS)
                end = next((match.end() for match in cuts if match), end)
            if piece := text[start:end].strip():
                yield piece
            start = end


class Teacher:
    """A pipeline that labels texts, less the components in `skipped`.

    With `chunks`, it stores each Doc's noun chunks, since a shard does not keep the parse.
    """

    def __init__(self, nlp: Language, skipped: Sequence[str], chunks: bool = False) -> None:
        self.nlp, self.skipped, self.chunks = nlp, list(skipped), chunks

    def label(self, texts: Sequence[str]) -> list[Doc]:
        """A Doc for each text, in order. Those of one length go together, which saves padding."""
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        labelled: dict[int, Doc] = {}
        for batch in minibatch_by_words(
            order, BATCH_CHARACTERS, get_length=lambda i: len(texts[i])
        ):
            docs = self.nlp.pipe([texts[i] for i in batch], disable=self.skipped)
            labelled.update(zip(batch, docs, strict=True))
        for doc in labelled.values() if self.chunks else ():
            if (found := gold_chunks([doc], self.nlp.lang)[0]) is not None:
                set_chunks(doc, found)
        return [labelled[i] for i in range(len(texts))]

    def fingerprint(self, sample: Sequence[Doc]) -> str:
        """A hash that changes when the teacher does.

        It covers all that the pipeline saves, such as settings, rules and weights. The labels that
        it gave to `sample` stand in for what is not saved, such as the code of a custom component.
        """
        digest = hashlib.sha256(repr(self.skipped).encode())
        if self.chunks:
            digest.update(repr(list(map(stored_chunks, sample))).encode())
        for doc in sample:
            digest.update(doc.to_array(["ORTH", *_ATTRS]).tobytes())
        with tempfile.TemporaryDirectory() as folder:
            try:
                self.nlp.to_disk(folder, exclude=["strings"])  # which grow with every text
            except Exception as error:  # a custom component may raise anything
                logger.info("The teacher cannot be saved (%s), so no labels are reused.", error)
                return secrets.token_hex()
            for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
                digest.update(path.read_bytes())
        return digest.hexdigest()

    def __call__(self, job: Job) -> tuple[Path, int]:
        """Label one shard, unless its file is whole. Return the file and the characters in it."""
        path, texts = job
        if not _is_whole(path):
            data = DocBin(_ATTRS, docs=self.label(texts)).to_bytes()
            with replacing(path) as file:
                file.write(data)
        return path, sum(map(len, texts))


def _is_whole(shard: Path) -> bool:
    """Whether the file exists and passes the checksum of its compression."""
    try:
        DocBin().from_disk(shard)
    except (FileNotFoundError, ValueError):
        return False
    return True


def label_shards(
    teacher: Teacher,
    texts: Iterable[str],
    folder: Path,
    fingerprint: str,
    workers: int,
    advance: Callable[[int], object],
) -> list[Path]:
    """Label the texts into DocBin files in `folder`, and return those in order.

    A file is named by its teacher and its texts, so none is ever taken for another's. `advance`
    is told the characters of each as it is done.
    """

    def job(shard: list[str]) -> Job:
        name = hashlib.sha256(srsly.msgpack_dumps([fingerprint, shard])).hexdigest()[:32]
        return folder / f"{name}.spacy", shard

    folder.mkdir(parents=True, exist_ok=True)
    jobs = map(job, minibatch_by_words(texts, SHARD_CHARACTERS))
    paths = []
    with closing(map_in_order(teacher, partial(_in_worker, teacher), jobs, workers)) as done:
        for path, size in done:
            paths.append(path)
            advance(size)
    return paths


def _in_worker(teacher: Teacher) -> Teacher:
    """Processes that each start a thread for every core would only get in each other's way."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    return teacher
