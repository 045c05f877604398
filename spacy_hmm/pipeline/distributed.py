"""Tagging and training on a Dask cluster. Needs the `dask` extra."""

import hashlib
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..docio.counting import count
from ..formats import Corpus, read_docs
from ..formats.chunks import set_chunks, stored_chunks
from ..formats.extensions import EXTENSIONS
from ..formats.tagsets import choose_tagset
from ..hmm import Counts
from .taggers.hmm_tagger import HMMTagger
from .token_table import ColumnReader, as_table, checked_texts

try:
    import cloudpickle
    import dask
    from dask.bag import Bag
except ImportError as error:
    raise ImportError('This needs Dask: install spacy_hmm with the extra "dask".') from error

_SAMPLE_TEXTS = 100  # these show which layers a custom component sets
_of_thread = threading.local()


def tag(nlp: Language, texts: Bag) -> Bag:
    """Run a pipeline over texts on the workers.

    The pipeline is one node of the task graph, so a worker fetches it once, and a worker that
    replaces a lost one fetches it again.

    Args:
        nlp: Any pipeline.
        texts: A bag of strings.

    Returns:
        A bag of `Doc.to_json()` dicts, one for each text, in order, with any confidences and the
        words of any contractions.
    """
    return texts.map_partitions(_tag_partition, _as_node(nlp))


def annotate(nlp: Language, texts: Bag) -> Any:
    """Make the table of `spacy_hmm.annotate` on the workers.

    Args:
        nlp: Any pipeline.
        texts: A bag of strings.

    Returns:
        A Dask DataFrame with the bag's partitions. `doc` counts the texts across all of them.
    """
    from dask import dataframe

    sample = list(checked_texts(texts.take(_SAMPLE_TEXTS, warn=False)))
    parts, node = texts.map_partitions(list).to_delayed(), _as_node(nlp)
    firsts = accumulate(map(dask.delayed(len), parts), initial=0)
    tables = [dask.delayed(_table)(part, n, node) for part, n in zip(parts, firsts, strict=False)]
    return dataframe.from_delayed(tables, as_table(ColumnReader(nlp)(sample)).iloc[:0])


def _as_node(nlp: Language) -> Any:
    # Dask pickles all that it sends. `to_bytes` would lose `max_length` and a ruler's phrases.
    data = cloudpickle.dumps(nlp)
    digest = hashlib.sha256(data).hexdigest()
    return dask.delayed((digest, data), name=f"pipeline-{digest}", traverse=False)


@contextmanager
def _opened(node: tuple[str, bytes]) -> Iterator[Language]:
    """This thread's own copy of the pipeline, since threads cannot share a memory zone."""
    digest, data = node
    if getattr(_of_thread, "digest", None) != digest:
        _of_thread.nlp, _of_thread.digest = cloudpickle.loads(data), digest
    with _of_thread.nlp.memory_zone():
        yield _of_thread.nlp


def _tag_partition(texts: Iterable[str], node: tuple[str, bytes]) -> list[dict[str, Any]]:
    with _opened(node) as nlp:
        return list(map(_as_json, nlp.pipe(texts)))


def _as_json(doc: Doc) -> dict[str, Any]:
    if (chunks := stored_chunks(doc)) is not None:
        set_chunks(doc, chunks)  # as Spans, which is all that `to_json` writes of a group
    return doc.to_json([each.name for each in EXTENSIONS if each.drop_lapsed(doc)])


def _table(texts: Iterable[str], first: int, node: tuple[str, bytes]) -> Any:
    with _opened(node) as nlp:
        return as_table(ColumnReader(nlp)(checked_texts(texts), first))


def train(tagger: HMMTagger, paths: Bag, **reading: Any) -> None:
    """Count a bag of corpus files on the workers, and fit the same model as one machine would.

    Args:
        tagger: The `hmm_tagger` whose model is replaced.
        paths: A bag of files, which the workers must be able to read.
        **reading: The options of `spacy_hmm.formats.read_docs`.

    Raises:
        ValueError: A file cannot be read, or none has tags.
    """
    if not reading.get("column"):  # or each file would choose its own kind of tag
        found = paths.map(lambda path: Corpus(Path(path), **reading).tag_counts).compute()
        reading = reading | {"column": choose_tagset(sum(found, Counter()))}
    counts = paths.map(_count_file, tagger.morph, reading).reduction(_merge, _merge)
    tagger.fit_counts(counts.compute())


def _count_file(path: str | Path, morph: bool, reading: dict[str, Any]) -> Counts:
    return count(read_docs(Path(path), Vocab(), **reading), morph=morph)


def _merge(parts: Iterable[Counts]) -> Counts:
    return Counts.merge(list(parts))
