"""Distil the bundled English recogniser and chunker.

    python scripts/build_en_models.py label en_ewt-ud-train.conllu TEXT WORK en_core_web_trf
    python scripts/build_en_models.py entities WORK
    python scripts/build_en_models.py chunks WORK

TEXT is a folder of the raw text that spacy_hmm/data/LICENSE-en.txt lists, and WORK one that keeps
the labels of this teacher and no other. `label` needs the `transformers` extra, and `entities` the
packages babel and faker.

`entities` learns from any folder of DocBins with sentences and entities, and `chunks` from one with
noun chunks or a parse. It leaves out the last file, on which the benchmarks score it. The bundled
models' folder had 1.7 million tokens. `label` draws its own sample of that size from the same text.
"""

import sys
from pathlib import Path

import spacy
from english_text import load_teacher, texts
from entity_lessons import lessons
from spacy.tokens import DocBin

from spacy_hmm.formats import read_docs
from spacy_hmm.pipeline.bundled_models import bundled_path
from spacy_hmm.pipeline.tokenizers.rule_based import Tokenizer
from spacy_hmm.workflows.distill.labelling import Teacher, label_shards

N_PASSAGES = 70_000

# The recogniser has no HMM, which would take most of its time. The usual labels stand in for it.
ENTITY_TEMPLATES = [
    "word[0]", "lower[-2]", "lower[-1]", "lower[0]", "lower[1]", "lower[2]",
    "lower[-2] + lower[-1]", "lower[-1] + lower[0]", "lower[0] + lower[1]", "lower[1] + lower[2]",
    "short_shape[-2]", "shape[-1]", "shape[0]", "shape[1]", "short_shape[2]",
    "short_shape[-1] + short_shape[0] + short_shape[1]",
    "lower[-1] + short_shape[0]", "short_shape[0] + lower[1]",
    "prefix3[0]", "prefix4[0]", "prefix5[0]", "suffix2[0]", "suffix3[0]", "suffix4[0]",
    "suffix3[-1]", "suffix3[1]",
    "usual[-2]", "usual[-1]", "usual[0]", "usual[1]", "usual[2]",
    "usual_lower[-1]", "usual_lower[0]", "usual_lower[1]",
    "usual[0] + short_shape[0]", "usual_lower[0] + short_shape[0]",
    "usual[-1] + usual[0]", "usual[0] + usual[1]",
]  # fmt: skip
CRF_NER = {
    "templates": ENTITY_TEMPLATES,
    "hmm_weight": 0,
    "recall_margin": 0.6,
    "c1": 0.8,
    "c2": 0.5,
}
ENTITY_SHARPNESS = 0.8  # with so small a margin, the default would understate confidence
LEAST_ENTITY_WEIGHT = 0.08  # the smaller ones are most of the model, and decide next to nothing

CRF_CHUNKER = {"c1": 0.6}
LEAST_CHUNK_WEIGHT = 0.04


def label(gold, folder, work, teacher_name):
    import torch

    teacher = Teacher(load_teacher(teacher_name, ["lemmatizer"]), [], chunks=True)
    raw = texts(folder, 3, N_PASSAGES, [([doc.text for doc in gold], 4)])
    with torch.autocast("cpu", torch.bfloat16):
        label_shards(teacher, raw, work, teacher_name, 1, lambda size: None)


def read(shards, vocab):
    return (doc for path in shards for doc in DocBin().from_disk(path).get_docs(vocab))


def save(component, least_weight):
    component.compress(least_weight)
    crf = component.trained.crf
    crf.weights.step = crf.gate.step = 0  # so as to be saved ready to use
    path = bundled_path("en", component.format.kind)
    component.format.write(path, component.to_payload() | {"distilled": True})


def entities(shards):
    nlp = spacy.blank("en")
    ner = nlp.add_pipe("crf_ner", config=CRF_NER)
    ner._model.recipe = ner._model.recipe._replace(sharpness=ENTITY_SHARPNESS)
    tokenizer = Tokenizer(nlp.vocab).from_disk(bundled_path("en", "tokenizer"))
    ner.train(lessons(read(shards, nlp.vocab), tokenizer), nlp)
    save(ner, LEAST_ENTITY_WEIGHT)


def chunks(shards):
    """The chunker learns from the tags that it will be given, and not from the teacher's."""
    nlp = spacy.blank("en")
    nlp.add_pipe("crf_tagger", config={"morph": True, "sentences": True})
    chunker = nlp.add_pipe("crf_chunker", config=CRF_CHUNKER)
    chunker.train(read(shards[:-1], nlp.vocab), nlp)
    chunker.trained.crf.usual = None  # no template reads this list of all the words
    save(chunker, LEAST_CHUNK_WEIGHT)


if __name__ == "__main__":
    if len(sys.argv) == 3 and sys.argv[1] in ("entities", "chunks"):
        build = entities if sys.argv[1] == "entities" else chunks
        build(sorted(Path(sys.argv[2]).glob("*.spacy")))
    elif len(sys.argv) == 6 and sys.argv[1] == "label":
        treebank, text, work = map(Path, sys.argv[2:5])
        label(list(read_docs(treebank, spacy.blank("en").vocab)), text, work, sys.argv[5])
    else:
        sys.exit(__doc__)
