"""Tagging and training on a Dask cluster. Needs the `dask` extra."""

import hashlib
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import get_lang_class
from spacy.vocab import Vocab
from thinc.api import Config

from ..docio.counting import count
from ..formats import read_docs
from ..hmm import Counts
from . import confidence
from .taggers.hmm_tagger import HMMTagger

try:
    import dask
    from dask.bag import Bag
except ImportError as error:
    raise ImportError('This needs Dask: install spacy_hmm with the extra "dask".') from error

_of_thread = threading.local()


def tag(nlp: Language, texts: Bag) -> Bag:
    """A bag of `Doc.to_json()` dicts, one for each text, in order.

    The pipeline is one node of the task graph, so a worker fetches it once, and a worker that
    replaces a lost one fetches it again.
    """
    config, data = nlp.config.to_str(), nlp.to_bytes()
    digest = hashlib.sha256(f"{nlp.max_length} {config}".encode() + data).hexdigest()
    saved = dask.delayed(
        (digest, config, data, nlp.max_length), name=f"pipeline-{digest}", traverse=False
    )
    return texts.map_partitions(_tag_partition, saved)


def _tag_partition(
    texts: Iterable[str], saved: tuple[str, str, bytes, int]
) -> list[dict[str, Any]]:
    digest, config_text, data, max_length = saved
    if getattr(_of_thread, "digest", None) != digest:  # threads cannot share a memory zone
        config = Config().from_str(config_text, interpolate=False)
        nlp = get_lang_class(config["nlp"]["lang"]).from_config(config).from_bytes(data)
        nlp.max_length = max_length
        _of_thread.nlp, _of_thread.digest = nlp, digest
    with _of_thread.nlp.memory_zone():
        return [doc.to_json(confidence.current(doc)) for doc in _of_thread.nlp.pipe(texts)]


def train(tagger: HMMTagger, paths: Bag, **reading: Any) -> None:
    """Count a bag of corpus files on the workers, and fit the same model as one machine would.

    `reading` takes the options of `spacy_hmm.formats.read_docs`.
    """
    counts = paths.map(_count_file, tagger.morph, reading).reduction(_merge, _merge)
    tagger.fit_counts(counts.compute())


def _count_file(path: str | Path, morph: bool, reading: dict[str, Any]) -> Counts:
    return count(read_docs(Path(path), Vocab(), **reading), morph=morph)


def _merge(parts: Iterable[Counts]) -> Counts:
    return Counts.merge(list(parts))
