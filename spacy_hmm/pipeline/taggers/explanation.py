"""Why the HMM chose each tag, as data, as text and as a drawing."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from ...core.printable import printable
from ...docio.masks import ANY
from ...hmm import WordScores
from .tagger import Problem

MAX_WORDS = 10_000
MOST_OPTIONS = 5
LEAST_PROBABILITY = 0.001
SENTENCE_EDGE = "|"
LEGEND = (
    "A label is a tag with its UPOS and any features. P(label) is given all the words, and is in "
    "proportion to the product of the four factors. Three are taken between the labels likeliest "
    "to stand beside it, where | is a sentence's edge: the transition into it, the emission of the "
    "word, and the transition out. The rest is how well the other words fit it, against the chosen "
    "label."
)


@dataclass(frozen=True)
class Option:
    """A label that a word might have: a tag with its UPOS and any features.

    Attributes:
        probability: P(label), given all the words. It is in proportion to the four factors.
        between: The likeliest labels before and after this one.
        transition_in: P(label | what precedes).
        emission: P(word | label, the label before).
        transition_out: P(the next label or the sentence's end | label, word).
        rest: How well the other words fit it, summed over their labels, against the chosen label.
    """

    tag: str
    pos: str
    morph: str
    probability: float
    between: tuple[str, str]
    transition_in: float
    emission: float
    transition_out: float
    rest: float

    @property
    def label(self) -> str:
        """The tag, UPOS and features as one string, such as "VBP/AUX"."""
        return _label((self.tag, self.pos, self.morph))


@dataclass(frozen=True)
class Choice:
    """One word's chosen label and its rivals.

    Attributes:
        options: The likeliest labels, best first.
        links: For a label here and one at the next word, the probability of that pair.
    """

    word: str
    tag: str
    label: str
    notes: list[str]
    options: list[Option]
    links: dict[tuple[str, str], float]


@dataclass(frozen=True)
class Explanation:
    """Why a text got its tags. Print it, or show it in a notebook.

    Attributes:
        choices: A `Choice` for each word.
    """

    choices: list[Choice]

    def __str__(self) -> str:
        labels = [option.label for choice in self.choices for option in choice.options]
        width = max(map(len, ["label", *labels]))
        heads = "".join(f"{head:>10}" for head in ("P(label)", "into", "emission", "out", "rest"))
        lines = [f"    {'label':{width}}{heads}  between"]
        for choice in self.choices:
            lines.append(choice.word + "".join(f"  ({note})" for note in choice.notes))
            lines += [
                f"  {'*' if o.label == choice.label else ' '} {o.label:{width}}"
                f"  {o.probability:8.3f}  {o.transition_in:8.3g}  {o.emission:8.3g}"
                f"  {o.transition_out:8.3g}  {o.rest:8.3g}  {' '.join(o.between)}"
                for o in choice.options
            ]
        return "\n".join([*map(printable, lines), "", "* marks the best path. " + LEGEND])

    def to_html(self, *, page: bool = True) -> str:
        """Return HTML that draws the trellis and lists the evidence: a whole `page`, or a part."""
        from jinja2 import Template

        source = Path(__file__).with_name("explanation.html").read_text(encoding="utf-8")
        template = Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        return template.render(choices=self.choices, legend=LEGEND, page=page)

    def _repr_html_(self) -> str:
        return self.to_html(page=False)


def explain(problem: Problem) -> Explanation:
    """Explain the best path of a batch that an HMM has scored."""
    batch, tagset, masks = problem.batch, problem.model.label_set, problem.search.masks
    if len(batch) > MAX_WORDS:
        raise ValueError(f"The text has {len(batch):,} words; at most {MAX_WORDS:,} are explained.")
    lattice, scores = problem.lattice(), cast(WordScores, problem.scores)
    edge, starts = len(tagset.states), np.ones(len(batch) + 1, np.int8)
    path = lattice.best_path(starts[:-1]).tolist()
    labels = [*map(_label, tagset.written[:edge]), SENTENCE_EDGE]
    is_ruled = masks.row_of_word != ANY if masks else np.zeros(len(batch), bool)

    # For each word and state, the probability of each pair of states before and after it.
    contexts: list[defaultdict[int, Counter]] = [defaultdict(Counter) for _ in path]
    links: list[Counter[tuple[str, str]]] = [Counter() for _ in path]
    for probability, i, before, state, after in lattice.events()[0].tolist():
        contexts[i][state][before, after] += probability
        if after != edge:
            links[i][labels[state], labels[after]] += probability

    def neighbours(i: int, state: int) -> tuple[int, int]:
        if state != path[i]:
            return contexts[i][state].most_common(1)[0][0] if contexts[i][state] else (edge, edge)
        return edge if starts[i] else path[i - 1], edge if starts[i + 1] else path[i + 1]

    def factors(i: int, state: int) -> tuple[float, float, float]:
        before, after = neighbours(i, state)
        earlier = edge if before == edge else neighbours(i - 1, before)[0]
        return (
            scores.transition(max(i - 1, 0), earlier, before, state),
            scores.emission(i, before, state, is_ruled[i]),
            scores.transition(i, before, state, after),
        )

    def options(i: int) -> list[Option]:
        # Of the states that are written alike, the chosen or else the likeliest stands for all.
        standing_for, posterior = {labels[path[i]]: path[i]}, Counter[int]()
        for state, pairs in sorted(contexts[i].items(), key=lambda item: -item[1].total()):
            posterior[standing_for.setdefault(labels[state], state)] += pairs.total()
        likely = [s for s, p in posterior.most_common(MOST_OPTIONS) if p >= LEAST_PROBABILITY]
        local = {state: factors(i, state) for state in [*likely, path[i]]}
        rest = {state: posterior[state] / (math.prod(local[state]) or 1) for state in local}
        found = []
        for state, (into, emission, out) in local.items():
            tag, pos, morph = tagset.written[state]
            before, after = neighbours(i, state)
            probability, between = min(posterior[state], 1.0), (labels[before], labels[after])
            relative = rest[state] / (rest[path[i]] or 1)
            found.append(
                Option(tag, pos, morph, probability, between, into, emission, out, relative)
            )
        return found

    choices = []
    for i, state in enumerate(path):
        notes = {
            "starts a sentence": i > 0 and starts[i],
            "unknown word": not problem.model.hmm.knows(batch.text(i)),
            "under a rule": is_ruled[i],
            "keeps its preset tag, which the model lacks": i in problem.foreign,
        }
        shown = [note for note, holds in notes.items() if holds]
        word, tag = batch.token(i).text, tagset.written[state][0]
        choices.append(Choice(word, tag, labels[state], shown, options(i), dict(links[i])))
    return Explanation(choices)


def _label(state: Sequence[str]) -> str:
    tag, pos, features = state
    return "/".join([tag, *(part for part in (pos, features) if part not in ("", "_", tag))])
