"""Short texts that were written around the blunders of real text, and how many come out right.

`python -m benchmarks.cases [KIND ...]` lists the failures, of the kinds that contain those words.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import spacy
import srsly
from spacy.tokens import Doc

import spacy_hmm

from .common import CORPORA, Table

CASES = CORPORA.parent / "inputs" / "real-text" / "cases.jsonl"

Case = dict[str, Any]


def found_in(doc: Doc, case: Case) -> object:
    """What a Doc has of the thing that a case checks, in the shape of the case's `expected`."""
    match case["check"]:
        case "sentences":
            return [text for sentence in doc.sents if (text := sentence.text.strip())]
        case "tokens":
            return [token.text for token in doc]
        case "entities":
            return [[entity.text, entity.label_] for entity in doc.ents]
    values = (getattr(token, f"{case['check']}_") for token in doc if token.text == case["word"])
    return next(values, None)


def passed(cases: Iterable[Case], nlp: spacy.Language) -> str:
    results = [found_in(nlp(case["text"]), case) == case["expected"] for case in cases]
    return f"{100 * sum(results) / len(results):.0f}"


def table(lang: str) -> Table:
    """The per cent of a language's cases that pass, for each check."""
    groups = defaultdict(list)
    for case in srsly.read_jsonl(CASES):
        if case["lang"] == lang:
            groups[case["check"]].append(case)
    pipelines = {f'`load("{lang}", entities=True)`': spacy_hmm.load(lang, entities=True)}
    if lang == "en":
        pipelines["sm"] = spacy.load("en_core_web_sm")
    rows = [
        [check, str(len(cases)), *(passed(cases, nlp) for nlp in pipelines.values())]
        for check, cases in sorted(groups.items())
    ]
    return [["Check", "Cases", *pipelines], *rows]


def list_failures(kinds: list[str]) -> None:
    pipelines = {"en": spacy_hmm.load("en", entities=True), "zh": spacy_hmm.load("zh")}
    results = defaultdict(list)
    for case in srsly.read_jsonl(CASES):
        if not kinds or any(kind in case["kind"] for kind in kinds):
            found = found_in(pipelines[case["lang"]](case["text"]), case)
            results[case["lang"], case["check"]].append(found == case["expected"])
            if found != case["expected"]:
                print(f"{case['kind']}: {case['text']!r} gives {found}, not {case['expected']}")
    for (lang, check), passes in results.items():
        print(f"{lang} {check}: {sum(passes)} of {len(passes)}")


if __name__ == "__main__":
    list_failures(sys.argv[1:])
