"""A rule for a word needs that word to be one token, so the tokenizer keeps it whole.

The pipeline's meta lists the words that are whole only for the sake of rules, each with the special
case that it had before. When no component has a rule for one any longer, that case is put back.
"""

import re
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe

from ...core.spelling import fold_token, lookup_form
from ..caller import pipeline_calling
from ..component import PicklableLock
from .segmenter import Segmenter
from .special_cases import Case, read_case, set_cases

# Components share a tokenizer, so they change their rules one at a time. A thread takes this lock
# before any component's own.
_LOCK = threading.RLock()


class WordRules:
    """A base for the components that have rules for words.

    A subclass holds its rules in `_rules`, each under a tuple that begins with its word, or with ""
    if it has none. It may keep what it makes of its model and its rules in `_snapshot`, which is
    dropped whenever the rules change.

    Attributes:
        nlp: The pipeline that made the component, or the last one that sourced it.
    """

    nlp: Language | None = None
    _lock: PicklableLock
    _rules: dict[tuple[Any, ...], Any]
    _snapshot: Any = None
    _rules_ignore_case = False  # whether a rule for a word in lower case holds in any case

    @property
    def name(self) -> str:
        """The component's name in its pipeline."""
        return Pipe.name.__get__(self)  # type: ignore[attr-defined]

    @name.setter
    def name(self, name: str) -> None:
        """Setting the name is all that spaCy does to a component when it sources it."""
        Pipe.name.__set__(self, name)  # type: ignore[attr-defined]
        if nlp := pipeline_calling(Language.create_pipe_from_source):
            self._join(nlp)

    def _join(self, nlp: Language) -> None:
        """Become a component of this pipeline."""
        self.nlp = nlp
        self._add_rules(self._rules)

    def clear_rules(self) -> None:
        """Remove every rule."""
        with self._changing_rules():
            self._rules = {}
            _release_unneeded(self.nlp)

    @contextmanager
    def _changing_rules(self) -> Iterator[None]:
        with _LOCK, self._lock.held:
            self._snapshot = None
            yield

    def _add_rules(self, rules: Mapping[Any, Any], written: str | None = None) -> None:
        """Add rules, and keep their words whole. If `written` cannot be, raise a ValueError."""
        with self._changing_rules():
            if nlp := self.nlp:
                if written and not _keep_whole(nlp, written):
                    _release_unneeded(nlp)
                    pieces = [token.text for token in nlp.tokenizer(written)]
                    raise ValueError(
                        f"The tokenizer cuts {written!r} into {pieces}, so a rule for that word "
                        "would never apply. A tagger's `add_pattern` can take those tokens."
                    )
                for word in _words_of(rules):
                    for spelling in _spellings(word, self._rules_ignore_case):
                        _keep_whole(nlp, spelling)
            self._rules.update(rules)

    def _remove_rules(self, keys: Collection[Any], asked_for: object) -> None:
        """Remove rules, and let the tokenizer cut the words that have none left."""
        with self._changing_rules():
            if not any(key in self._rules for key in keys):
                raise ValueError(f"'{self.name}' has no rule {asked_for!r}. See `list_rules()`.")
            for key in keys:
                self._rules.pop(key, None)
            _release_unneeded(self.nlp)


def has_rule(nlp: Language | None, word: str) -> bool:
    """Whether any of the pipeline's components has a rule for a word, in any letter case."""
    folded = fold_token(lookup_form(word))
    for _, component in nlp.components if nlp else ():
        if isinstance(component, WordRules):
            words = map(lookup_form, _words_of(component._rules))
            if folded in map(fold_token, words):
                return True
    return False


def kept_whole(nlp: Language, among: Iterable[str] | None = None) -> dict[str, Case | None]:
    """The words that are whole only for the sake of rules, each with its earlier special case.

    A word is left out if the user has since given it another special case, or none. `among` limits
    the search to some of the words that the meta lists.
    """
    tokenizer: Any = nlp.tokenizer
    noted = nlp.meta.get("spacy_hmm", {}).get("whole_words", {})
    if among is not None:
        noted = {word: noted[word] for word in among}
    if isinstance(tokenizer, Segmenter):
        return {word: None for word in tokenizer.user_words if word in noted}
    cases = getattr(tokenizer, "rules", None) or {}
    return {
        word: earlier
        for word, earlier in noted.items()
        if word in cases and read_case(word, cases[word], nlp.vocab) == [(word, "")]
    }


def _words_of(rules: Iterable[tuple[Any, ...]]) -> list[str]:
    return [key[0] for key in list(rules) if key[0]]


def _spellings(word: str, any_case: bool) -> list[str]:
    cases = {word}
    if any_case and word.islower():
        upper = word.upper()  # from which a word that was folded gets back its final sigma
        cases |= {word.capitalize(), upper, upper.lower(), upper.capitalize()}
    return sorted(cases | {re.sub("['’]", mark, case) for case in cases for mark in "'’"})


def _keep_whole(nlp: Language, word: str) -> bool:
    """Have the tokenizer keep a word in one piece, and return whether it now does."""
    tokenizer: Any = nlp.tokenizer
    if len(tokenizer(word)) == 1:
        return True
    earlier = None
    if isinstance(tokenizer, Segmenter):
        with suppress(ValueError):  # the word is too long
            tokenizer.add_word(word)
    elif hasattr(tokenizer, "add_special_case") and word == word.strip():
        if tokens := (tokenizer.rules or {}).get(word):
            earlier = read_case(word, tokens, nlp.vocab)
        tokenizer.add_special_case(word, [{"ORTH": word}])
    else:
        return False
    nlp.meta.setdefault("spacy_hmm", {}).setdefault("whole_words", {})[word] = earlier
    return len(tokenizer(word)) == 1


def _release_unneeded(nlp: Language | None) -> None:
    if nlp is None or not (noted := nlp.meta.get("spacy_hmm", {}).get("whole_words")):
        return
    exact: set[str] = set()
    any_case: set[str] = set()
    for _, component in nlp.components:
        if isinstance(component, WordRules):
            words = map(lookup_form, _words_of(component._rules))
            if component._rules_ignore_case:
                any_case.update(map(fold_token, words))
            else:
                exact.update(words)
    unneeded = [
        word
        for word in noted
        if (form := lookup_form(word)) not in exact and fold_token(form) not in any_case
    ]
    released = kept_whole(nlp, unneeded) if unneeded else {}
    for word in unneeded:
        del noted[word]
    if isinstance(nlp.tokenizer, Segmenter):
        for word in released:
            nlp.tokenizer.remove_word(word)
    else:
        set_cases(nlp.tokenizer, released)
