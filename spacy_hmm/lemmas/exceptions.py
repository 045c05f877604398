"""The lemmas that a user gives, which stand over the model's."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class LemmaRule(NamedTuple):
    """What `add_word` adds: the word has this lemma where it has this UPOS and tag. None is any."""

    word: str
    lemma: str
    pos: str | None = None
    tag: str | None = None


def with_exceptions(
    otherwise: Callable[[str], str], rules: Iterable[LemmaRule], tag: str, pos: str
) -> Callable[[str], str]:
    """A function from a word with these tags to its lemma, by the rules or else by `otherwise`.

    The narrowest rule wins. One for a lower-case word holds in any case, except for a name:
    "Octopi" may open a sentence, but "US" is not "us".
    """
    fitting = [rule for rule in rules if rule.pos in (None, pos) and rule.tag in (None, tag)]
    if not fitting:
        return otherwise
    fitting.sort(key=lambda rule: (rule.tag is not None, rule.pos is not None))
    exact = {rule.word: rule.lemma for rule in fitting}
    any_case = {r.word: r.lemma for r in fitting if pos != "PROPN" or r.pos or r.tag}
    return lambda word: exact.get(word) or any_case.get(word.lower()) or otherwise(word)
