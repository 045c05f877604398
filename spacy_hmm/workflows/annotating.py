"""`spacy_hmm.annotate`: many texts to one table, on any number of cores."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, overload

from spacy.language import Language

from ..core.checks import check_number
from ..core.reporting import progress
from ..pipeline.token_table import ColumnReader, Columns, as_table, checked_texts, joined
from .reading import PipelineSource, open_pipeline
from .workers import MAX_WORKERS, VocabLimit, map_in_order

if TYPE_CHECKING:
    from pandas import DataFrame

_BATCH_CHARACTERS = 200_000

Batch = tuple[list[str], int]  # texts, and the number of the first


@overload
def annotate(nlp: PipelineSource, texts: Iterable[str], workers: int = 1) -> "DataFrame": ...
@overload
def annotate(
    nlp: PipelineSource, texts: Iterable[str], workers: int = 1, *, chunksize: int
) -> Iterator["DataFrame"]: ...
def annotate(
    nlp: PipelineSource, texts: Iterable[str], workers: int = 1, *, chunksize: int | None = None
) -> Any:
    """Run a pipeline over texts, and return a table with a row for each token. It needs pandas.

    Args:
        nlp: Any spaCy pipeline, or its name or folder.
        texts: Strings, such as a list, a generator or a pandas Series. A missing one has no rows.
        workers: The processes to share the texts among. The result is the same for any number.
        chunksize: If given, the table is yielded in pieces of so many rows, as by pandas' readers.
            Memory then does not grow with the text.

    Returns:
        A DataFrame, in the order of the texts. `doc` is the text's position among them, `sentence`
        counts from 0 in each text, and `start` and `end` are the offsets of the token's `text`.
        Then come those of `tag`, `pos`, `morph`, `lemma`, `ent_iob`, `ent_type` and `chunk` that
        the pipeline sets.

    Raises:
        TypeError: A text is not a string.
        ImportError: pandas is not installed.
    """
    check_number("workers", workers, whole=True, most=MAX_WORKERS)
    if chunksize is None:
        return joined(list(_tables(open_pipeline(nlp), texts, workers, limits_vocab=False)))
    size = check_number("chunksize", chunksize, whole=True)
    return _in_pieces(_tables(open_pipeline(nlp), texts, workers, limits_vocab=True), size)


def _tables(
    nlp: Language, texts: Iterable[str], workers: int, limits_vocab: bool
) -> Iterator["DataFrame"]:
    """A table for each batch of the texts. There is at least one."""
    make_reader = partial(_reader, nlp, limits_vocab)
    # A bar that waits a second stays out of the way of the many calls that are short.
    batches = _batches(progress(checked_texts(texts), "Annotating", "texts", delay=1))
    with closing(map_in_order(make_reader(), make_reader, batches, workers)) as results:
        yield from map(as_table, results)


def _reader(nlp: Language, limits_vocab: bool) -> Callable[[Batch], Columns]:
    read, limit = ColumnReader(nlp), VocabLimit(nlp)

    def read_batch(batch: Batch) -> Columns:
        with limit.zone() if limits_vocab else nullcontext():
            return read(*batch)

    return read_batch


def _batches(texts: Iterable[str]) -> Iterator[Batch]:
    batch: list[str] = []
    first = size = 0
    for text in texts:
        if size >= _BATCH_CHARACTERS:
            yield batch, first
            batch, first, size = [], first + len(batch), 0
        batch.append(text)
        size += 1 + len(text)
    yield batch, first


def _in_pieces(tables: Iterator["DataFrame"], size: int) -> Iterator["DataFrame"]:
    """The same rows, `size` at a time, with an index that runs on from piece to piece."""
    waiting: list[DataFrame] = []
    n_done = 0
    for table in tables:
        waiting.append(table)
        if sum(map(len, waiting)) >= size:
            rows = joined(waiting)
            rows.index += n_done
            n_whole = len(rows) - len(rows) % size
            yield from (rows.iloc[start : start + size].copy() for start in range(0, n_whole, size))
            waiting, n_done = [rows.iloc[n_whole:]], n_done + n_whole
    if len(rows := joined(waiting)):
        yield rows.set_axis(rows.index + n_done)
