"""The special cases of a rule-based tokenizer, spaCy's or ours, as plain data."""

from collections.abc import Iterable, Mapping
from typing import Any

from spacy.attrs import NORM, ORTH, intify_attr  # type: ignore[attr-defined]
from spacy.vocab import Vocab

SpecialCase = Iterable[Mapping[Any, Any]]  # as `add_special_case` takes it
Case = list[tuple[str, str]]  # each token's text, and its norm or ""


def read_case(string: str, tokens: SpecialCase, vocab: Vocab) -> Case:
    """Check a special case and return it as plain data. A bad one raises a ValueError."""
    pairs = []
    for token in tokens:
        values = {intify_attr(name): value for name, value in token.items()}
        if not values.get(ORTH) or values.keys() - {ORTH, NORM, None}:
            raise ValueError(
                f"Each token of the special case {string!r} needs an ORTH, and may have a NORM "
                f"but no more; got {token!r}."
            )
        as_string = vocab.strings.as_string
        pairs.append((as_string(values[ORTH]), as_string(values.get(NORM, ""))))
    if not all(isinstance(norm, str) for _, norm in pairs):
        raise ValueError(f"A NORM of the special case {string!r} is not text.")
    if (spelt := "".join(text for text, _ in pairs)) != string:
        raise ValueError(f"The tokens of the special case {string!r} spell {spelt!r}.")
    return pairs


def as_tokens(case: Case) -> list[dict[int, str]]:
    """The reverse of `read_case`."""
    return [{ORTH: text, NORM: norm} if norm else {ORTH: text} for text, norm in case]


def set_cases(tokenizer: Any, cases: Mapping[str, Case | None]) -> None:
    """Give each string its special case, or remove the one it has if that is None."""
    if cases:
        kept = {string: tokens for string, tokens in tokenizer.rules.items() if string not in cases}
        tokenizer.rules = kept | {s: as_tokens(case) for s, case in cases.items() if case}
