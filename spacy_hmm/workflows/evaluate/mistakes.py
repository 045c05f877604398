"""How predicted labels and entities differ from the gold ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from spacy.scorer import PRFScore

from ...formats import Sentence

Entity = tuple[int, int, str]  # its first word, the word after its last, and its type

NO_LABEL = ""  # the label of a span that one side does not have
KINDS = ("missed", "spurious", "wrong type", "wrong boundary")

_CONTEXT_WORDS = 6
_MAX_EXAMPLES = 25  # kept for each confusion


class Passage(NamedTuple):
    """The words of a sentence from `start` up to `end`."""

    sentence: Sentence
    start: int
    end: int

    def __repr__(self) -> str:
        return f"{self.place}: {self.describe()['context']}"  # the sentence may be a whole text

    @property
    def place(self) -> str:
        """Its file and line, as editors take them."""
        return f"{self.sentence.file}:{self.sentence.lines[self.start]}"

    def in_context(self) -> list[str]:
        """The text before it, in it and after it."""
        words, start, end = self.sentence.words, self.start, self.end
        before, after = words[:start][-_CONTEXT_WORDS:], words[end : end + _CONTEXT_WORDS]
        return [" ".join(part) for part in (before, words[start:end], after)]

    def describe(self) -> dict[str, object]:
        """Its place and its words, as plain data."""
        before, words, after = self.in_context()
        return {
            "file": self.sentence.file,
            "line": self.sentence.lines[self.start],
            "position": self.start + 1,
            "word": words,
            "context": f"{before} [{words}] {after}".strip(),
        }


class EntityMistake(NamedTuple):
    """One difference between two annotations of a sentence: entities that overlap, or one alone."""

    sentence: Sentence
    right: list[Entity]
    wrong: list[Entity]

    @property
    def kind(self) -> str:
        """One of `KINDS`. If both the boundary and the type differ, it is a wrong boundary."""
        if not (self.right and self.wrong):
            return "missed" if self.right else "spurious"
        return "wrong type" if self.right[0][:2] == self.wrong[0][:2] else "wrong boundary"

    @property
    def passage(self) -> Passage:
        """The words that either side covers."""
        starts, ends, _ = zip(*self.right, *self.wrong, strict=True)
        return Passage(self.sentence, min(starts), max(ends))

    def describe(self, entities: Iterable[Entity]) -> list[dict[str, object]]:
        """One side's entities as plain data."""
        words = self.sentence.words
        return [
            {"start": start, "end": end, "text": " ".join(words[start:end]), "label": label}
            for start, end, label in entities
        ]


def spell_entities(sentence: Sentence, entities: Iterable[Entity]) -> str:
    """Entities as a report shows them, such as "[New York] LOC"."""
    spelt = (f"[{' '.join(sentence.words[start:end])}] {label}" for start, end, label in entities)
    return ", ".join(spelt) or "(none)"


def entity_mistakes(
    sentence: Sentence, right: Iterable[Entity], wrong: Iterable[Entity]
) -> list[EntityMistake]:
    """The entities that only one side has, with those that overlap gathered into one mistake."""
    right = set(right)
    mistakes: list[EntityMistake] = []
    reached = 0
    for entity in sorted(right ^ set(wrong)):
        if entity[0] >= reached:
            mistakes.append(EntityMistake(sentence, [], []))
        (mistakes[-1].right if entity in right else mistakes[-1].wrong).append(entity)
        reached = max(reached, entity[1])
    return mistakes


class Confusions:
    """How often each gold label met each predicted one, with examples of the mistakes."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()
        self.examples: dict[tuple[str, str], list[Passage]] = defaultdict(list)
        self.wrong_boundaries: list[EntityMistake] = []  # not among the counts

    def add(self, gold: str, predicted: str, sentence: Sentence, start: int, end: int) -> None:
        """Count one meeting of two labels, over the words from `start` up to `end`."""
        self.counts[gold, predicted] += 1
        if gold != predicted and len(self.examples[gold, predicted]) < _MAX_EXAMPLES:
            self.examples[gold, predicted].append(Passage(sentence, start, end))

    def add_mistake(self, mistake: EntityMistake) -> None:
        """Count a mistake in entities once, whatever its kind."""
        if mistake.kind == "wrong boundary":
            self.wrong_boundaries.append(mistake)
        else:
            gold = mistake.right[0][2] if mistake.right else NO_LABEL
            found = mistake.wrong[0][2] if mistake.wrong else NO_LABEL
            self.add(gold, found, *mistake.passage)

    def mistakes(self) -> list[tuple[str, str, int]]:
        """(gold, predicted, count), commonest first."""
        return [(gold, found, n) for (gold, found), n in self.counts.most_common() if gold != found]

    def per_label(self) -> dict[str, PRFScore]:
        """The precision and recall of each label, commonest first."""
        scores: defaultdict[str, PRFScore] = defaultdict(PRFScore)
        for (gold, predicted), count in self.counts.items():
            if gold == predicted:
                scores[gold].tp += count
            else:
                scores[gold].fn += count
                scores[predicted].fp += count
        for mistake in self.wrong_boundaries:
            for *_, label in mistake.right:
                scores[label].fn += 1
            for *_, label in mistake.wrong:
                scores[label].fp += 1
        scores.pop(NO_LABEL, None)
        return dict(sorted(scores.items(), key=lambda item: (-item[1].tp - item[1].fn, item[0])))
