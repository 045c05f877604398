"""Rewrites what the package says of its models: their test scores, and the index of labels."""

from collections.abc import Sequence
from pathlib import Path

import srsly

import spacy_hmm
from spacy_hmm.docio.tagset import Tagset
from spacy_hmm.pipeline.bundled_models import DATA, LABELS, load_bundled
from spacy_hmm.workflows.load.bundled import BY_LANGUAGE, BY_NAME

from .common import Table, Trial, corpus_path, labelled, read
from .english import entity_f1

TREEBANKS = {None: "en_ewt", "en": "en_ewt", "zh": "zh_gsdsimp"}


def performance(lang: str | None) -> dict[str, float]:
    nlp = spacy_hmm.load(lang)
    scores = dict(spacy_hmm.evaluate(nlp, corpus_path(TREEBANKS[lang], "test")))
    del scores["speed"]
    if "ner" in nlp.pipe_names:
        named = read("en_ewt", "test", "iob2")
        scores["ents_f"] = entity_f1(labelled(nlp, named), named) / 100
    return {key: round(value, 4) for key, value in scores.items() if isinstance(value, float)}


def labels(path: Path) -> Sequence[str]:
    payload = load_bundled(path, dict)
    return Tagset(payload["states"]).tags if "states" in payload else payload["types"]


def tables(trial: Trial) -> dict[str, Table]:
    if trial.is_full:
        kinds = "_tagger", "_ner", "_chunker"
        paths = sorted(path for path in DATA.iterdir() if path.suffix.endswith(kinds))
        LABELS.write_text(srsly.json_dumps({path.name: labels(path) for path in paths}), "utf-8")
    for lang in TREEBANKS if trial.is_full else ():
        path = (BY_LANGUAGE[lang] if lang else BY_NAME).meta_file
        srsly.write_json(path, srsly.read_json(path) | {"performance": performance(lang)})
    return {}
