"""The bundled English taggers and recogniser, given the gold words, beside their peers.

    python -m benchmarks.english [tags] [entities]

It needs en_core_web_sm installed, and also scores en_core_web_lg if that is.
"""

import statistics
import sys

import spacy
from spacy.tokens import Doc

from .common import accuracy, bare, load, machine, print_table, seconds
from .crf import train

ROUNDS = 7
PEERS = [name for name in ("en_core_web_sm", "en_core_web_lg") if spacy.util.is_package(name)]
PEER_BATCH_SIZES = (16, 64, 256)
# Universal NER has three types, and leaves "the" and "'s" out of a name.
TYPES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}


def words_of(docs, vocab):
    """The same words, in new Docs of a pipeline's own Vocab."""
    return [Doc(vocab, [token.text for token in doc]) for doc in docs]


def label(labeller, gold) -> list[Doc]:
    return list(labeller.pipe(words_of(gold, labeller.vocab)))


def speeds(contestants, gold) -> list[float]:
    """Words a second for each (component or pipeline, batch size), on Docs of ten sentences."""
    paragraphs, times = bare(gold, 10), [[] for _ in contestants]
    for _ in range(ROUNDS):
        for (labeller, size), own in zip(contestants, times, strict=True):
            docs = labeller.pipe(words_of(paragraphs, labeller.vocab), batch_size=size)
            own.append(seconds(lambda docs=docs: list(docs)))
    return [sum(map(len, gold)) / statistics.median(own) for own in times]


def tags() -> None:
    vocab = spacy.blank("en").vocab
    treebank = load("en_ewt", "train", vocab)
    sets = load("en_ewt", "test", vocab), load("en_gum", "dev", vocab)
    ours = {}
    for factory in ("hmm_tagger", "crf_tagger"):
        for morph in (False, True):
            name = f"`{factory}`{' with features' * morph}"
            ours[f"{name}, bundled"] = spacy.blank("en").add_pipe(factory, config={"morph": morph})
            ours[f"{name}, treebank alone"] = train(factory, treebank, morph=morph)[0]
    peers = {f"`{name}`": spacy.load(name, enable=["tok2vec", "tagger"]) for name in PEERS}
    timed = speeds([(tagger, None) for tagger in ours.values()], sets[0])
    speed_of = {name: f"{round(speed, -3):,.0f}" for name, speed in zip(ours, timed, strict=True)}
    rows = []
    for name, tagger in (ours | peers).items():
        found = [label(tagger, gold) for gold in sets]
        scores = [f"{accuracy(*pair):.2f}" for pair in zip(found, sets, strict=True)]
        features = f"{accuracy(found[0], sets[0], 'morph'):.2f}" * ("features" in name)
        rows.append([name, *scores, features, speed_of.get(name, "")])
    print_table(["Tagger", "en_ewt test", "en_gum dev", "Features, en_ewt", "Words/s"], rows)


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


def entities() -> None:
    nlp = spacy.blank("en")
    ours, gold = nlp.add_pipe("crf_ner"), load("en_ewt", "test", nlp.vocab, "iob2")
    peers = {f"`{name}`": spacy.load(name, enable=["ner"]) for name in PEERS}
    small = peers["`en_core_web_sm`"]
    speed, *theirs = speeds([(ours, None), *((small, size) for size in PEER_BATCH_SIZES)], gold)
    speed_of = {"`crf_ner`, bundled": speed, "`en_core_web_sm`": max(theirs)}
    rows = []
    for name, recognizer in {"`crf_ner`, bundled": ours, **peers}.items():
        own = speed_of.get(name)
        costs = [f"{round(own, -3):,.0f}", f"{own / max(theirs):.1f}"] if own else ["", ""]
        rows.append([name, f"{entity_f1(label(recognizer, gold), gold):.1f}", *costs])
    print_table(["Recogniser", "F1", "Words/s", "Times sm"], rows)


if __name__ == "__main__":
    print(machine(), end="\n\n")
    for part in (tags, entities):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
