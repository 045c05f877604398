"""How long `spacy-hmm tag` takes to write its output, beside the time that it takes to annotate.

python -m benchmarks.writing FILE ... [--model DIR]
"""

import argparse
import time
from collections import Counter
from pathlib import Path

from spacy_hmm.cli.common import load_pipeline
from spacy_hmm.formats import Corpus
from spacy_hmm.workflows.tag.tagging import Annotator, in_batches, read_items

from .common import machine, print_table

FORMATS = ("slash", "conllu", "jsonl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="raw text")
    parser.add_argument("--model", help="by default the bundled English pipeline")
    arguments = parser.parse_args()
    annotator = Annotator(load_pipeline(arguments.model))
    annotator.nlp("Load the models.")
    spent: Counter[str] = Counter()
    tokens = 0
    for batch in in_batches(read_items(list(map(Corpus, arguments.files)))):
        start = time.process_time()
        docs = annotator.annotate(batch)
        spent["annotating"] += time.process_time() - start
        tokens += sum(map(len, docs))
        for name in FORMATS:
            start = time.process_time()
            annotator.write(batch._replace(output_format=name), docs).text.encode()
            spent[f"writing {name}"] += time.process_time() - start
    print(f"{machine()}; {tokens:,} tokens", end="\n\n")
    rows = [
        [step, f"{1e6 * seconds / tokens:.2f}", f"{seconds / spent['annotating']:.2f}"]
        for step, seconds in spent.items()
    ]
    print_table(["Step", "Microseconds a token", "Of annotating"], rows)


if __name__ == "__main__":
    main()
