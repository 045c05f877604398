"""Train the neural configs on one thread, and score them on the test sets.

    python -m benchmarks.neural [RUN ...] [--models DIR] [--split dev]

A run whose model is already in DIR is scored without being trained again.
"""

import argparse
import contextlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import spacy
from spacy.cli.train import train
from spacy.language import Language
from spacy.training import Example
from threadpoolctl import threadpool_limits

from spacy_hmm.docio.batch import Batch

from .common import ROOT, accuracy, bare, corpus_path, load, machine, print_table, seconds


class Run(NamedTuple):
    config: str
    corpus: str = "en_ewt"
    extension: str = "conllu"


RUNS = {
    "bilstm_crf": Run("bilstm_crf"),
    "neural_hmm": Run("neural_hmm"),
    "bigru_crf": Run("bigru_crf"),
    "transformer": Run("transformer"),
    "af": Run("bilstm_crf", "af_afribooms"),
    "cs": Run("bilstm_crf", "cs_cltt"),
    "da_entities": Run("bilstm_crf", "da_ddt", "iob2"),
}


def trained(run: Run, folder: Path) -> tuple[Language, str]:
    """The best model on dev, and the CPU minutes that `spacy train` took."""
    record = folder / "minutes.json"
    if not record.exists():
        overrides: dict[str, Any] = {
            "nlp.lang": run.corpus[:2],
            "components.neural_tagger.entities": run.extension == "iob2",
            "paths.train": str(corpus_path(run.corpus, "train", run.extension)),
            "paths.dev": str(corpus_path(run.corpus, "dev", run.extension)),
        }
        config = ROOT / "configs" / f"{run.config}.cfg"
        with contextlib.redirect_stdout(sys.stderr):
            spent = seconds(lambda: train(config, folder, overrides=overrides))
        record.write_text(json.dumps(spent / 60))
    return spacy.load(folder / "model-best"), f"{json.loads(record.read_text()):.1f}"


def decoding_share(nlp: Language, docs: list) -> float:
    """The time to search the lattice over that to run the network, on Docs that `nlp` has seen."""
    tagger, network, batch = nlp.get_pipe("neural_tagger"), nlp.pipeline[0][1].model, Batch(docs)
    problem = tagger.problem(batch.docs)
    decoding = seconds(lambda: problem.lattice().best_path())
    return decoding / seconds(lambda: network.predict(docs))


def score_tags(nlp: Language, docs: list, gold: list) -> list[str]:
    spent = seconds(lambda: list(nlp.pipe(docs)))
    return [
        f"{accuracy(docs, gold):.2f}",
        f"{accuracy(docs, gold, 'pos_'):.2f}",
        f"{accuracy(nlp.pipe(bare(gold, 10)), gold):.2f}",
        f"{sum(map(len, docs)) / spent:,.0f}",
        f"{100 * decoding_share(nlp, docs[::5]):.2f}%",
    ]


def score_weights(nlp: Language, docs: list, gold: list, weights: list[float]) -> list[str]:
    """One network, decoded with each weight on the counted transitions. 0 is a softmax."""
    tagger, scores = nlp.get_pipe("neural_tagger"), []
    for weight in weights:
        tagger.model.attrs["transition_weight"] = weight
        scores.append(f"{accuracy(tagger.pipe(docs), gold):.2f}")
    return scores


def main(names: list[str], models: Path, split: str) -> None:
    weights, tags, hybrids, entities = [0, 0.1, 0.25, 0.5, 1], [], [], []
    for name in names:
        run = RUNS[name]
        nlp, minutes = trained(run, models / name)
        gold = load(run.corpus, split, nlp.vocab, run.extension)
        docs = bare(gold)
        if run.extension == "iob2":
            scores = nlp.evaluate(list(map(Example, docs, gold)))
            entities.append([name, f"{100 * scores['ents_f']:.2f}", minutes])
            continue
        tags.append([name, *score_tags(nlp, docs, gold), minutes])
        if nlp.get_pipe("neural_tagger").model.name == "neural_hmm":
            hybrids.append([name, *score_weights(nlp, docs, gold, weights)])
    print(machine(), end="\n\n")
    columns = ["XPOS", "UPOS", "XPOS, ten-sentence Docs", "Words/s", "Decoding / network"]
    print_table(["Run", *columns, "Training, CPU minutes"], tags)
    print_table(["XPOS by transition weight", *map(str, weights)], hybrids)
    print_table(["Run", "Entity F1", "Training, CPU minutes"], entities)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"any of {', '.join(RUNS)}")
    parser.add_argument("--models", type=Path, help="a folder that keeps the trained models")
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        main(args.runs or ["bilstm_crf", "neural_hmm"], args.models or Path(scratch), args.split)
