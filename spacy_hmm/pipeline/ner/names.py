"""Making entities of the names that a model's gazetteer takes as certain."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np
from spacy.tokens import Span

from ...crf import UNTYPED
from ...docio.batch import Batch
from ...docio.entities import BEGIN, INSIDE, LAST, UNIT, EntityScheme, read_marks
from ...docio.masks import Masks
from ..models.model import Name, Search


def names_to_impose(
    names: list[Name], batch: Batch, scheme: EntityScheme, path: np.ndarray
) -> list[Name]:
    """The entities that a second search must have, given the best `path` of a first.

    A name yields to what is already on the Doc, to a longer name, and to a longer entity that holds
    it: "Paris" leaves "Paris Hilton" alone. Of a name's labels, the path's wins, or else the first.
    """
    marks, taken, chosen = read_marks(batch), np.zeros(len(batch), bool), []
    firsts, lasts = scheme.spans(path)
    for (start, stop), same in groupby(sorted(names, key=_longest_first), lambda name: name[:2]):
        if marks.taken[start] or marks.barred[start + 1 : stop].any() or taken[start:stop].any():
            continue
        labels = [name.label for name in same if name.label]
        name = Name(start, stop, labels[0] if labels else UNTYPED)
        at = np.searchsorted(firsts, start, "right") - 1
        if at >= 0 and lasts[at] + 1 >= stop and not taken[firsts[at] : lasts[at] + 1].any():
            found = Name(firsts[at], lasts[at] + 1, scheme.types[scheme.kinds[path[start]]])
            if found[:2] != name[:2] or found.label in labels or not labels:
                name = found
        taken[name.start : name.stop] = True
        chosen.append(name)
    return chosen


def _longest_first(name: Name) -> tuple[int, int]:
    return name.start - name.stop, name.start


def constrained(search: Search, names: Iterable[Name], scheme: EntityScheme) -> Search:
    """A search whose paths make an entity of each name, or leave it outside if its type is new."""
    boundaries, masks = search.boundaries.copy(), search.masks or Masks(len(search.boundaries) - 1)
    words: dict[tuple[str, int], list[int]] = {}
    for start, stop, label in names:
        boundaries[start + 1 : stop] = -1
        roles = [UNIT] if stop - start == 1 else [BEGIN, *[INSIDE] * (stop - start - 2), LAST]
        for word, role in enumerate(roles, start):
            words.setdefault((label, role), []).append(word)
    for (label, role), alike in words.items():
        allowed = scheme.labels_for(label) & (scheme.roles == role)
        masks.narrow(np.array(alike), allowed if allowed.any() else scheme.is_background)
        if role in (BEGIN, UNIT):  # so that a pruned search meets no dead end
            masks.narrow(np.array([word - 1 for word in alike if word], int), scheme.can_end)
    return search._replace(boundaries=boundaries, masks=masks)


def write_new_types(batch: Batch, names: Iterable[Name], scheme: EntityScheme) -> None:
    """Add the names whose type the scheme lacks, and which therefore no path can hold."""
    spans = [
        Span(first.doc, first.i, batch.token(stop - 1).i + 1, label)
        for start, stop, label in sorted(names)
        if label and label not in scheme.types
        for first in [batch.token(start)]
    ]
    for _, group in groupby(spans, lambda span: id(span.doc)):
        of_doc = list(group)
        of_doc[0].doc.set_ents(of_doc, default="unmodified")


def join_sentences(batch: Batch) -> None:
    """Where an entity crosses a sentence boundary that the batch has lost, drop it from the Doc."""
    in_docs = Batch(batch.docs, batch.verbatim).boundaries
    for word in np.flatnonzero(in_docs > batch.boundaries).tolist():
        token = batch.token(word)
        # The sentences of a parsed Doc follow from its heads.
        if token.is_sent_start and token.ent_iob_ == "I" and not token.doc.has_annotation("DEP"):
            token.is_sent_start = False
