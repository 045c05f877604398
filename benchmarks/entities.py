"""The entity recognisers beside CRFsuite, trained on Universal NER and scored by seqeval."""

from collections.abc import Iterable, Iterator
from functools import partial

from seqeval.metrics import f1_score
from spacy.tokens import Doc

from .common import (
    Table,
    Trial,
    labelled,
    labelling,
    median_seconds,
    per_second,
    read,
    timed,
    trained_component,
    word_lists,
)
from .crfsuite_peer import CRFsuite

CORPORA = {"Danish": "da_ddt", "Chinese": "zh_gsdsimp"}


def iob(docs: Iterable[Doc]) -> list[list[str]]:
    return [[f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type else "O" for t in doc] for doc in docs]


def rows(trial: Trial, language: str) -> Iterator[list[str]]:
    train, test = (trial.sample(read(CORPORA[language], s, "iob2")) for s in ("train", "test"))
    results, runs = [], []
    for factory in ("hmm_ner", "crf_ner"):
        nlp, training = timed(partial(trained_component, factory, train))
        results.append((f"`{factory}`", iob(labelled(nlp, test)), training))
        runs.append(partial(labelling, nlp, test))
    peer, training = timed(partial(CRFsuite, word_lists(train), iob(train)))
    results.append(("CRFsuite", peer.tag(word_lists(test)), training))
    runs.append(lambda: partial(peer.tag, word_lists(test)))
    for (name, found, training), spent in zip(results, median_seconds(trial, runs), strict=True):
        score = f"{100 * f1_score(iob(test), found):.1f}"
        yield [language, name, score, per_second(test, spent), f"{training:.1f} s"]


def tables(trial: Trial) -> dict[str, Table]:
    header = ["Corpus", "Model", "F1", "Words/s", "Training"]
    return {"entities": [header, *(row for language in CORPORA for row in rows(trial, language))]}
