"""Distil the bundled English taggers and recogniser. It needs the `transformers` extra.

    python scripts/build_en_models.py tags     en_ewt-ud-train.conllu TEXT WORK TEACHER
    python scripts/build_en_models.py entities en_ewt-ud-train.conllu TEXT WORK en_core_web_trf

TEXT is a folder of the raw text that spacy_hmm/data/LICENSE-en.txt lists, and WORK one that keeps
the teacher's labels. The TEACHER of tags comes from build_en_teacher.py.
"""

import sys
from dataclasses import replace
from pathlib import Path

import spacy
import torch
from english_text import passages, shuffled
from spacy.tokens import DocBin

import spacy_hmm
from spacy_hmm.docio.counting import count
from spacy_hmm.formats import read_docs
from spacy_hmm.hmm import Counts
from spacy_hmm.pipeline.bundled_models import bundled_path
from spacy_hmm.pipeline.corrections import and_beside
from spacy_hmm.pipeline.tokenizers.rule_based import NAME, Tokenizer
from spacy_hmm.workflows.bundled import BUNDLED_TOKENIZER

N_PASSAGES = {"tags": 100_000, "entities": 65_272}
LIKE_THE_WEB = ("masc", "news", "reddit-comments", "wikipedia")  # these files are sampled more

CRF_TAGGER = {"compress": True, "c1": 1.0, "max_iterations": 3}
CRF_NER = {"compress": True, "c1": 1.0, "beam": 8.0}
UNPUNCTUATED_PENALTY = 2.5  # the treebank is full of greetings and headings

TEACHER_WEIGHT = 0.5
WHOLE_SHARDS, SHARDS_PER_ROUND = 20, 20


def load_teacher(name, exclude=()):
    """With the bundled tokenizer, so that the students learn the words that they will meet."""
    teacher = spacy.load(name, exclude=exclude)
    teacher.tokenizer = Tokenizer(teacher.vocab).from_disk(BUNDLED_TOKENIZER)
    teacher.config["nlp"]["tokenizer"] = {"@tokenizers": NAME}
    return teacher


def texts(folder, web_weight, n, more=()):
    files = sorted(folder.glob("*.txt"))
    sources = [(passages(file), web_weight if file.stem in LIKE_THE_WEB else 1) for file in files]
    return shuffled([*more, *sources])[:n]


def small_hmm(shards, gold, morph):
    """Count the first shards whole, and of the others only the words round each mistake.

    That gives nearly all the accuracy with a third of the counts, and loading takes their time.
    """
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("hmm_tagger", config={"morph": morph, "new_states": False})

    def docs(paths):
        return [doc for path in paths for doc in DocBin().from_disk(path).get_docs(nlp.vocab)]

    taught = count(docs(shards[:WHOLE_SHARDS]), morph=morph)
    taught = replace(taught, weights=TEACHER_WEIGHT * taught.weights)
    tagger.fit_counts(Counts.merge([count(gold, morph=morph), taught]))
    for start in range(WHOLE_SHARDS, len(shards), SHARDS_PER_ROUND):
        some = docs(shards[start : start + SHARDS_PER_ROUND])
        batch = tagger.trained.read(some)
        weights = TEACHER_WEIGHT * and_beside(tagger.mistakes(some), batch)
        tagger = tagger.having_counted(batch, weights)
    return tagger


def save(component, morph=False):
    payload = component.to_payload() | {"distilled": True}
    if "states" in payload:
        hmm = payload["model"].get("hmm", payload["model"])
        hmm["settings"]["unpunctuated_penalty"] = UNPUNCTUATED_PENALTY
    path = bundled_path("en", component.format.kind, morph)
    component.format.write(path, payload)
    print(f"{path}: {path.stat().st_size:,} bytes")


def tags(gold, folder, work, teacher_name):
    teacher, raw = load_teacher(teacher_name), texts(folder, 2, N_PASSAGES["tags"])
    for morph in (False, True):
        config = CRF_TAGGER | {"morph": morph}
        student = spacy_hmm.distill(
            teacher, raw, component="crf_tagger", config=config, gold=gold, work_dir=work
        )
        print(student.meta["distillation"])
        save(student.get_pipe("crf_tagger"), morph)
        save(small_hmm(sorted(work.glob("*.spacy")), gold, morph), morph)


def entities(gold, folder, work, teacher_name):
    teacher = load_teacher(teacher_name, ["tagger", "parser", "attribute_ruler", "lemmatizer"])
    raw = texts(folder, 3, N_PASSAGES["entities"], [([doc.text for doc in gold], 4)])
    with torch.autocast("cpu", torch.bfloat16):
        student = spacy_hmm.distill(
            teacher, raw, component="crf_ner", config=CRF_NER, work_dir=work
        )
    print(student.meta["distillation"])
    save(student.get_pipe("crf_ner"))


if __name__ == "__main__":
    if len(sys.argv) != 6 or sys.argv[1] not in N_PASSAGES:
        sys.exit(__doc__)
    treebank, text, work = map(Path, sys.argv[2:5])
    build = tags if sys.argv[1] == "tags" else entities
    build(list(read_docs(treebank, spacy.blank("en").vocab)), text, work, sys.argv[5])
