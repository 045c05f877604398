"""The bundled English taggers and recogniser, given the gold words, beside their peers.

    python -m benchmarks.english [tags] [entities]

It needs en_core_web_sm installed, and also scores en_core_web_lg if that is.
"""

import spacy
from spacy.tokens import Doc

ROUNDS = 9
PEERS = [name for name in ("en_core_web_sm", "en_core_web_lg") if spacy.util.is_package(name)]
PEER_BATCH_SIZES = (16, 64, 256)
# Universal NER has three types, and leaves "the" and "'s" out of a name.
TYPES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}


def words_of(docs, vocab, sentences_per_doc=1):
    """The gold words with their spaces, in Docs of another pipeline's Vocab."""
    groups = (docs[k : k + sentences_per_doc] for k in range(0, len(docs), sentences_per_doc))
    return [Doc(vocab, [token.text for doc in group for token in doc]) for group in groups]


def entity_f1(found, gold) -> float:
    """In per cent, with spaCy's types mapped to those of Universal NER."""
    ours = {
        (number, start, end, TYPES[entity.label_])
        for number, doc in enumerate(found)
        for entity in doc.ents
        if entity.label_ in TYPES
        for start in [entity.start + (entity[0].lower_ == "the" and len(entity) > 1)]
        for end in [entity.end - (entity[-1].lower_ in ("'s", "’s") and len(entity) > 1)]
    }
    theirs = {(n, e.start, e.end, e.label_) for n, doc in enumerate(gold) for e in doc.ents}
    return 200 * len(ours & theirs) / (len(ours) + len(theirs))
