"""How precisely `spacy-hmm audit` finds entities that were changed on purpose.

python -m benchmarks.entity_audit [--seeds N]
"""

import argparse
import random
from collections import Counter, defaultdict
from functools import partial
from statistics import mean

from spacy_hmm.formats import Corpus, Sentence, entities
from spacy_hmm.workflows.evaluate.entity_audit import find_entity_suspects
from spacy_hmm.workflows.evaluate.mistakes import Entity

from .common import corpus_path, machine, print_table, timed

SHARE_CHANGED = 0.02
CHANGES = ("removed", "retyped", "shifted")

Place = tuple[int, int]  # a sentence's first line, and a word's position in it


def places(sentence: Sentence, start: int, end: int) -> set[Place]:
    return {(sentence.lines[0], i) for i in range(start, end)}


def alternatives(change: str, entity: Entity, labels: list[str], types: set[str]) -> list:
    """What the entity may become. A shift moves either end, or both, by a word."""
    start, end, kind = entity
    if change == "removed":
        return [None]
    if change == "retyped":
        return [(start, end, other) for other in sorted(types - {kind})]
    moves = [(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1)]
    return [
        (a, b, kind)
        for a, b in ((start + left, end + right) for left, right in moves)
        if 0 <= a < b <= len(labels)
        if all(labels[i] == "O" or start <= i < end for i in range(a, b))
    ]


def plant_mistakes(sentences: list[Sentence], seed: int) -> list[set[Place]]:
    """Make equally many changes of each kind, and return the words that each touched."""
    rng = random.Random(seed)
    found = [(s, entity) for s in sentences for entity in entities.spans(s.layer("ent"))]
    types = {entity[2] for _, entity in found}
    rng.shuffle(found)
    changed: list[set[Place]] = []
    for sentence, entity in found:
        if len(changed) == round(SHARE_CHANGED * len(found)):
            break
        labels = sentence.layers["ent"]
        if options := alternatives(CHANGES[len(changed) % len(CHANGES)], entity, labels, types):
            start, end, _ = entity
            labels[start:end] = ["O"] * (end - start)
            changed.append(places(sentence, start, end))
            if new := rng.choice(options):
                start, end, kind = new
                labels[start:end] = [f"B-{kind}", *[f"I-{kind}"] * (end - start - 1)]
                changed[-1] |= places(sentence, start, end)
    return changed


def by_frequency(sentences: list[Sentence]) -> list[set[Place]]:
    """The baseline: first the words whose type, or lack of one, is rarest among their uses."""
    lexicon: defaultdict[str, Counter[str]] = defaultdict(Counter)
    words = [
        (s, i, s.words[i], s.layers["ent"][i][2:]) for s in sentences for i in range(len(s.words))
    ]
    for _, _, word, kind in words:
        lexicon[word][kind] += 1
    words.sort(key=lambda w: lexicon[w[2]][w[3]] / lexicon[w[2]].total())
    return [places(sentence, i, i + 1) for sentence, i, _, _ in words]


def precision(ranked: list[set[Place]], changed: list[set[Place]]) -> float:
    """In per cent. A change counts once, however many suspects point to it."""
    hits = {
        next((n for n, change in enumerate(changed) if change & suspect), None)
        for suspect in ranked[: len(changed)]
    }
    return 100 * len(hits - {None}) / len(changed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8, help="how many times to plant mistakes")
    seeds = parser.parse_args().seeds
    rows = []
    for name in ("da_ddt", "zh_gsdsimp"):
        ours, baseline, seconds = [], [], []
        for seed in range(seeds):
            sentences = Corpus(corpus_path(name, "train", "iob2")).load()
            changed = plant_mistakes(sentences, seed)
            suspects, spent = timed(partial(find_entity_suspects, sentences))
            ours.append(precision([places(*s.mistake.passage) for s in suspects], changed))
            baseline.append(precision(by_frequency(sentences), changed))
            seconds.append(spent)
        spread = f"{mean(ours):.1f} ({min(ours):.1f} to {max(ours):.1f})"
        rows.append([name, len(changed), spread, f"{mean(baseline):.1f}", f"{mean(seconds):.1f}"])
    print(machine(), end="\n\n")
    print_table(["Corpus", "Changed", "audit, %", "Frequency, %", "Seconds"], rows)


if __name__ == "__main__":
    main()
