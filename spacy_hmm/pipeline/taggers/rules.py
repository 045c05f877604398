"""A user's rules for a tagger: tags for a word, or for what a Matcher pattern finds."""

import warnings
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import srsly
from spacy.attrs import LOWER, ORTH
from spacy.matcher import Matcher
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...core.spelling import compose
from ...docio.batch import Batch
from ...docio.masks import Masks, grouped
from ...docio.tagset import Tagset
from ..models.model import Model

Pattern = list[dict[str, Any]]

_SPELLINGS = {"ORTH": ORTH, "TEXT": ORTH, "LOWER": LOWER}


class WordRule(NamedTuple):
    """What `add_word` adds: the word may take only these tags."""

    word: str
    tags: list[str]


class PatternRule(NamedTuple):
    """What `add_pattern` adds: the tags are allowed, or forbidden, at a token of a match or all."""

    pattern: Pattern
    tags: list[str]
    forbid: bool
    index: int | None  # type: ignore[assignment]


Rule = WordRule | PatternRule


def word_rule(word: str, tags: Iterable[str], tagset: Tagset | None) -> WordRule:
    """Check a rule for a word. Without a tagset, any tag will do."""
    if not isinstance(word, str) or not word.strip():
        raise ValueError(f"Expected a word, got {word!r}.")
    return WordRule(compose(word), _checked(tags, tagset))


def pattern_rule(rule: PatternRule, tagset: Tagset | None, vocab: Vocab) -> PatternRule:
    """Check a rule for a pattern, and return a copy that is plain data."""
    if not ((index := rule.index) is None or isinstance(index, int)):
        raise ValueError(f"index must be a whole number or None, got {index!r}.")
    tags = _checked(rule.tags, tagset)
    pattern: Any = srsly.json_loads(srsly.json_dumps(rule.pattern))
    is_fixed = not any("OP" in map(str.upper, token) for token in pattern)
    if index is not None and is_fixed and not -len(pattern) <= index < len(pattern):
        raise ValueError(f"A pattern of {len(pattern)} tokens has none at index {index}.")
    Matcher(vocab, validate=True).add(0, [pattern])
    return PatternRule(pattern, tags, bool(rule.forbid), index)


def _key_of(rule: Rule) -> tuple[str, ...]:
    """A word has one rule, which a later one replaces. A pattern may have several."""
    if isinstance(rule, WordRule):
        return (rule.word,)
    return "", srsly.json_dumps(rule._asdict(), sort_keys=True)


def keyed(rules: Iterable[Rule], tagset: Tagset | None) -> dict[tuple[str, ...], Rule]:
    """The rules under their keys. Tags that the tagset lacks are dropped, with a warning."""
    kept, lost = [], set()
    for rule in rules:
        missing = {tag for tag in rule.tags if tagset and tag not in tagset.index_of}
        lost |= missing
        if tags := [tag for tag in rule.tags if tag not in missing]:
            kept.append(rule._replace(tags=tags))
    if lost:
        message = f"The new model lacks the tags {sorted(lost)}: its rules no longer name them."
        warnings.warn(message, stacklevel=2)
    return {_key_of(rule): rule for rule in kept}


def rules_to_payload(rules: Collection[Rule]) -> dict[str, Any]:
    """The rules as plain data."""
    return {
        "words": dict(sorted(rule for rule in rules if isinstance(rule, WordRule))),
        "patterns": [rule._asdict() for rule in rules if isinstance(rule, PatternRule)],
    }


def rules_from_payload(payload: dict[str, Any], tagset: Tagset | None, vocab: Vocab) -> list[Rule]:
    """The rules that `rules_to_payload` gave, checked as if they were added anew."""
    return [
        *(word_rule(word, tags, tagset) for word, tags in payload["words"].items()),
        *(pattern_rule(PatternRule(**rule), tagset, vocab) for rule in payload["patterns"]),
    ]


class RuleMatcher:
    """A frozen copy of some rules, which turns them into masks. Threads may share it."""

    def __init__(self, rules: Collection[Rule], model: Model, vocab: Vocab) -> None:
        self.tagset: Tagset = model.label_set
        spell = model.spelling
        self.words = {spell(rule.word): rule.tags for rule in rules if isinstance(rule, WordRule)}
        self.patterns = [rule for rule in rules if isinstance(rule, PatternRule)]
        self.is_active = bool(rules)
        self._matcher = Matcher(vocab, validate=False)
        # A Matcher tries every pattern at every token, so plain phrases are looked up instead.
        self._phrases: dict[tuple[int, ...], dict[tuple[int, ...], list[int]]] = {}
        for number, rule in enumerate(self.patterns):
            if phrase := _as_phrase(rule.pattern):
                attrs, ids = zip(*phrase, strict=True)
                self._phrases.setdefault(attrs, {}).setdefault(ids, []).append(number)
            else:
                self._matcher.add(number, [rule.pattern])

    def masks(self, batch: Batch, presets: bool) -> Masks | None:
        """What the rules, and with `presets` the Docs' own tags, allow. None if that is all."""
        if not (self.is_active or presets):
            return None
        masks = Masks(len(batch))

        def require(words: np.ndarray, allowed: np.ndarray) -> None:
            for word in masks.narrow(words, allowed):
                token = batch.token(word)
                context = token.doc[max(token.i - 5, 0) : token.i + 6].text
                raise ValueError(
                    f"The rules leave no tag for {token.text!r} (token {token.i}, in {context!r}). "
                    "A word list, a pattern or a preset tag forbids all that the others allow."
                )

        if self.words:
            spellings, types = batch.types()
            listed = [self.words.get(compose(word), []) for word in spellings]
            ruled = np.flatnonzero(np.array([bool(tags) for tags in listed], bool)[types])
            for spelling, words in grouped(ruled, types[ruled]):
                require(words, self.tagset.states_with(listed[spelling]))
        for rule, matched in zip(self.patterns, self._matches(batch), strict=True):
            if matched:
                listed_states = self.tagset.states_with(rule.tags)
                require(np.unique(matched), ~listed_states if rule.forbid else listed_states)
        for part, values in enumerate(batch.read(self.tagset.attrs).T if presets else ()):
            for value, words in grouped(np.flatnonzero(values), values[values != 0]):
                # A preset tag binds. A preset UPOS or feature yields to the tag and to the rules.
                if (allowed := self.tagset.ids[:, part] == value).any():
                    (masks.narrow if part else require)(words, allowed)
        return masks

    def matched_tokens(self, doc: Doc) -> set[int]:
        """The indices of the tokens that patterns rule."""
        if not self.patterns:
            return set()
        batch = Batch([doc])
        return {batch.token(word).i for words in self._matches(batch) for word in words}

    def _matches(self, batch: Batch) -> list[list[int]]:
        """For each pattern, the words that it rules."""
        found: list[list[int]] = [[] for _ in self.patterns]
        if not found:
            return found
        word_at = batch.split(batch.words_to_tokens(np.arange(len(batch)), -1))
        for doc, words in zip(batch.docs, word_at, strict=True):
            for number, start, end in self._matches_in(doc):
                index, matched = self.patterns[number].index, words[start:end].tolist()
                if index is not None:
                    matched = matched[index : index + 1 or None]
                found[number].extend(word for word in matched if word >= 0)
        return found

    def _matches_in(self, doc: Doc) -> Iterator[tuple[int, int, int]]:
        """The pattern's number, the start and the end of each match."""
        for attrs, numbers in self._phrases.items():
            columns = (doc.to_array(attr)[offset:].tolist() for offset, attr in enumerate(attrs))
            for start, ids in enumerate(zip(*columns, strict=False)):
                for number in numbers.get(ids, ()):
                    yield number, start, start + len(attrs)
        try:
            yield from self._matcher(doc) if len(self._matcher) else ()
        except ValueError as error:
            raise ValueError(
                "A pattern of the tagger cannot be matched. It sees only what was set on the "
                f"Doc before this tagger ran, never the tags being chosen. spaCy says: {error}"
            ) from error


def _as_phrase(pattern: Pattern) -> list[tuple[int, int]] | None:
    """Each token's attribute and its string's ID, if a pattern asks for a spelling and no more."""
    phrase = [
        (_SPELLINGS[name.upper()], get_string_id(value))
        for token in pattern
        for name, value in token.items()
        if len(token) == 1 and name.upper() in _SPELLINGS and isinstance(value, str)
    ]
    return phrase if len(phrase) == len(pattern) else None


def _checked(tags: Iterable[str], tagset: Tagset | None) -> list[str]:
    tags = [tags] if isinstance(tags, str) else sorted(set(tags))
    if not tags:
        raise ValueError("A rule needs at least one tag.")
    if unknown := [tag for tag in tags if tagset and tag not in tagset.index_of]:
        raise ValueError(f"The model has no tag {unknown[0]!r}. Its tags are in `labels`.")
    return tags
