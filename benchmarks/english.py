"""The accuracy of the bundled English models, beside en_core_web_sm."""

from collections.abc import Sequence
from functools import partial

import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin

import spacy_hmm

from . import cases, words
from .common import (
    CORPORA,
    PEER_BATCH_SIZE,
    Table,
    Trial,
    accuracy,
    corpus_path,
    f1,
    labelled,
    labelling,
    median_seconds,
    per_second,
    read,
    tag_lists,
    ud_cells,
)
from .speed import BY_NAME, OURS, SM, opened

TEST_SETS = (("en_ewt", "test"), ("en_gum", "dev"))
MEASURES = ("Words", "Sentences", "XPOS", "UPOS", "UFeats", "Lemmas")
# Universal NER's type for each of spaCy's that it has.
TYPES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}
LABELLED = CORPORA.parent / "labelled"  # by en_core_web_trf. The chunker never saw its last file


def from_raw_text(trial: Trial) -> Table:
    pipelines = {'`load("en")`': opened(OURS), "by name": opened(BY_NAME), "sm": opened(SM)}
    rows = [["Corpus", "Pipeline", *MEASURES]]
    for test_set in TEST_SETS if trial.is_full else TEST_SETS[:1]:
        for name, nlp in pipelines.items():
            scores = spacy_hmm.evaluate(nlp, corpus_path(*test_set))
            rows.append([" ".join(test_set), name, *ud_cells(scores, MEASURES)])
    return rows


def lemma_accuracy(nlp: Language, gold: Sequence[Doc]) -> float:
    """In any letter case, without proper nouns and the treebank's corrections of typing errors."""
    are_right = [
        found.lemma_.lower() == token.lemma_.lower()
        for doc, found_doc in zip(gold, labelled(nlp, gold), strict=True)
        for token, found in zip(doc, found_doc, strict=True)
        if token.lemma_ and token.pos_ != "PROPN" and "Typo=Yes" not in token.morph
    ]
    return 100 * sum(are_right) / len(are_right)


def given_words(trial: Trial) -> Table:
    nlp, rows = opened(OURS), [["Corpus", "Sentence F1", "Lemmas"]]
    for test_set in TEST_SETS:
        sentences = 100 * spacy_hmm.evaluate(nlp, corpus_path(*test_set))["sents_f"]
        lemmas = lemma_accuracy(nlp, trial.sample(read(*test_set)))
        rows.append([" ".join(test_set), f"{sentences:.1f}", f"{lemmas:.2f}"])
    return rows


def bundled(factory: str) -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe(factory)
    return nlp


def entity_f1(found: Sequence[Doc], gold: Sequence[Doc]) -> float:
    """By the conventions of Universal NER, which leaves "the" and "'s" out of a name."""
    ours = set()
    for number, doc in enumerate(found):
        for entity in doc.ents:
            start, end = entity.start, entity.end
            if len(entity) > 1 and entity[0].lower_ == "the":
                start += 1
            if len(entity) > 1 and entity[-1].lower_ in ("'s", "’s"):
                end -= 1
            if entity.label_ in TYPES:
                ours.add((number, start, end, TYPES[entity.label_]))
    theirs = {(n, e.start, e.end, e.label_) for n, doc in enumerate(gold) for e in doc.ents}
    return f1(ours, theirs)


def chunk_f1(nlp: Language, gold: Sequence[Doc]) -> float:
    """Given the words and the spaces between them, which sm's parser heeds."""
    found = nlp.pipe(Doc(nlp.vocab, [t.text for t in doc], doc.to_array("SPACY")) for doc in gold)
    ours, theirs = (
        {(n, chunk.start, chunk.end) for n, doc in enumerate(docs) for chunk in doc.noun_chunks}
        for docs in (found, gold)
    )
    return f1(ours, theirs)


def held_out_parses() -> list[Doc]:
    shard = DocBin().from_disk(max(LABELLED.glob("*.spacy")))
    return list(shard.get_docs(spacy.blank("en").vocab))


def components(trial: Trial) -> Table:
    tagged = [trial.sample(read(*test_set)) for test_set in TEST_SETS]
    named = trial.sample(read("en_ewt", "test", "iob2"))
    parsed = trial.sample(held_out_parses())

    def tag_cells(nlp: Language) -> list[str]:
        scores = [accuracy(tag_lists(labelled(nlp, gold)), gold) for gold in tagged]
        return [*(f"{score:.2f}" for score in scores), "", ""]

    def entity_cells(nlp: Language) -> list[str]:
        return ["", "", f"{entity_f1(labelled(nlp, named), named):.1f}", ""]

    def chunk_cells(nlp: Language) -> list[str]:
        return ["", "", "", f"{chunk_f1(nlp, parsed):.1f}"]

    def sm(*names: str) -> Language:
        return spacy.load("en_core_web_sm", enable=names)

    chunker = spacy.load("spacy_hmm", enable=["tagger", "chunker"])
    parser = sm("tok2vec", "tagger", "parser", "attribute_ruler")
    contestants = [
        ("`hmm_tagger`", bundled("hmm_tagger"), None, tag_cells),
        ("`crf_tagger`", bundled("crf_tagger"), None, tag_cells),
        ("sm's tagger", sm("tok2vec", "tagger"), PEER_BATCH_SIZE, tag_cells),
        ("`crf_ner`", bundled("crf_ner"), None, entity_cells),
        ("sm's recogniser", sm("ner"), PEER_BATCH_SIZE, entity_cells),
        ("`crf_tagger` and `crf_chunker`", chunker, None, chunk_cells),
        ("sm's tagger and parser", parser, PEER_BATCH_SIZE, chunk_cells),
    ]
    rows = [[name, *cells(nlp)] for name, nlp, _, cells in contestants]
    runs = [partial(labelling, nlp, tagged[0], size) for _, nlp, size, _ in contestants]
    for row, spent in zip(rows, median_seconds(trial, runs), strict=True):
        row.append(per_second(tagged[0], spent))
    header = ["Component", "XPOS, en_ewt", "XPOS, en_gum", "Entity F1", "Chunk F1", "Words/s"]
    return [header, *rows]


def tables(trial: Trial) -> dict[str, Table]:
    return {
        "whole job": from_raw_text(trial),
        "given words": given_words(trial),
        "bundled": components(trial),
        "cases": cases.table("en"),
        "tokenizers": words.tokenizers(trial),
    }
