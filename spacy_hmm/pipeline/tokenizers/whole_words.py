"""A rule for a word needs that word to be one token, so the tokenizer keeps it whole.

The pipeline's meta lists the words that are whole only for the sake of rules, each with the special
case that it had before. When no component has a rule for one any longer, that case is put back.
"""

import threading
from collections.abc import Iterable, Iterator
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


class WholeWords:
    """A base for the components that have rules for words. A subclass gives `_ruled_words`.

    Attributes:
        nlp: The pipeline that made the component, or the last one that sourced it.
    """

    nlp: Language | None = None
    _lock: PicklableLock
    _rules_ignore_case = False  # whether a rule for a word in lower case holds in any case

    def _ruled_words(self) -> Iterable[str]:
        raise NotImplementedError

    @property
    def name(self) -> str:
        """The component's name in its pipeline."""
        return Pipe.name.__get__(self)  # type: ignore[attr-defined]

    @name.setter
    def name(self, name: str) -> None:
        """Setting the name is all that spaCy does to a component when it sources it."""
        Pipe.name.__set__(self, name)  # type: ignore[attr-defined]
        if nlp := pipeline_calling(Language.create_pipe_from_source):
            with _LOCK:
                self.nlp = nlp
                self._keep_whole(self._ruled_words())

    @contextmanager
    def _adding_rules(self, words: Iterable[str], *, required: bool = False) -> Iterator[None]:
        """Keep these words whole. If that is `required` and cannot be done, raise a ValueError."""
        with _LOCK:
            self._keep_whole(words, required)
            with self._lock.held:
                yield

    @contextmanager
    def _removing_rules(self) -> Iterator[None]:
        """Afterwards, let the tokenizer cut the words that have no rule left."""
        with _LOCK:
            with self._lock.held:
                yield
            if self.nlp:
                _release_unneeded(self.nlp)

    def _keep_whole(self, words: Iterable[str], required: bool = False) -> None:
        if (nlp := self.nlp) is None:
            return
        for word in words:
            if not _teach(nlp, word) and required:
                _release_unneeded(nlp)
                raise ValueError(
                    f"The tokenizer cuts {word!r} into {[t.text for t in nlp.tokenizer(word)]}, so "
                    "a rule for that word would never apply. A tagger's `add_pattern` can take "
                    "those tokens."
                )
            cases = [word]
            if self._rules_ignore_case and word.islower():
                cases += [word.capitalize(), word.upper()]
            for spelling in sorted({*cases, *(case.replace("'", "’") for case in cases)} - {word}):
                _teach(nlp, spelling)


def kept_whole(nlp: Language) -> dict[str, Case | None]:
    """The words that are whole only for the sake of rules, each with its earlier special case."""
    return nlp.meta.get("spacy_hmm", {}).get("whole_words", {})


def _teach(nlp: Language, word: str) -> bool:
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


def _release_unneeded(nlp: Language) -> None:
    if not (kept := kept_whole(nlp)):
        return
    exact: set[str] = set()
    any_case: set[str] = set()
    for _, component in nlp.components:
        if isinstance(component, WholeWords):
            words = map(lookup_form, component._ruled_words())
            if component._rules_ignore_case:
                any_case.update(map(fold_token, words))
            else:
                exact.update(words)
    released = {
        word: kept.pop(word)
        for word in list(kept)
        if (form := lookup_form(word)) not in exact and fold_token(form) not in any_case
    }
    tokenizer: Any = nlp.tokenizer
    if isinstance(tokenizer, Segmenter):
        for word in released.keys() & set(tokenizer.user_words):
            tokenizer.remove_word(word)
    elif rules := getattr(tokenizer, "rules", None):
        # A word that the user has since given a cut of their own keeps that.
        set_cases(tokenizer, {w: c for w, c in released.items() if len(rules.get(w, ())) == 1})
