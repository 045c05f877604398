"""Train the bundled Chinese segmenter and tagger.

python scripts/build_zh_model.py zh_gsdsimp-ud-train.conllu zh_gsd-train-words.txt \
    zh_gsdsimp-ud-dev.conllu

The second file has the sentences of the first in traditional characters, with two spaces between
words. spacy_hmm/data/LICENSE-zh.txt says where they come from.
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from spacy.vocab import Vocab

from spacy_hmm import segmenter
from spacy_hmm.docio.counting import count
from spacy_hmm.formats import Corpus
from spacy_hmm.pipeline.bundled_models import bundled_path
from spacy_hmm.pipeline.taggers.hmm_tagger import HMMTagger
from spacy_hmm.pipeline.tokenizers.segmenter import BUNDLED, Segmenter

BUNDLED_TAGGER = bundled_path("zh", "hmm_tagger")


def character_map(sources: list[list[str]], targets: list[list[str]]) -> dict[str, str]:
    """The character that most often stands for each other one, in parallel sentences."""
    texts = ("".join(word for words in side for word in words) for side in (sources, targets))
    commonest = {a: b for (a, b), _ in Counter(zip(*texts, strict=True)).most_common()[::-1]}
    return {a: b for a, b in sorted(commonest.items()) if a != b}


def converted(sentences: list[list[str]], characters: dict[str, str]) -> list[list[str]]:
    table = str.maketrans(characters)
    return [[word.translate(table) for word in words] for words in sentences]


def main(train_path: Path, traditional_path: Path, dev_path: Path) -> None:
    train = list(Corpus(train_path))
    sentences = [*train, *Corpus(dev_path)]
    simplified = [sentence.words for sentence in sentences]
    traditional = [line.split("  ") for line in traditional_path.read_text("utf-8").splitlines()]
    variants = character_map(traditional, simplified[: len(train)])
    to_traditional = character_map(simplified[: len(train)], traditional)
    traditional += converted(simplified[len(train) :], to_traditional)

    # The segmenter reads a traditional character as its simplified one. Training it on both texts
    # would count twice whatever they spell alike, which costs accuracy, and be half as large again.
    model = segmenter.train(converted(simplified, variants))
    words = frozenset(word for words in (*simplified, *traditional) for word in words)
    model = replace(model, variants=variants, words=words)
    empty = Segmenter(Vocab(), lang=None).to_payload()
    Segmenter.format.write(BUNDLED, empty | {"model": model.to_payload()})

    tagger = HMMTagger(Vocab())
    twins = [
        replace(each, words=words, text=None)
        for each, words in zip(sentences, traditional, strict=True)
    ]
    tagger.fit_counts(count(s.to_doc(tagger.vocab, ("tag", "pos")) for s in (*sentences, *twins)))
    # Its tables are left out to keep the wheel small. They are quick to estimate.
    small = tagger.hmm.to_small_payload() | {"screen": True}
    tagger.format.write(BUNDLED_TAGGER, tagger.to_payload() | {"model": small})
    for path in (BUNDLED, BUNDLED_TAGGER):
        print(f"{path}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
