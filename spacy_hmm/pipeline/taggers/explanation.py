"""Why the HMM chose each tag, as data, as text and as a drawing."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from ...docio.masks import ANY
from ...hmm import WordScores
from .tagger import Problem

MAX_WORDS = 10_000
MOST_OPTIONS = 5
LEAST_PROBABILITY = 0.001
LEGEND = (
    "P(tag) is given all the words. The evidence holds the other words at their chosen tags: "
    "the transition into is P(tag | what precedes), the emission P(word | tag, the tag before), "
    "and the transition out P(the next tag or the sentence's end | tag, word)."
)


@dataclass(frozen=True)
class Option:
    """A tag that a word might have. LEGEND says what the numbers are."""

    tag: str
    probability: float
    transition_in: float
    emission: float
    transition_out: float


@dataclass(frozen=True)
class Choice:
    """One word. `links[tag, next tag]` is the probability of that pair, here and at the next."""

    word: str
    tag: str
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
        tags = [option.tag for choice in self.choices for option in choice.options]
        width = max(map(len, ["tag", *tags]))
        lines = [f"    {'tag':{width}}  P(tag)  transition into  word emission  transition out"]
        for choice in self.choices:
            lines.append(_printable(choice.word) + "".join(f"  ({n})" for n in choice.notes))
            lines += [
                f"  {'*' if option.tag == choice.tag else ' '} {_printable(option.tag):{width}}"
                f"  {option.probability:6.3f}  {option.transition_in:15.3g}"
                f"  {option.emission:13.3g}  {option.transition_out:14.3g}"
                for option in choice.options
            ]
        return "\n".join([*lines, "", "* marks the best path. " + LEGEND])

    def to_html(self, *, page: bool = True) -> str:
        """The trellis with its best path marked, and the evidence. Self-contained."""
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
    before = [edge if starts[i] else path[i - 1] for i in range(len(path))]
    after = [edge if starts[i + 1] else path[i + 1] for i in range(len(path))]
    tags = [state[0] for state in tagset.states]

    by_state: list[Counter[int]] = [Counter() for _ in path]
    links: list[Counter[tuple[str, str]]] = [Counter() for _ in path]
    for probability, i, _, state, following in lattice.events()[0].tolist():
        by_state[i][state] += probability  # type: ignore[assignment]
        if following != edge:
            links[i][tags[state], tags[following]] += probability

    def option(i: int, tag: str, ruled: bool) -> Option:
        states = {state: p for state, p in by_state[i].items() if tags[state] == tag}
        state = path[i] if tag == tags[path[i]] else max(states, key=states.__getitem__)
        earlier = edge if starts[i] else before[i - 1]
        return Option(
            tag,
            min(sum(states.values()), 1.0),
            scores.transition(max(i - 1, 0), earlier, before[i], state),
            scores.emission(i, before[i], state, ruled),
            scores.transition(i, before[i], state, after[i]),
        )

    choices = []
    for i, state in enumerate(path):
        word, ruled = batch.text(i), bool(masks and masks.row_of_word[i] != ANY)
        by_tag: Counter[str] = Counter()
        for rival, probability in by_state[i].items():
            by_tag[tags[rival]] += probability
        likely = [tag for tag, p in by_tag.most_common(MOST_OPTIONS) if p >= LEAST_PROBABILITY]
        options = [option(i, tag, ruled) for tag in dict.fromkeys([*likely, tags[state]])]
        notes = {
            "starts a sentence": i > 0 and starts[i],
            "unknown word": not problem.model.word_hmm.knows(word),
            "under a rule": ruled,
            "keeps its preset tag, which the model lacks": i in problem.foreign,
        }
        shown = [note for note, holds in notes.items() if holds]
        choices.append(Choice(word, tags[state], shown, options, dict(links[i])))
    return Explanation(choices)


def _printable(text: str) -> str:
    """Keep control characters away from the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
