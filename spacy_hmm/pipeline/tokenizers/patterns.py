"""The patterns of a rule-based tokenizer, as plain data."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Method = Callable[..., Any] | None

# Each pattern's name, and the method of a compiled expression that usually serves as it.
SPACY_METHODS = {
    "prefix_search": "search",
    "suffix_search": "search",
    "infix_finditer": "finditer",
    "token_match": "match",
    "url_match": "match",
}
USUAL_METHODS = SPACY_METHODS | {"break_finditer": "finditer"}
_METHODS = ("search", "finditer", "match", "fullmatch")
OPENING_FLAGS = re.compile(r"\(\?[a-zL]+\)")


class Pattern(NamedTuple):
    """It stands for `getattr(re.compile(text, flags), method)`."""

    text: str
    flags: int
    method: str

    def compile(self) -> Method:
        """Return that method."""
        return getattr(re.compile(self.text, self.flags), self.method)

    def normalised(self) -> "Pattern":
        """The same without the flags that are implied, so that equal patterns compare equal."""
        opening = OPENING_FLAGS.match(self.text)
        return self._replace(flags=self.flags & ~re.compile(opening[0] if opening else "").flags)


def pattern_of(method: Any) -> Pattern | None:
    """Describe a method of a compiled expression, or pass on a Pattern. All else gives None."""
    if isinstance(method, Pattern):
        return method
    regex = getattr(method, "__self__", None)
    if not isinstance(regex, re.Pattern) or method.__name__ not in _METHODS:
        return None
    return Pattern(regex.pattern, regex.flags, method.__name__).normalised()


def load_pattern(name: str, saved: Sequence[Any] | None) -> Pattern | None:
    """A pattern from a file, or a ValueError if it cannot serve under this name."""
    if saved is None:
        return None
    text, flags, method = pattern = Pattern(*saved)
    suits = method in _METHODS and (method == "finditer") == name.endswith("finditer")
    if not isinstance(text, str) or not suits or flags & re.DEBUG:
        raise ValueError("it is damaged (a pattern is of an unknown kind)")
    return pattern.normalised()


def default_patterns(nlp: Any) -> dict[str, Any]:
    """The patterns of a pipeline's language. Its affixes are joined as spaCy joins them."""
    defaults = nlp.Defaults

    def any_of(pieces: list[str] | None, template: str, method: str) -> Pattern | None:
        text = "|".join(template.format(piece) for piece in pieces or () if piece.strip())
        return Pattern(text, 0, method) if pieces else None

    return {
        "prefix_search": any_of(defaults.prefixes, "^{}", "search"),
        "suffix_search": any_of(defaults.suffixes, "{}$", "search"),
        "infix_finditer": any_of(defaults.infixes, "{}", "finditer"),
        "token_match": defaults.token_match,
        "url_match": defaults.url_match,
        "break_finditer": None,
    }
