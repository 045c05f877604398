"""The special cases of a rule-based tokenizer, spaCy's or ours, as plain data."""

from collections.abc import Iterable, Mapping
from typing import Any

from spacy.attrs import NORM, ORTH, intify_attr  # type: ignore[attr-defined]
from spacy.vocab import Vocab

SpecialCase = Iterable[Mapping[Any, Any]]  # as `add_special_case` takes it
Case = list[tuple[str, str]]  # each token's text, and its norm or ""

_ATTRS = {ORTH, NORM, None}  # spaCy ignores a name that it does not know


def read_case(string: str, tokens: SpecialCase, vocab: Vocab) -> Case:
    """Check a special case and return it as plain data. A bad one raises a ValueError."""
    pairs = []
    for token in tokens:
        values = token
        if not token.keys() <= _ATTRS:  # they may be given by name
            values = {intify_attr(name): value for name, value in token.items()}
        text, norm = values.get(ORTH), values.get(NORM, "")
        if not text or not values.keys() <= _ATTRS:
            raise ValueError(
                f"Each token of the special case {string!r} needs an ORTH, and may have a NORM "
                f"but no more; got {token!r}."
            )
        if not (isinstance(text, str) and isinstance(norm, str)):
            text, norm = vocab.strings.as_string(text), vocab.strings.as_string(norm)
        if not isinstance(norm, str):
            raise ValueError(f"A NORM of the special case {string!r} is not text.")
        pairs.append((text, norm))
    if (spelt := "".join([text for text, _ in pairs])) != string:
        raise ValueError(f"The tokens of the special case {string!r} spell {spelt!r}.")
    return pairs


def as_tokens(case: Case) -> list[dict[int, str]]:
    """The reverse of `read_case`."""
    return [{ORTH: text, NORM: norm} if norm else {ORTH: text} for text, norm in case]


def set_cases(tokenizer: Any, cases: Mapping[str, Case | None]) -> None:
    """Give each string its special case, or remove the one it has if that is None."""
    if hasattr(tokenizer, "remove_special_case"):
        for string, case in cases.items():
            if case:
                tokenizer.add_special_case(string, as_tokens(case))
            else:
                tokenizer.remove_special_case(string)
    elif cases:  # spaCy's tokenizer can drop one only by loading all the others again
        kept = {string: tokens for string, tokens in tokenizer.rules.items() if string not in cases}
        tokenizer.rules = kept | {s: as_tokens(case) for s, case in cases.items() if case}
