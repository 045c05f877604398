"""The noun chunks of a corpus, which it may mark as such or only imply by its parse."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from spacy.symbols import NOUN, PRON, PROPN
from spacy.tokens import Doc, Token
from spacy.util import get_lang_class
from spacy.vocab import Vocab

from .chunks import LABEL, Chunk, chunk_labels, stored_chunks
from .sentence import Sentence

# spaCy's rules for these languages expect other relations than those of Universal Dependencies.
_NOT_UD = ("de", "en", "fa")
_UD_RELATIONS = {
    *("acl", "advcl", "advmod", "amod", "appos", "aux", "case", "cc", "ccomp", "clf", "compound"),
    *("conj", "cop", "csubj", "dep", "det", "discourse", "dislocated", "expl", "fixed", "flat"),
    *("goeswith", "iobj", "list", "mark", "nmod", "nsubj", "nummod", "obj", "obl", "orphan"),
    *("parataxis", "punct", "reparandum", "ROOT", "root", "vocative", "xcomp"),
}
_HEADS = {"nsubj", "obj", "iobj", "obl", "nmod", "appos", "conj", "xcomp", "ROOT", "root"}
_MODIFIERS = {"det", "amod", "nummod", "compound", "nmod"}
_ADVERBIAL = ("tmod", "npmod", "unmarked")  # the subtypes of "last week" and "three times"


def gold_chunks(docs: Sequence[Doc], lang: str | None) -> list[list[Chunk] | None]:
    """The chunks of each annotated Doc of a corpus, or None where it does not tell.

    They are those in `doc.spans`, or else the entities of type NP, as which CoNLL-2000's columns
    are read, or else those that spaCy's rules for the language find in the parse.
    """
    are_entities = any(entity.label_ == LABEL for doc in docs for entity in doc.ents)

    def chunks_of(doc: Doc) -> list[Chunk] | None:
        if (chunks := stored_chunks(doc)) is not None:
            return chunks
        if are_entities and doc.has_annotation("ENT_IOB"):
            return [(entity.start, entity.end) for entity in doc.ents if entity.label_ == LABEL]
        return _parsed_chunks(doc, lang)

    return list(map(chunks_of, docs))


def with_chunks(sentences: Sequence[Sentence], lang: str | None) -> list[Sentence]:
    """The sentences, with the layer "chunk" wherever `gold_chunks` can tell it."""
    vocab, found = Vocab(), []
    docs = [each.to_doc(vocab, ("pos", "dep", "ent", "chunk")) for each in sentences]
    are_entities = any(f"B-{LABEL}" in sentence.layer("ent") for sentence in sentences)
    for sentence, chunks in zip(sentences, gold_chunks(docs, lang), strict=True):
        layers = dict(sentence.layers)
        if chunks is not None:
            layers["chunk"] = chunk_labels(chunks, len(sentence.words))
        if are_entities:
            layers.pop("ent", None)
        found.append(replace(sentence, layers=layers))
    return found


@cache
def rules_for(lang: str | None) -> Callable[[Doc], Iterable[tuple[int, int, int]]] | None:
    """spaCy's function for the noun chunks of a parsed Doc, if it has one for the language."""
    return get_lang_class(lang).Defaults.syntax_iterators.get("noun_chunks") if lang else None


def no_chunks_error(corpus: str, lang: str | None) -> ValueError:
    """The error for a corpus in which `gold_chunks` finds none."""
    parse = (
        "or a parse with UPOS"
        if rules_for(lang)
        else f"since spaCy has no rules by which to find them in a parse of the language '{lang}'"
    )
    return ValueError(
        f"{corpus} holds no noun chunks. It needs the labels B-NP and I-NP, or Spans in "
        f'doc.spans["noun_chunks"], {parse}.'
    )


def _parsed_chunks(doc: Doc, lang: str | None) -> list[Chunk] | None:
    rules = rules_for(lang)
    if not (rules and doc.has_annotation("DEP") and doc.has_annotation("POS")):
        return None
    if lang in _NOT_UD and all(_relation(token) in _UD_RELATIONS for token in doc):
        found = list(_ud_chunks(doc))
    else:
        found = [(start, end) for start, end, _ in rules(doc)]
    chunks: list[Chunk] = []
    for start, end in sorted(found, key=lambda chunk: (chunk[0], -chunk[1])):
        if start < end and (not chunks or start >= chunks[-1][1]):
            chunks.append((start, end))
    return chunks


def _ud_chunks(doc: Doc) -> Iterator[Chunk]:
    """As spaCy's English rules would have them: a noun with its name and its earlier modifiers.

    In UD, a noun also governs its preposition, its conjunction, and its copula and subject.
    """
    for word in doc:
        if word.pos not in (NOUN, PROPN, PRON) or word.dep_.endswith(_ADVERBIAL):
            continue
        if _relation(word) in _HEADS or any(child.dep_ == "cop" for child in word.children):
            start = word.i
            for child in reversed(list(word.lefts)):
                if _relation(child) in _MODIFIERS:
                    start = child.left_edge.i
                elif _relation(child) not in ("punct", "advmod"):
                    break
            rest = (child.i for child in word.rights if _relation(child) in ("flat", "goeswith"))
            yield start, max(rest, default=word.i) + 1


def _relation(token: Token) -> str:
    """Its relation to its head, without any subtype."""
    return token.dep_.partition(":")[0]
