"""The five patterns of a rule-based tokenizer, as plain data."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Method = Callable[..., Any] | None

# Each pattern's name, and the method of a compiled expression that usually serves as it.
USUAL_METHODS = {
    "prefix_search": "search",
    "suffix_search": "search",
    "infix_finditer": "finditer",
    "token_match": "match",
    "url_match": "match",
}
_METHODS = ("search", "finditer", "match", "fullmatch")


class Pattern(NamedTuple):
    """It stands for `getattr(re.compile(text, flags), method)`."""

    text: str
    flags: int
    method: str

    def compile(self) -> Method:
        """Return that method, or raise a ValueError if the expression is not valid."""
        try:
            return getattr(re.compile(self.text, self.flags), self.method)
        except re.error as error:
            raise ValueError(f"a pattern is not valid ({error})") from error


def pattern_of(method: Any) -> Pattern | None:
    """Describe a method of a compiled expression. Anything else gives None."""
    regex = getattr(method, "__self__", None)
    if not isinstance(regex, re.Pattern) or method.__name__ not in _METHODS:
        return None
    # UNICODE is the default, and with it `re` would not find the pattern in its cache.
    return Pattern(regex.pattern, int(regex.flags & ~re.UNICODE), method.__name__)


def load_pattern(name: str, saved: Sequence[Any] | None) -> Method:
    """Compile a pattern from a file, or raise a ValueError if it cannot serve under this name."""
    if saved is None:
        return None
    text, flags, method = pattern = Pattern(*saved)
    suits = method in _METHODS and (method == "finditer") == (name == "infix_finditer")
    if not isinstance(text, str) or not suits or flags & re.DEBUG:
        raise ValueError("it is damaged (a pattern is of an unknown kind)")
    return pattern.compile()


def default_affixes(defaults: Any) -> dict[str, Pattern | None]:
    """The affix patterns of a language's `Defaults`, joined as spaCy joins them."""

    def any_of(pieces: list[str] | None, template: str, method: str) -> Pattern | None:
        text = "|".join(template.format(piece) for piece in pieces or () if piece.strip())
        return Pattern(text, 0, method) if pieces else None

    return {
        "prefix_search": any_of(defaults.prefixes, "^{}", "search"),
        "suffix_search": any_of(defaults.suffixes, "{}$", "search"),
        "infix_finditer": any_of(defaults.infixes, "{}", "finditer"),
    }
