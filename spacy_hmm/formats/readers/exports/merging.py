"""Which records of an export to learn from, where that depends on the other records.

A tool may export a text once for each annotator or each pass, and may export texts that nobody
has opened. So the records that give spans are held until the whole corpus has been read.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import TypeVar

from ....core.options import option
from ...languages import Tokenizer, default_tokenizer, guess_language
from ...sentence import Sentence
from .records import HeldRecord

T = TypeVar("T")

_SHORTEST_UNTOUCHED_RUN = 10
_CHANCE = 1e-4  # below which a run of texts without entities is taken for untouched
_CLUSTERING = 3  # how many times longer than any other run it must be too


def finish_records(
    items: Iterable[T | HeldRecord], tokenizer: Tokenizer | None, keep_empty: bool
) -> Iterator[T | Sentence]:
    """The readers' items, with the held records last, as one sentence for each text.

    With no `tokenizer`, the texts are cut by that of the language that they seem to be in.
    """
    held = []
    for item in items:
        if isinstance(item, HeldRecord):
            held.append(item)
        else:
            yield item
    if not held:
        return
    merged = list(map(_merge, _group_by_text(held)))
    if tokenizer is None:
        tokenizer = default_tokenizer(guess_language([export.text or "" for _, export in merged]))
    for reader, group in groupby(merged, lambda record: record.reader):
        records = list(group)
        kept = records if keep_empty else _without_untouched(records)
        yield from reader.sentences((export for _, export in kept), tokenizer)


def _group_by_text(records: Sequence[HeldRecord]) -> Iterable[list[HeldRecord]]:
    """The records of each text. One that a file merely repeats counts as a text each time."""
    groups: dict[Hashable, list[HeldRecord]] = {}
    repeats: Counter[Hashable] = Counter()
    for record in records:
        reader, export = record
        key = (export.id, export.text, export.spans_are_tags)
        # Records that have an id, and differ in their spans, are versions and not repeats.
        copy = (reader, key, None if export.id is None else tuple(export.spans or ()))
        if export.id is None or not export.was_seen:
            repeats[copy] += 1
        groups.setdefault((key, repeats[copy]), []).append(record)
    return groups.values()


def _merge(records: list[HeldRecord]) -> HeldRecord:
    """One record for a text, in the place of its first."""
    if len(records) == 1:
        return records[0]
    exports = [export for _, export in records]
    if exports[0].is_pass:
        records[0].note("Texts annotated in several passes, whose spans were merged")
        spans = [span for export in exports for span in export.spans or ()]
        spans_are_all = any(export.spans_are_all for export in exports)
        chosen = replace(exports[-1], spans=spans, spans_are_all=spans_are_all)
    else:
        # doccano gives each member all the texts, so an empty copy says nothing against the rest.
        done = [export for export in exports if export.spans or export.was_seen] or exports[:1]
        chosen = next((export for export in done if export.is_ground_truth), done[-1])
        records[0].note(
            "Texts annotated more than once, of which the ground truth or the last was read"
            if len(done) > 1
            else "Texts that are also exported without annotation, read once"
        )
    return HeldRecord(records[0].reader, replace(chosen, number=exports[0].number))


def _without_untouched(records: list[HeldRecord]) -> list[HeldRecord]:
    """Without the runs of empty records that are too long for a file like this."""
    done = [i for i, (_, export) in enumerate(records) if export.spans or export.was_seen]
    runs = [range(i + 1, j) for i, j in pairwise([-1, *done, len(records)])]
    longest = _longest_credible(sorted(map(len, runs)))
    untouched = {i for run in runs if len(run) > longest for i in run}
    for i in sorted(untouched):
        records[i].note(
            "Texts in a long run with no entities, taken for not annotated and left out "
            f"({option('keep_empty')} keeps them)"
        )
    return [record for i, record in enumerate(records) if i not in untouched]


def _longest_credible(lengths: list[int]) -> int:
    """Of the sorted lengths of the empty runs between annotated texts, the longest to believe.

    Each is judged by the shorter ones. Texts without entities come in clusters, as in the
    sentences of one document, so it is not enough that a run is unlikely by chance.
    """
    n_empty = 0
    for n_shorter, (previous, length) in enumerate(pairwise(lengths), 1):
        n_empty += previous
        empty_share = (n_empty + 1) / (n_empty + n_shorter + 2)
        if (
            2 * n_shorter >= len(lengths)
            and length >= max(_SHORTEST_UNTOUCHED_RUN, _CLUSTERING * previous)
            and len(lengths) * empty_share**length < _CHANCE
        ):
            return previous
    return lengths[-1]
