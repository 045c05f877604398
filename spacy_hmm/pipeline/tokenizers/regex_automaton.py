"""An automaton that accepts whatever a regular expression might match, and perhaps more.

It ignores counts and most lookarounds, and takes what it does not understand for "any text". So
where it finds nothing, the expression cannot match and need not be run. Every match is still found
by `re`.
"""

import re
import sys
from bisect import bisect
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any

from .patterns import Method, Pattern, pattern_of

if sys.version_info >= (3, 11):
    from re._compiler import compile as compile_tree  # type: ignore[import-not-found]
    from re._parser import parse  # type: ignore[import-not-found]
else:
    from sre_compile import compile as compile_tree
    from sre_parse import parse

# Under these flags, characters and anchors do not mean what they are taken for here.
_UNSUPPORTED_FLAGS = re.IGNORECASE | re.MULTILINE | re.ASCII
_CATEGORIES = {
    "CATEGORY_DIGIT": r"\d",
    "CATEGORY_NOT_DIGIT": r"\D",
    "CATEGORY_SPACE": r"\s",
    "CATEGORY_NOT_SPACE": r"\S",
    "CATEGORY_WORD": r"\w",
    "CATEGORY_NOT_WORD": r"\W",
}


class _Node:
    """A node of Thompson's construction. Without `reads`, it leads on without reading."""

    def __init__(self, *following: "_Node", reads: Callable[[str], bool] | None = None) -> None:
        self.following, self.reads = list(following), reads
        self.is_anchor = False  # passed only before the first character is read


State = frozenset[_Node]


def prepare(given: Method | Pattern, backward: bool) -> tuple[Method, "Automaton | None"]:
    """The function to run for a tokenizer's pattern, and an automaton for it if one can be made.

    Raises:
        ValueError: The expression is not valid.
    """
    if isinstance(given, Pattern) or pattern_of(given):
        return _prepare(given, backward)
    return given, None


# Pipelines of one language share most of their patterns, and this bypasses the cache of `re`.
@lru_cache(32)
def _prepare(given: Method | Pattern, backward: bool) -> tuple[Method, "Automaton | None"]:
    if isinstance(given, Pattern):
        try:
            # Parsing takes half the time of compiling, so one tree serves the automaton too.
            tree = parse(given.text, given.flags)
            regex = compile_tree(tree, given.flags)
        except re.error as error:
            raise ValueError(f"a pattern is not valid ({error})") from error
        method = getattr(regex, given.method)
    else:
        method, regex, tree = given, given.__self__, None  # type: ignore[union-attr]
    if regex.flags & _UNSUPPORTED_FLAGS:
        return method, None
    tree = parse(regex.pattern, regex.flags) if tree is None else tree
    return method, Automaton(tree, backward and method.__name__ == "search")


class Automaton:
    """Searches for a parsed expression from the start of a string or, if `backward`, from its end.

    A state is the set of nodes reached. It leaves out those at which a match may begin anywhere,
    which are many and always the same. Strings must not end in a line break, before which `$`
    matches too.

    Backward, it accepts wherever a match might start. Forward, it says only whether there might be
    one, and so can read a lookbehind that opens a match, or a lookahead that ends it, as its text.
    """

    def __init__(self, tree: Any, backward: bool) -> None:
        self.backward = backward
        self._anchor = "AT_END" if backward else "AT_BEGINNING"
        self._accept = _Node(reads=lambda character: False)
        entry = self._sequence(tree, self._accept, opens=True)
        self._restart = _closure([entry], at_start=False)
        self.start = _closure([entry], at_start=True) - self._restart
        self._restarted: dict[str, State] = {}  # what each character makes of those nodes

    def step(self, state: State, character: str) -> State:
        """The state after one more character."""
        if character not in self._restarted:
            self._restarted[character] = _after(self._restart, character) - self._restart
        return self._restarted[character] | (_after(state, character) - self._restart)

    def accepts(self, state: State) -> bool:
        """Whether what has been read might end with a match."""
        return self._accept in state or self._accept in self._restart

    def is_dead(self, state: State) -> bool:
        """Whether no match can follow."""
        return not (state or self._restart)

    def _sequence(self, items: Any, then: _Node, opens: bool = False) -> _Node:
        """The node from which the parsed `items` are read, and which then leads to `then`.

        `opens` says that no part of the match comes before them.
        """
        items = [item for item in items if item[0].name != "ASSERT_NOT"]
        for i in range(len(items)) if self.backward else reversed(range(len(items))):
            operator, argument = items[i]
            then = self._item(operator.name, argument, then, opens and i == 0)
        return then

    def _item(self, operator: str, argument: Any, then: _Node, opens: bool) -> _Node:
        match operator:
            case "LITERAL":
                return _Node(then, reads=chr(argument).__eq__)
            case "IN":
                return _Node(then, reads=_character_class(tuple(argument)))
            case "ANY" | "NOT_LITERAL":
                return _Node(then, reads=lambda character: True)
            case "BRANCH":
                return _Node(*(self._sequence(items, then, opens) for items in argument[1]))
            case "SUBPATTERN" if not (argument[1] or argument[2]):  # a group that sets no flag
                return self._sequence(argument[3], then, opens)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, items = argument
                after = _Node(then)
                body = self._sequence(items, after)
                if most > 1:
                    after.following.append(body)
                return body if least else _Node(body, then)
            case "AT" if argument.name == self._anchor:
                anchor = _Node(then)
                anchor.is_anchor = True
                return anchor
            case "ASSERT" if not self.backward and (
                opens if argument[0] < 0 else then is self._accept
            ):
                return self._sequence(argument[1], then)
            case "AT" | "ASSERT":
                return then
        any_text = _Node(then)
        any_text.following.append(_Node(any_text, reads=lambda character: True))
        return any_text


def _after(nodes: State, character: str) -> State:
    passed = [node for node in nodes if node.reads and node.reads(character)]
    return _closure((node.following[0] for node in passed), at_start=False)


def _closure(nodes: Iterable[_Node], at_start: bool) -> State:
    """The reading nodes that these lead to without reading."""
    seen, waiting = set(), list(nodes)
    while waiting:
        node = waiting.pop()
        if node not in seen and (at_start or not node.is_anchor):
            seen.add(node)
            if not node.reads:
                waiting += node.following
    return frozenset(node for node in seen if node.reads)


@lru_cache(256)
def _character_class(members: tuple[tuple[Any, Any], ...]) -> Callable[[str], bool]:
    """The test for a parsed class. spaCy's patterns repeat a few, of hundreds of ranges each."""
    of_kind: dict[str, list[Any]] = {"NEGATE": [], "LITERAL": [], "RANGE": [], "CATEGORY": []}
    for kind, value in members:
        of_kind[kind.name].append(value)
    ranges = sorted([*of_kind["RANGE"], *((code, code) for code in of_kind["LITERAL"])])
    starts = [start for start, _ in ranges]
    reach = list(accumulate((end for _, end in ranges), max, initial=-1))  # of the first n ranges
    categories = [re.compile(_CATEGORIES[each.name]) for each in of_kind["CATEGORY"]]

    @cache
    def holds(character: str) -> bool:
        code = ord(character)
        is_listed = code <= reach[bisect(starts, code)] or any(
            c.match(character) for c in categories
        )
        return is_listed != bool(of_kind["NEGATE"])

    return holds
