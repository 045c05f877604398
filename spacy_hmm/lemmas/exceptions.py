"""The lemmas that a user gives, which stand over the model's."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class LemmaRule(NamedTuple):
    """What `add_word` adds: the word has this lemma where it has this UPOS and tag. None is any."""

    word: str
    lemma: str
    pos: str | None = None
    tag: str | None = None


class Exceptions:
    """A fixed set of rules. A later one replaces any for the same word, UPOS and tag."""

    def __init__(self, rules: Iterable[LemmaRule] = ()) -> None:
        self.rules = list({(rule.word, rule.pos, rule.tag): rule for rule in rules}.values())

    def before(self, otherwise: Callable[[str], str], tag: str, pos: str) -> Callable[[str], str]:
        """A function from a word with these tags to its lemma, which asks `otherwise` last.

        The narrowest rule wins. One for a lower-case word holds in any case, except for a name:
        "Octopi" may open a sentence, but "US" is not "us".
        """
        fitting = [r for r in self.rules if r.pos in (None, pos) and r.tag in (None, tag)]
        if not fitting:
            return otherwise
        fitting.sort(key=lambda rule: (rule.tag is not None, rule.pos is not None))
        exact = {rule.word: rule.lemma for rule in fitting}
        any_case = {r.word: r.lemma for r in fitting if pos != "PROPN" or r.pos or r.tag}
        return lambda word: exact.get(word) or any_case.get(word.lower()) or otherwise(word)
