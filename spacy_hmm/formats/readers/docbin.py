"""spaCy's binary format."""

import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import IO

from spacy.parts_of_speech import IDS as UPOS
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..lines import CorpusError
from ..sentence import read_layers
from ..tagsets import TagCounts

SIGNATURE = b"x\x9c"  # zlib's header, which is not valid UTF-8
MAX_UNPACKED_BYTES = 1 << 31

_UPOS_IDS = set(UPOS.values())
_STRING_ATTRS = ["ORTH", "TAG", "MORPH", "LEMMA", "DEP", "ENT_TYPE", "NORM"]


def read_docs(file: IO[bytes], name: str, vocab: Vocab) -> Iterator[Doc]:
    data = file.read()
    try:
        _check_size(data)
        checked: set[int] = set()
        for doc in DocBin().from_bytes(data).get_docs(vocab):
            _check_doc(doc, checked)
            yield doc
    except Exception as error:  # spaCy's loader checks little, and so can raise anything
        raise CorpusError(f"{name}: cannot be read as a DocBin: {error}") from error


def count_tags(file: IO[bytes], name: str) -> TagCounts:
    """How many tokens have each pair of an XPOS and a UPOS."""
    counts: TagCounts = Counter()
    for doc in read_docs(file, name, Vocab()):
        layers, blank = read_layers(doc, ["tag", "pos"]), [""] * len(doc)
        counts.update(zip(layers.get("tag", blank), layers.get("pos", blank), strict=True))
    return counts


def _check_doc(doc: Doc, checked: set[int]) -> None:
    """What spaCy takes on trust would fail much later. `checked` gains the Doc's string keys."""
    spaces, parts_of_speech, *columns = doc.to_array(["SPACY", "POS", *_STRING_ATTRS]).T.tolist()
    if not set(spaces) <= {0, 1}:
        raise ValueError("its spaces are damaged.")
    if not set(parts_of_speech) <= _UPOS_IDS:
        raise ValueError("it has a pos_ that is not a universal tag.")
    spans = chain(doc.ents, *doc.spans.values())
    keys = {key for span in spans for key in (span.label, span.kb_id, span.id)}
    for key in keys.union(*columns) - checked:
        doc.vocab.strings[key]
        checked.add(key)


def _check_size(data: bytes) -> None:
    stream = zlib.decompressobj()
    size = 0
    for start in range(0, len(data), 1 << 14):
        size += len(stream.decompress(data[start : start + (1 << 14)]))
        if size > MAX_UNPACKED_BYTES:
            raise ValueError(
                f"it unpacks to more than {MAX_UNPACKED_BYTES:,} bytes. Split it into a folder."
            )
    if not stream.eof:
        raise ValueError("it is truncated.")
