"""Docs as `Sentence` objects, read column by column.

A loop over `Token` objects would take several times as long as the tagging did.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import compress, groupby, pairwise
from typing import Any

import numpy as np
from spacy import attrs
from spacy.tokens import Doc
from spacy.util import minibatch

from .chunks import Chunk, chunk_labels, stored_chunks
from .contractions import contractions_of, in_words
from .entities import to_iob2
from .sentence import SPAN_LAYERS, Multiword, Sentence, read_blanks, sort_features
from .writers.rows import Spellings, locate

_ATTRIBUTES = {
    "word": attrs.ORTH,
    "space": attrs.SPACY,
    "sent": attrs.SENT_START,
    "tag": attrs.TAG,
    "pos": attrs.POS,
    "morph": attrs.MORPH,
    "lemma": attrs.LEMMA,
    "dep": attrs.DEP,
    "head": attrs.HEAD,
    "ent": attrs.ENT_IOB,
    "ent_type": attrs.ENT_TYPE,
}
_BATCH_DOCS = 200
# The start of a key in `user_data`, shaped as an extension's so that spaCy moves it with the text.
_MULTIWORD = "._.", "spacy_hmm_multiword"
_INSIDE = 1  # spaCy's code for "I" in ENT_IOB


def read_annotations(
    docs: Sequence[Doc],
    places: Sequence[tuple[str, int]],
    declared: Collection[str] = (),
    *,
    keep_whitespace: bool = False,
) -> list[Sentence]:
    """Each Doc as one `Sentence`, whose `sentence_starts` say where the pipeline split it.

    Args:
        docs: Annotated Docs that share a vocabulary.
        places: The file and the line of each, for messages.
        declared: Layers to give even if no Doc has them. The others are given if any Doc does.
        keep_whitespace: Whether tokens of whitespace count as words.
    """
    if not docs:
        return []
    wanted = list(_ATTRIBUTES.values())
    table = np.concatenate([doc.to_array(wanted) for doc in docs])
    tokens = dict(zip(_ATTRIBUTES, np.ascontiguousarray(table.T), strict=True))
    token_offsets = np.cumsum([0, *map(len, docs)])
    strings = docs[0].vocab.strings
    spell = Spellings(strings.__getitem__)
    features = Spellings(lambda key: strings[key].removeprefix("_"))  # spaCy's "no features"
    forms = spell(tokens["word"])
    # Not by IS_SPACE, which a Vocab of no language never sets.
    is_word = ~np.fromiter(map(str.isspace, forms), bool, len(forms)) | keep_whitespace
    words_before = np.append(0, np.cumsum(is_word))
    texts = _texts(forms, tokens["space"], token_offsets)
    words = forms if is_word.all() else list(compress(forms, is_word.tolist()))
    spaces = _spaces(tokens["space"], is_word, token_offsets)
    layers = {
        name: (features if name == "morph" else spell)(tokens[name][is_word])
        for name in ("tag", "pos", "morph", "lemma", "dep")
        if name in declared or tokens[name].any()
    }
    if not keep_whitespace and "SPACE" in layers.get("pos", ()):  # a token that shows nothing
        layers["pos"] = ["X" if pos == "SPACE" else pos for pos in layers["pos"]]
    if "ent" in declared or tokens["ent"].any():
        layers["ent"] = _entity_labels(tokens["ent"], tokens["ent_type"], is_word, spell)
    chunks = list(map(stored_chunks, docs))
    if "chunk" in declared or any(each is not None for each in chunks):
        layers["chunk"] = _chunk_labels(docs, chunks, is_word)
    heads = _heads(tokens["head"], is_word, words_before) if "dep" in layers else None
    # spaCy marks the first token of every Doc, whether or not anything looked for sentences.
    n_first_tokens = np.count_nonzero(np.diff(token_offsets))
    is_split = "sent" in declared or np.count_nonzero(tokens["sent"]) > n_first_tokens
    offsets = words_before[token_offsets]
    starts = np.union1d(words_before[:-1][tokens["sent"] == 1], offsets)
    start_ranges = pairwise(starts.searchsorted(offsets).tolist())
    all_starts = starts.tolist()

    sentences = []
    for (file, line), text, (start, end), (first, after) in zip(
        places, texts, pairwise(offsets.tolist()), start_ranges, strict=True
    ):
        own = {name: values[start:end] for name, values in layers.items()}
        sentence = Sentence(words[start:end], own, file, [line] * (end - start))
        sentence.text, sentence.spaces, sentence.is_single = text, spaces[start:end], False
        if heads is not None:
            sentence.heads = (heads[start:end] - start).tolist()
        if is_split:
            sentence.sentence_starts = [i - start for i in all_starts[first:after]]
        sentences.append(sentence)
    for doc, sentence, first in zip(docs, sentences, token_offsets.tolist(), strict=False):
        if doc.user_data:
            word_numbers = words_before[first : first + len(doc) + 1] - words_before[first]
            for i, parts in contractions_of(doc).items():
                if is_word[first + i]:
                    sentence.contractions[int(word_numbers[i])] = parts
            _read_multiwords(doc, sentence, word_numbers)
    return sentences


def record_multiwords(doc: Doc, sentence: Sentence) -> Doc:
    """Note a corpus's multiword tokens on the Doc of its words, so that training can learn them."""
    for start, end, text in sentence.multiwords:
        span = doc[start:end]
        doc.user_data[(*_MULTIWORD, span.start_char, span.end_char)] = text  # type: ignore[index]
    return doc


def _read_multiwords(doc: Doc, sentence: Sentence, word_numbers: np.ndarray) -> None:
    """Give a Doc's sentence what `record_multiwords` noted, and the text as that was written."""
    keys: Any = doc.user_data
    places = sorted(key[2:] for key in keys if isinstance(key, tuple) and key[:2] == _MULTIWORD)
    text, done = sentence.text or "", 0
    pieces: list[str] = []
    for start, end in places:
        span = doc.char_span(start, end)
        # It lapses if its words have since been merged, or put into different sentences.
        if span and len(span) > 1 and not any(token.is_sent_start for token in span[1:]):
            written = keys[(*_MULTIWORD, start, end)]
            first, after = word_numbers[[span.start, span.end]].tolist()
            sentence.multiwords.append(Multiword(first, after, written))
            pieces += text[done:start], written
            done = end
    sentence.text = "".join(pieces) + text[done:]


def read_each(docs: Iterable[Doc], file: str) -> Iterator[tuple[Doc, Sentence]]:
    """Any Docs, each with its `Sentence`. Neighbours that are alike are read together."""
    for _, alike in groupby(enumerate(docs, 1), lambda pair: _kind(pair[1])):
        for batch in minibatch(alike, _BATCH_DOCS):
            numbers, own = zip(*batch, strict=True)
            found = read_annotations(own, [(file, number) for number in numbers])
            yield from zip(own, found, strict=True)


def _kind(doc: Doc) -> tuple:
    """Docs of one kind have the same vocabulary and the same layers."""
    return doc.vocab, *map(doc.has_annotation, ("TAG", "POS", "MORPH", "LEMMA", "DEP", "ENT_IOB"))


def sentences_of(doc: Doc, whole: Sentence) -> Iterator[Sentence]:
    """The sentences of a Doc that `read_each` read as `whole`, as a corpus file would give them.

    Whitespace tokens are left out, and a token that has `token._.words` is a multiword token.
    A Doc that has no sentence boundaries gives one text.
    """
    if not whole.words:
        return
    text = whole.text or ""
    offsets = _token_offsets(whole, text)
    is_single = doc.has_annotation("SENT_START")
    for start, end in pairwise([*(whole.sentence_starts or [0]), len(whole.words)]):
        layers = {name: read_blanks(values[start:end]) for name, values in whole.layers.items()}
        for name in layers.keys() & SPAN_LAYERS:
            layers[name] = to_iob2(layers[name])
        if "morph" in layers:
            layers["morph"] = list(map(sort_features, layers["morph"]))
        sentence = Sentence(whole.words[start:end], layers, whole.file, whole.lines[start:end])
        sentence.unit, sentence.is_single = "Doc", is_single
        heads = [head - start for head in (whole.heads or [])[start:end]]
        if heads and all(layers["dep"]) and 0 <= min(heads) <= max(heads) < len(heads):
            sentence.heads = heads
        sentence.multiwords = [
            Multiword(first - start, after - start, written)
            for first, after, written in whole.multiwords
            if start <= first < after <= end
        ]
        found = whole.contractions
        sentence.contractions = {i - start: found[i] for i in range(start, end) if i in found}
        sentence = in_words(sentence)
        if not doc.has_unknown_spaces:
            sentence.set_text(text[offsets[start] : offsets[end]])
        yield sentence


def _token_offsets(whole: Sentence, text: str) -> dict[int, int]:
    """Where each token starts in the text, under the number of its first word, and the end."""
    firsts: Iterable[int] = range(len(whole.words))
    written = whole.words
    if whole.multiwords:
        tokens = whole.tokens()
        firsts, written = [token.start for token in tokens], [token.text for token in tokens]
    return dict(zip(firsts, locate(written, text)[0], strict=True)) | {len(whole.words): len(text)}


def _texts(forms: list[str], has_space: np.ndarray, offsets: np.ndarray) -> list[str]:
    """The text of each Doc, from the forms of its tokens and the spaces after them."""
    pieces = [""] * (2 * len(forms))
    pieces[::2], pieces[1::2] = forms, np.array(["", " "], object)[has_space].tolist()
    return ["".join(pieces[start:end]) for start, end in pairwise((2 * offsets).tolist())]


def _spaces(has_space: np.ndarray, is_word: np.ndarray, offsets: np.ndarray) -> list[bool]:
    """Whether whitespace follows each word: its own space, or a token of the same Doc."""
    is_dropped = np.append(~is_word, False)
    is_dropped[offsets] = False
    return ((has_space > 0) | is_dropped[1:])[is_word].tolist()


def _entity_labels(
    iob: np.ndarray, types: np.ndarray, is_word: np.ndarray, spell: Spellings
) -> list[str]:
    """IOB2 labels. An entity that starts with whitespace starts at its first word instead."""
    entity_numbers = np.cumsum(iob != _INSIDE)[is_word]
    is_first = np.diff(entity_numbers, prepend=-1) > 0
    iob, types = iob[is_word], types[is_word]
    labels = np.full(len(iob), "", object)
    labels[iob > 0] = "O"
    for prefix, chosen in (("B-", is_first & (types > 0)), ("I-", ~is_first & (types > 0))):
        labels[chosen] = prefix + np.array(spell(types[chosen]), object)
    return labels.tolist()


def _chunk_labels(
    docs: Sequence[Doc], chunks: Sequence[list[Chunk] | None], is_word: np.ndarray
) -> list[str]:
    """IOB2 labels, which are missing throughout a Doc that does not say what chunks it has."""
    labels: list[str] = []
    for doc, own in zip(docs, chunks, strict=True):
        labels += [""] * len(doc) if own is None else chunk_labels(own, len(doc))
    return list(compress(labels, is_word.tolist()))


def _heads(relative: np.ndarray, is_word: np.ndarray, words_before: np.ndarray) -> np.ndarray:
    """Each word's head among the words: its nearest ancestor that is one, or else itself."""
    heads = np.arange(len(relative)) + relative.astype(np.int64)
    for i in np.flatnonzero(is_word & ~is_word[heads]).tolist():
        head = heads[i]
        while not is_word[head] and heads[head] != head:
            head = heads[head]
        heads[i] = head if is_word[head] else i
    return words_before[heads[is_word]]
