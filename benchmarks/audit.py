"""How precisely `spacy-hmm audit` finds tags that were changed on purpose.

python -m benchmarks.audit
"""

import random
import time
from collections import Counter, defaultdict

from spacy_hmm.formats import Corpus, Sentence
from spacy_hmm.workflows.evaluate.audit import find_suspects

from .common import corpus_path, machine, print_table

SHARE_CHANGED = 0.01
SEED = 0

Place = tuple[int, int]  # a sentence's first line, and a word's position in it


def count_tags(sentences: list[Sentence]) -> dict[str, Counter[str]]:
    lexicon: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for word, tag in zip(sentence.words, sentence.layers["tag"], strict=True):
            lexicon[word][tag] += 1
    return lexicon


def plant_mistakes(sentences: list[Sentence], any_tag: bool) -> set[Place]:
    lexicon = count_tags(sentences)
    every_tag = {tag for tags in lexicon.values() for tag in tags}
    words = [(sentence, i) for sentence in sentences for i in range(len(sentence.words))]
    eligible = [(s, i) for s, i in words if any_tag or len(lexicon[s.words[i]]) > 1]
    rng = random.Random(SEED)
    chosen = rng.sample(eligible, round(SHARE_CHANGED * len(words)))
    for sentence, i in chosen:
        tags = sentence.layers["tag"]
        choices = every_tag if any_tag else set(lexicon[sentence.words[i]])
        tags[i] = rng.choice(sorted(choices - {tags[i]}))
    return {(sentence.lines[0], i) for sentence, i in chosen}


def by_frequency(sentences: list[Sentence]) -> list[Place]:
    """The baseline: first the tags that their word has least often, as a share of its uses."""
    lexicon = count_tags(sentences)
    shares = {
        (sentence.lines[0], i): lexicon[word][tag] / lexicon[word].total()
        for sentence in sentences
        for i, (word, tag) in enumerate(zip(sentence.words, sentence.layers["tag"], strict=True))
    }
    return sorted(shares, key=shares.__getitem__)


def precision(ranked: list[Place], changed: set[Place]) -> str:
    return f"{100 * len(changed.intersection(ranked[: len(changed)])) / len(changed):.1f}"


def main() -> None:
    rows = []
    for name in ("en_ewt", "af_afribooms", "cs_cltt"):
        for kind, any_tag in (("another of the word's tags", False), ("any other tag", True)):
            corpus = Corpus(corpus_path(name, "train"))
            sentences = [sentence.with_tagset(corpus.tagset) for sentence in corpus.load()]
            changed = plant_mistakes(sentences, any_tag)
            start = time.process_time()
            found = [(s.sentence.lines[0], s.position) for s in find_suspects(sentences)]
            spent = f"{time.process_time() - start:.1f}"
            scores = (precision(ranked, changed) for ranked in (found, by_frequency(sentences)))
            rows.append([name, kind, f"{len(changed):,}", *scores, spent])
    print(machine(), end="\n\n")
    print_table(["Corpus", "Changed to", "Changed", "audit, %", "Frequency, %", "Seconds"], rows)


if __name__ == "__main__":
    main()
