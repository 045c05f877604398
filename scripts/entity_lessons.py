"""What the bundled English recogniser learns from: a teacher's entities, mended and varied."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from made_up_entities import MadeUp
from spacy.util import filter_spans

NAMES = ("PERSON", "GPE", "ORG")
NUMERIC_DATE = re.compile(
    r"(19|20)\d\d([-/.])[01]?\d\2[0-3]?\d|[0-3]?\d([-/.])[0-3]?\d\3(19|20)\d\d"
)
CITATION = re.compile(r"\[ ?\d{1,3}( ?[,–-] ?\d{1,3})* ?\]")
WORD = re.compile(r"(?<!\S)[a-z]{3,}\b")
QUOTES = {*"\"“”‘’'"}
POSSESSIVES = ("'s", "’s", "'S", "’S")
BEFORE_A_DAY = re.compile(r"\b(on|by|since|until|from|before|after|dated|of) $|: $", re.IGNORECASE)
DAY = re.compile(r"^\d+[-/.]\d+[-/.]\d+$|^(\d+ [A-Z]\w+|[A-Z]\S+ \d+,) \d{4}$")
CLOCK = re.compile(r"\d:\d\d|\d ?[ap]\.?m|o.clock|^noon|^midnight")
LONGEST_VARIED = 200  # characters. A longer sentence costs more, and teaches no more
# How many varied copies a sentence gets, on average, for having an entity of each type.
COPIES = {"DATE": 0.8, "TIME": 2.0, "MONEY": 6.0, "PERSON": 0.3, "GPE": 0.2, "ORG": 0.1}
LOOK_ALIKE_SHARE, RECASED_SHARE, STRESSED_SHARE = 0.15, 0.12, 0.04


class Piece(NamedTuple):
    """An entity, or with no label the text between two."""

    text: str
    label: str = ""


def sentences_of(doc):
    """Each sentence as Pieces, with the teacher's commonest slips mended."""
    text, ends = doc.text, [sentence.start_char for sentence in doc.sents][1:]
    sentences, done = [[]], 0
    for start, end, label in [*sorted(mended_entities(doc)), (len(text), len(text), "")]:
        while ends and ends[0] <= start:
            if (cut := ends.pop(0)) >= done:
                sentences[-1].append(Piece(text[done:cut]))
                sentences.append([])
                done = cut
        sentences[-1] += Piece(text[done:start]), Piece(text[start:end], label)
        done = end
    return sentences


def mended_entities(doc):
    """It misses numeric dates, counts citations as numbers, and wavers over quotes and "'s"."""
    cited = {i for match in CITATION.finditer(doc.text) for i in range(*match.span())}
    for entity in doc.ents:
        start, end, label = entity.start, entity.end, entity.label_
        if entity.start_char in cited:
            continue
        if end - start > 1 and label in NAMES and doc[end - 1].text in POSSESSIVES:
            owns = end < len(doc) and doc[end].is_lower and not doc[end].is_stop
            if owns or label != "ORG":  # whose name may end so, as "Sainsbury's" does
                end -= 1
        if end - start > 2 and doc[start].text in QUOTES and doc[end - 1].text in QUOTES:
            start, end = start + 1, end - 1
        elif end - start > 1 and doc[start].text in QUOTES:
            start += 1
        span = doc[start:end]
        yield span.start_char, span.end_char, "DATE" if NUMERIC_DATE.fullmatch(span.text) else label
    for match in NUMERIC_DATE.finditer(doc.text):
        if (span := doc.char_span(*match.span())) and not any(token.ent_type for token in span):
            yield *match.span(), "DATE"


def can_replace(before, piece):
    """Whether a made-up entity of its type would fit where this one stands."""
    if piece.label == "DATE":
        may_be_day = BEFORE_A_DAY.search(before.text) and not piece.text.islower()
        return may_be_day or DAY.search(piece.text)
    if piece.label == "TIME":
        return CLOCK.search(piece.text)
    if piece.label == "PERSON":
        return piece.text.istitle() and (" " in piece.text or before.text[-2:-1] != ".")
    return piece.label in COPIES and not before.text.endswith("the ")


def replaced(sentence, label, made_up):
    """The sentence with a made-up entity in the place of each that has this label."""
    make = {
        "DATE": made_up.date,
        "TIME": made_up.time,
        "PERSON": made_up.person,
        "GPE": made_up.place,
        "ORG": made_up.company,
    }
    pieces = sentence[:1]
    for before, piece in pairwise(sentence):
        if piece.label != label or not can_replace(before, piece):
            pieces.append(piece)
        elif label == "MONEY":
            sign, amount = made_up.money()
            rest = re.sub(r"[A-Z]*[$£€¥] ?$", "", pieces[-1].text)
            pieces[-1:] = pieces[-1]._replace(text=rest + sign), Piece(amount, label)
        else:
            pieces.append(Piece(make[label](), label))
    return pieces


def recased(sentence, made_up):
    """With its names in capitals or in lower case."""
    spell = made_up.choice([str.upper, str.lower])
    return [p._replace(text=spell(p.text)) if p.label in NAMES else p for p in sentence]


def stressed(sentence, made_up):
    """With capitals on some words that are no names, as in headings, recipes and reviews."""
    spell = made_up.choice([str.upper, str.title, str.title])

    def stress(word):
        return spell(word[0]) if made_up.random.random() < 0.3 else word[0]

    return [p if p.label else Piece(WORD.sub(stress, p.text)) for p in sentence]


def variations(sentence, made_up):
    """Copies of a sentence with other entities, in another case, or with look-alikes."""
    chance = made_up.random.random
    labels = (piece.label for before, piece in pairwise(sentence) if can_replace(before, piece))
    for label in dict.fromkeys(labels):
        for _ in range(int(COPIES[label] + chance())):
            copy = replaced(sentence, label, made_up)
            yield recased(copy, made_up) if label in NAMES and chance() < RECASED_SHARE else copy
    if any(piece.label in NAMES for piece in sentence) and chance() < RECASED_SHARE:
        yield recased(sentence, made_up)
    if chance() < STRESSED_SHARE:
        yield stressed(sentence, made_up)
    numbers = [p for p in sentence if p.label in ("CARDINAL", "DATE") and p.text.isdigit()]
    if numbers and chance() < LOOK_ALIKE_SHARE:
        yield [Piece(made_up.look_alike()) if p is numbers[0] else p for p in sentence]


def as_doc(sentences, tokenizer, spell=str, marks_sentences=True):
    """The sentences as one Doc, cut by the tokenizer that the recogniser will meet."""
    text, starts, places = "", [], []
    for sentence in sentences:
        starts.append(len(text))
        for piece in sentence:
            start, text = len(text), text + spell(piece.text)
            if piece.label:
                places.append((start, len(text), piece.label))
    doc = tokenizer(text)
    spans = (doc.char_span(*place, alignment_mode="expand") for place in places)
    doc.ents = filter_spans([span for span in spans if span])
    if marks_sentences and len(doc):
        flags = np.where(np.isin(doc.to_array("IDX"), starts), 1, -1)
        doc.from_array(["SENT_START"], flags.astype(np.uint64))
    return doc


def lessons(docs, tokenizer):
    """The Docs' entities, with varied copies, some in one letter case and some with no sentences.

    A recogniser must read chat and headlines, and Docs whose sentences nothing has marked. A copy
    comes just after its Doc, so that the jackknife holds both out together.
    """
    made_up = MadeUp()
    for number, doc in enumerate(docs):
        sentences = sentences_of(doc)
        yield as_doc(sentences, tokenizer, marks_sentences=number % 3 > 0)
        if number % 10 == 1:
            yield as_doc(sentences, tokenizer, str.lower, number % 3 > 0)
        if number % 20 == 2:
            yield as_doc(sentences, tokenizer, str.upper, number % 3 > 0)
        for sentence in sentences:
            if sum(len(piece.text) for piece in sentence) <= LONGEST_VARIED:
                yield from (as_doc([copy], tokenizer) for copy in variations(sentence, made_up))
