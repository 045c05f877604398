"""Word lists, Matcher patterns and preset tags, turned into masks for the search."""

import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import srsly
from spacy.matcher import Matcher
from spacy.vocab import Vocab

from ..docio.batch import Batch
from ..docio.tagset import Tagset

Pattern = list[dict[str, Any]]


class Rules:
    """The user's rules for one tagger."""

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab
        self.words: dict[str, list[str]] = {}
        self.patterns: list[dict[str, Any]] = []
        self._matcher = Matcher(vocab, validate=True)

    def add_word(self, word: str, tags: Iterable[str], tagset: Tagset) -> None:
        if not isinstance(word, str) or not word.strip():
            raise ValueError(f"Expected a word, got {word!r}.")
        self.words[unicodedata.normalize("NFC", word)] = _checked(tags, tagset)

    def add_pattern(
        self, pattern: Pattern, tags: Iterable[str], forbid: bool, index: int | None, tagset: Tagset
    ) -> None:
        if not (index is None or isinstance(index, int)):
            raise ValueError(f"index must be a whole number or None, got {index!r}.")
        tags = _checked(tags, tagset)
        pattern = srsly.json_loads(srsly.json_dumps(pattern))  # type: ignore[assignment]
        is_fixed = not any("OP" in map(str.upper, token) for token in pattern)
        if index is not None and is_fixed and not -len(pattern) <= index < len(pattern):
            raise ValueError(f"A pattern of {len(pattern)} tokens has none at index {index}.")
        self._matcher.add(len(self.patterns), [pattern])
        self.patterns.append(
            {"pattern": pattern, "tags": tags, "forbid": bool(forbid), "index": index}
        )

    def to_payload(self) -> dict[str, Any]:
        return {"words": dict(sorted(self.words.items())), "patterns": self.patterns}

    @classmethod
    def from_payload(cls, payload: dict[str, Any], vocab: Vocab, tagset: Tagset) -> "Rules":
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
            lost.update(tag for tag in tags if tag not in tagset.column_of)
            return [tag for tag in tags if tag in tagset.column_of]

        for word, tags in self.words.items():
            if tags := remaining(tags):
                rules.add_word(word, tags, tagset)
        for rule in self.patterns:
            if tags := remaining(rule["tags"]):
                rules.add_pattern(**{**rule, "tags": tags}, tagset=tagset)
        if lost:
            message = f"The new model lacks the tags {sorted(lost)}: its rules no longer name them."
            warnings.warn(message, stacklevel=2)
        return rules

    def apply(self, presets: bool) -> bool:
        """Whether `masks` gives any."""
        return presets or bool(self.words or self.patterns)

    def masks(self, batch: Batch, tagset: Tagset, presets: bool) -> "Masks | None":
        """What the rules, and with `presets` the Docs' own tags, allow. None if that is all."""
        if not self.apply(presets):
            return None
        masks = Masks(batch, tagset)
        if self.words:
            spellings, types = batch.types()
            listed = [self.words.get(unicodedata.normalize("NFC", word)) for word in spellings]
            words = np.flatnonzero(np.array([bool(tags) for tags in listed], bool)[types])
            for group in _groups(types[words]):
                tags = listed[types[words[group[0]]]]
                masks.narrow(words[group], _states_of(tags or [], tagset))
        if self.patterns:
            for rule, matched in zip(self.patterns, self._matches(batch), strict=True):
                if matched:
                    masks.narrow(
                        np.unique(matched), _states_of(rule["tags"], tagset) ^ rule["forbid"]
                    )
        if presets:
            masks.follow_presets()
        return masks

    def _matches(self, batch: Batch) -> list[list[int]]:
        """For each pattern, the words that it rules."""
        found: list[list[int]] = [[] for _ in self.patterns]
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
                index, matched = self.patterns[number]["index"], words[start:end].tolist()
                if index is not None:
                    matched = matched[index : index + 1 or None]
                found[number].extend(word for word in matched if word >= 0)
        return found


class Masks:
    """The states that each word of a batch may take: `rows[of_word[word]]`, or any at -1."""

    def __init__(self, batch: Batch, tagset: Tagset) -> None:
        self.batch = batch
        self.tagset = tagset
        self.of_word = np.full(len(batch), -1, np.int32)
        self.rows: list[np.ndarray] = []
        self.foreign = np.zeros(len(batch), bool)  # preset to a tag that the model lacks

    def narrow(self, words: np.ndarray, allowed: np.ndarray, *, binding: bool = True) -> None:
        """Allow these words no other states. If not `binding`, yield to what was asked before."""
        for group in _groups(self.of_word[words]):
            earlier = self.of_word[words[group[0]]]
            row = allowed if earlier < 0 else allowed & self.rows[earlier]
            if row.any():
                self.of_word[words[group]] = len(self.rows)
                self.rows.append(row)
            elif binding:
                token = self.batch.token(words[group[0]])
                context = token.doc[max(token.i - 5, 0) : token.i + 6].text
                raise ValueError(
                    f"The rules leave no tag for {token.text!r} (token {token.i}, in {context!r}). "
                    "A word list, a pattern or a preset tag forbids all that the others allow."
                )

    def follow_presets(self) -> None:
        """Keep to what the Docs already say."""
        for part, values in enumerate(self.batch.read(self.tagset.attrs).T):
            words = np.flatnonzero(values)
            for group in _groups(values[words]):
                allowed = self.tagset.ids[:, part] == values[words[group[0]]]
                if allowed.any():
                    self.narrow(words[group], allowed, binding=part == 0)
                elif part == 0:
                    self.foreign[words[group]] = True


def _groups(values: np.ndarray) -> Iterator[np.ndarray]:
    """The positions of each distinct value."""
    if len(values):
        order = np.argsort(values, kind="stable")
        yield from np.split(order, np.unique(values[order], return_index=True)[1][1:])


def _states_of(tags: list[str], tagset: Tagset) -> np.ndarray:
    named = np.zeros(len(tagset.labels), bool)
    named[[tagset.column_of[tag] for tag in tags]] = True
    return named[tagset.columns]


def _checked(tags: Iterable[str], tagset: Tagset) -> list[str]:
    tags = [tags] if isinstance(tags, str) else sorted(set(tags))
    if not tags:
        raise ValueError("A rule needs at least one tag.")
    if unknown := [tag for tag in tags if tag not in tagset.column_of]:
        raise ValueError(f"The model has no tag {unknown[0]!r}. Its tags are in `labels`.")
    return tags
