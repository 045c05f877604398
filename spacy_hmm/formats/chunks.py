"""Noun chunks as a Doc keeps them, in `doc.spans["noun_chunks"]`, which spaCy saves with it.

An annotated Doc has Spans there. A chunker leaves the group empty, and lists character offsets in
its `attrs`. That is quicker than making Spans, and unlike those it outlasts retokenizing.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from spacy.tokens import Doc, Span, SpanGroup

KEY, LABEL = "noun_chunks", "NP"
# For each chunk in turn: where it starts, and any place from its end up to the next token's start.
OFFSETS = "offsets"

Chunk = tuple[int, int]  # its first token, and the one after its last


def stored_chunks(doc: Doc) -> list[Chunk] | None:
    """A Doc's chunks in order, or None if it does not say. Those that share a token are joined."""
    group = doc.spans.get(KEY)
    if group is None or not (len(group) or OFFSETS in group.attrs):
        return None
    places = sorted((span.start_char, span.end_char) for span in group)
    if not places:
        offsets = group.attrs[OFFSETS]
        places = list(zip(offsets[::2], offsets[1::2], strict=True))
    starts = doc.to_array("IDX").tolist()
    chunks: list[Chunk] = []
    for start_char, end_char in places:
        start, end = bisect_right(starts, start_char) - 1, bisect_left(starts, end_char)
        if chunks and start < chunks[-1][1]:
            chunks[-1] = chunks[-1][0], max(end, chunks[-1][1])
        elif 0 <= start < end:
            chunks.append((start, end))
    return chunks


def set_chunks(doc: Doc, chunks: Iterable[Chunk]) -> None:
    """Give a Doc these chunks as Spans. The offsets tell having none from being unannotated."""
    spans = [Span(doc, start, end, LABEL) for start, end in chunks]
    doc.spans[KEY] = SpanGroup(doc, name=KEY, attrs={OFFSETS: []}, spans=spans)


def chunk_labels(chunks: Iterable[Chunk], length: int) -> list[str]:
    """The IOB2 label of each of so many tokens."""
    labels = ["O"] * length
    for start, end in chunks:
        labels[start:end] = [f"B-{LABEL}"] + [f"I-{LABEL}"] * (end - start - 1)
    return labels
