"""Find the likeliest mistakes in a corpus's entities, by cross-validation.

Where a model that has not seen a sentence disagrees with it, either is wrong, and it is usually the
model. So each disagreement is weighed: how much the model prefers a correction, how easily an
annotator would slip from that to what is given, and whether the rest of the corpus bears it out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, product
from typing import Any, NamedTuple

import numpy as np
import spacy
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...core.reporting import progress
from ...formats import Sentence, entities, read_layers
from ..tables import Finding
from .mistakes import Entity, EntityMistake, entity_mistakes, spell_entities
from .paragraphs import as_one_doc

_BEAM = 25  # much wider than for tagging, since the small probabilities are what is ranked

# The HMM is far too sure of itself, so its odds are bounded, and then raised to this power.
_LEAST_PROBABILITY = 1e-9
_TRUST = 0.3

# How likely a slip is, beside dropping an entity, mistaking its type, or moving an end by a word.
_SPURIOUS_WEIGHT = 0.03  # it could have fallen on any of some 30 words to an entity
_COMPOUND_WEIGHT = 0.1  # a wrong boundary that takes more than one such slip


def entity_suspects(folds: list[list[list[Sentence]]]) -> Iterator[Finding]:
    """The entities that a model trained on the other folds disagrees with.

    The score of each is the weighted odds of the suggestion against what is given.
    """
    lexicon: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sentence in (sentence for fold in folds for batch in fold for sentence in batch):
        for word, label in zip(sentence.words, sentence.layers["ent"], strict=True):
            if label:
                lexicon[word][label[2:]] += 1

    nlp = spacy.blank("xx")
    recognizer: Any = nlp.add_pipe("hmm_ner", config={"beam": _BEAM})
    docs = [[_with_entities(batch, nlp.vocab) for batch in fold] for fold in folds]
    for k in progress(range(len(folds)), "Checking", "folds"):
        others = [doc for fold in docs[:k] + docs[k + 1 :] for doc in fold]
        if any(doc.ents for doc in others):
            recognizer.train(iter(others), nlp)
            for batch in folds[k]:
                for opinion in _opinions(recognizer, batch):
                    yield from opinion.suspects(lexicon)


def has_entities(sentence: Sentence) -> bool:
    """Whether any word is in an entity."""
    return any(label[2:] for label in sentence.layers.get("ent", ()))


def _with_entities(batch: Sequence[Sentence], vocab: Vocab) -> Doc:
    labels = [label or None for sentence in batch for label in sentence.layers["ent"]]
    return as_one_doc(batch, vocab, ents=labels)


def _opinions(recognizer: Any, sentences: Sequence[Sentence]) -> Iterator["_Opinion"]:
    doc = as_one_doc(sentences, recognizer.vocab)
    names, table = recognizer.label_probabilities(doc)
    columns = {name: column for column, name in enumerate(names)}
    labels = read_layers(recognizer(doc), ["ent"])["ent"]
    bounds = pairwise(accumulate((len(sentence.words) for sentence in sentences), initial=0))
    for sentence, (start, end) in zip(sentences, bounds, strict=True):
        found = entities.spans(labels[start:end])
        yield _Opinion(sentence, found, table[start:end], columns, recognizer.labels)


class _Opinion(NamedTuple):
    """What the model makes of one sentence: its entities, and each word's label probabilities."""

    sentence: Sentence
    found: list[Entity]
    probabilities: np.ndarray
    columns: dict[str, int]
    types: Sequence[str]

    def suspects(self, lexicon: dict[str, Counter[str]]) -> Iterator[Finding]:
        """One for each place where the model disagrees, with the best correction there."""
        labels = self.sentence.layers["ent"]
        for disputed in entity_mistakes(self.sentence, self.found, entities.spans(labels)):
            _, start, end = disputed.passage
            if all(labels[start:end]):
                mistake = max(
                    [disputed, *self._slips(disputed.wrong)],
                    key=lambda m: self._probability(m, m.right) ** _TRUST * _slip_weight(m),
                )
                yield _as_finding(mistake, self._score(mistake, lexicon))

    def _slips(self, given: list[Entity]) -> Iterator[EntityMistake]:
        """Each way that one slip could have led to a given entity: another type, or other ends."""
        if len(given) != 1:
            return
        [(start, end, kind)] = given
        labels = self.sentence.layers["ent"]
        first = start - 1 if start > 0 and labels[start - 1] == "O" else start
        after = end + 1 if labels[end : end + 1] == ["O"] else end
        ends = product(range(first, min(start + 2, end)), range(max(end - 1, start + 1), after + 1))
        moved = [(a, b, kind) for a, b in ends if a < b]
        for entity in [*moved, *((start, end, other) for other in self.types)]:
            if entity != given[0]:
                yield EntityMistake(self.sentence, [entity], given)

    def _probability(self, mistake: EntityMistake, side: list[Entity]) -> float:
        """That of the least likely of one side's labels, which bounds that of them all."""
        _, start, end = mistake.passage
        return min(
            float(self.probabilities[i, self.columns[label]]) if label in self.columns else 0.0
            for i, label in enumerate(_biluo(side, start, end), start)
        )

    def _score(self, mistake: EntityMistake, lexicon: dict[str, Counter[str]]) -> float:
        suggested, given = (self._probability(mistake, s) for s in (mistake.right, mistake.wrong))
        odds = (suggested / (given + _LEAST_PROBABILITY)) ** _TRUST
        # The longer a passage, the more ways the model has to be wrong about it.
        length = mistake.passage.end - mistake.passage.start
        return odds * _slip_weight(mistake) * _support(mistake, lexicon) / length


def _as_finding(mistake: EntityMistake, score: float) -> Finding:
    """Here `wrong` has the corpus's entities, and `right` those that are suggested."""
    return {
        "kind": mistake.kind,
        **mistake.passage.describe(),
        "tag": spell_entities(mistake.sentence, mistake.wrong),
        "suggestion": spell_entities(mistake.sentence, mistake.right),
        "score": score,
        "given": mistake.describe(mistake.wrong),
        "suggested": mistake.describe(mistake.right),
    }


def _biluo(side: list[Entity], start: int, end: int) -> list[str]:
    """The labels of the words from `start` up to `end`."""
    labels = ["O"] * (end - start)
    for first, after, kind in side:
        roles = "U" if after - first == 1 else f"B{'I' * (after - first - 2)}L"
        labels[first - start : after - start] = [f"{role}-{kind}" for role in roles]
    return labels


def _slip_weight(mistake: EntityMistake) -> float:
    if mistake.kind != "wrong boundary":
        return _SPURIOUS_WEIGHT if mistake.kind == "spurious" else 1.0
    if len(mistake.right) > 1 or len(mistake.wrong) > 1:
        return _COMPOUND_WEIGHT
    (a, b, kind), (c, d, other) = mistake.right[0], mistake.wrong[0]
    return 1.0 if kind == other and max(abs(a - c), abs(b - d)) == 1 else _COMPOUND_WEIGHT


def _support(mistake: EntityMistake, lexicon: dict[str, Counter[str]]) -> float:
    """The share of its other uses in which a word has the type suggested for it, or none.

    It is that of the best supported word among those that would change, and 1/4 for a new word.
    """
    sentence, start, end = mistake.passage
    suggested, given = (
        [label[2:] for label in _biluo(side, start, end)] for side in (mistake.right, mistake.wrong)
    )
    words = list(zip(sentence.words[start:end], suggested, given, strict=True))
    changed = [(word, new, old) for word, new, old in words if new != old]
    shares = []
    for word, new, old in changed or words:
        elsewhere = lexicon[word] - Counter([old])
        shares.append((elsewhere[new] + 0.2) / (elsewhere.total() + 0.8))
    return max(shares)
