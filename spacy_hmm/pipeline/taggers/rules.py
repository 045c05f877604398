"""A user's rules for a tagger: tags for a word, or for what a Matcher pattern finds."""

import copy
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import srsly
from spacy.matcher import Matcher
from spacy.vocab import Vocab

from ...core.spelling import compose, plain_spelling
from ...docio.batch import Batch
from ...docio.masks import Masks, grouped
from ...docio.tagset import Tagset
from ..models.model import Model

Pattern = list[dict[str, Any]]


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


class Rules:
    """The rules as they are added and saved. Tagging uses a `RuleMatcher` made of them."""

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab
        self.words: dict[str, list[str]] = {}
        self.patterns: list[PatternRule] = []

    @classmethod
    def of(cls, listed: Iterable[Rule], vocab: Vocab) -> "Rules":
        """The rules that `listed` gave."""
        rules = cls(vocab)
        for rule in copy.deepcopy(list(listed)):
            if isinstance(rule, WordRule):
                rules.words[rule.word] = rule.tags
            else:
                rules.patterns.append(rule)
        return rules

    def add_word(self, word: str, tags: Iterable[str], tagset: Tagset) -> None:
        """Allow a word only these tags."""
        if not isinstance(word, str) or not word.strip():
            raise ValueError(f"Expected a word, got {word!r}.")
        self.words[compose(word)] = _checked(tags, tagset)

    def add_pattern(
        self, pattern: Pattern, tags: Iterable[str], forbid: bool, index: int | None, tagset: Tagset
    ) -> None:
        """Allow only these tags, or forbid them, in each match or at its token `index`."""
        if not (index is None or isinstance(index, int)):
            raise ValueError(f"index must be a whole number or None, got {index!r}.")
        tags = _checked(tags, tagset)
        pattern = srsly.json_loads(srsly.json_dumps(pattern))  # type: ignore[assignment]
        is_fixed = not any("OP" in map(str.upper, token) for token in pattern)
        if index is not None and is_fixed and not -len(pattern) <= index < len(pattern):
            raise ValueError(f"A pattern of {len(pattern)} tokens has none at index {index}.")
        Matcher(self.vocab, validate=True).add(0, [pattern])
        self.patterns.append(PatternRule(pattern, tags, bool(forbid), index))

    def merge(self, other: "Rules") -> None:
        """Add the other's rules. For a word that both list, its tags stand."""
        self.words |= other.words
        self.patterns += [rule for rule in other.patterns if rule not in self.patterns]

    def listed(self) -> list[Rule]:
        """A copy of each rule."""
        return copy.deepcopy([*map(WordRule._make, self.words.items()), *self.patterns])

    def remove(self, rule: Rule | str) -> None:
        """Remove an item of `listed`, or the rule for a word."""
        if isinstance(rule, str):
            word = compose(rule)
            rule = WordRule(word, self.words[word]) if word in self.words else rule
        if isinstance(rule, WordRule) and self.words.get(rule.word) == rule.tags:
            del self.words[rule.word]
        elif isinstance(rule, PatternRule) and rule in self.patterns:
            self.patterns.remove(rule)
        else:
            raise ValueError(f"The tagger has no rule {rule!r}. Take one from `list_rules()`.")

    def to_payload(self) -> dict[str, Any]:
        """The rules as plain data."""
        patterns = [rule._asdict() for rule in self.patterns]
        return {"words": dict(sorted(self.words.items())), "patterns": patterns}

    @classmethod
    def from_payload(cls, payload: dict[str, Any], vocab: Vocab, tagset: Tagset) -> "Rules":
        """The rules that `to_payload` gave, checked as if they were added anew."""
        rules = cls(vocab)
        for word, tags in payload["words"].items():
            rules.add_word(word, tags, tagset)
        for rule in payload["patterns"]:
            rules.add_pattern(**rule, tagset=tagset)
        return rules

    def carried_to(self, tagset: Tagset) -> "Rules":
        """The same rules for a new model, without the tags that it lacks."""
        rules = Rules(self.vocab)
        lost: set[str] = set()

        def remaining(tags: list[str]) -> list[str]:
            lost.update(tag for tag in tags if tag not in tagset.index_of)
            return [tag for tag in tags if tag in tagset.index_of]

        rules.words = {word: kept for word, tags in self.words.items() if (kept := remaining(tags))}
        rules.patterns = [
            rule._replace(tags=kept) for rule in self.patterns if (kept := remaining(rule.tags))
        ]
        if lost:
            message = f"The new model lacks the tags {sorted(lost)}: its rules no longer name them."
            warnings.warn(message, stacklevel=2)
        return rules


class RuleMatcher:
    """A frozen copy of some rules, which turns them into masks. Threads may share it."""

    def __init__(self, rules: Rules, model: Model) -> None:
        self.tagset: Tagset = model.label_set
        spell = str if model.verbatim else plain_spelling
        self.words = {spell(word): tags for word, tags in rules.words.items()}
        self.patterns = list(rules.patterns)
        self.is_active = bool(self.words or self.patterns)
        self._matcher = Matcher(rules.vocab, validate=False)
        for number, rule in enumerate(self.patterns):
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

    def _matches(self, batch: Batch) -> list[list[int]]:
        """For each pattern, the words that it rules."""
        found: list[list[int]] = [[] for _ in self.patterns]
        if not found:
            return found
        word_at = batch.split(batch.words_to_tokens(np.arange(len(batch)), -1))
        for doc, words in zip(batch.docs, word_at, strict=True):
            try:
                matches = self._matcher(doc)
            except ValueError as error:
                raise ValueError(
                    "A pattern of the tagger cannot be matched. It sees only what was set on the "
                    f"Doc before this tagger ran, never the tags being chosen. spaCy says: {error}"
                ) from error
            for number, start, end in matches:
                index, matched = self.patterns[number].index, words[start:end].tolist()
                if index is not None:
                    matched = matched[index : index + 1 or None]
                found[number].extend(word for word in matched if word >= 0)
        return found


def _checked(tags: Iterable[str], tagset: Tagset) -> list[str]:
    tags = [tags] if isinstance(tags, str) else sorted(set(tags))
    if not tags:
        raise ValueError("A rule needs at least one tag.")
    if unknown := [tag for tag in tags if tag not in tagset.index_of]:
        raise ValueError(f"The model has no tag {unknown[0]!r}. Its tags are in `labels`.")
    return tags
