"""What a user changed in a pipeline's tokenizer, to be carried over to a newly trained one.

A tokenizer differs from its language's defaults by what it learnt and by its user's edits. To tell
them apart, `mark_as_learnt` notes the first in the pipeline's meta.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import regex
from spacy.language import Language
from spacy.tokenizer import Tokenizer

from .patterns import OPENING_FLAGS, Pattern, default_patterns, pattern_of
from .segmenter import Segmenter
from .special_cases import Case, read_case, set_cases
from .whole_words import kept_whole

Cases = Mapping[str, Case | None]  # None stands for a special case that is removed

# In the text of a pattern, this stands for the language's default pattern.
_DEFAULT = "(?#default)"
_NEVER = "(?!)"
_LEARNT_PARTS = ("clitics", "spelling")  # a user turns one off by setting it to None

# Release 0.2.0 did not note what it fitted. This finds each piece that it put around a default.
_FITTED_BY_0_2 = r"""(?xs)
    \(\?! (?&cuts) \) | \| (?&cuts) | \^ (?&run) \| | \| (?&run) \$
    (?(DEFINE)
      (?P<set>   \[ (?: \\. | [^\]] )+ \] )
      (?P<group> \( (?: \\. | (?&set) | (?&group) | [^()] )*+ \) )
      (?P<kind>  \\d | \[\^\\W\\d_\] )
      (?P<cut>   \(\?<= (?&kind) \) \(\?= (?&kind) \) | \(\?<?! (?=\[\^) (?&set) \) (?&group) )
      (?P<cuts>  (?&cut) (?: \| (?&cut) )* )
      (?P<run>   (?&set) (?=\(\?:\(\?=) (?&group) \+ )
    )
"""


@dataclass(frozen=True)
class TokenizerEdits:
    """A user's changes to a tokenizer.

    Attributes:
        cases: The special cases that they added, changed or removed, and a segmenter's words.
        doubtful_cases: Changes that may have been learnt, in a pipeline that does not say.
        undone: The checksums of learnt changes that they took back.
        patterns: The patterns that they changed, without what was learnt for them.
        settings: Other attributes that they set.
    """

    cases: Cases = field(default_factory=dict)
    doubtful_cases: Cases = field(default_factory=dict)
    undone: frozenset[str] = frozenset()
    patterns: Mapping[str, Pattern | None] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)


def mark_as_learnt(nlp: Language) -> None:
    """Note in the meta that nothing in the tokenizer, as it now stands, is a user's edit."""
    if isinstance(nlp.tokenizer, Tokenizer):
        nlp.meta.setdefault("spacy_hmm", {}).update(
            learnt_exceptions=" ".join(sorted(_checksums(_changed_cases(nlp)))),
            learnt_patterns=_patterns(nlp),
            **{f"learnt_{part}": _has(nlp.tokenizer, part) for part in _LEARNT_PARTS},
        )


def read_edits(nlp: Language) -> TokenizerEdits:
    """Return what was changed in the tokenizer since `mark_as_learnt`, other than by rules."""
    tokenizer: Any = nlp.tokenizer
    if isinstance(tokenizer, Segmenter):
        for_rules = kept_whole(nlp)
        return TokenizerEdits({w: [(w, "")] for w in tokenizer.user_words if w not in for_rules})
    if not isinstance(tokenizer, Tokenizer):
        return TokenizerEdits()
    marks, changed = nlp.meta.get("spacy_hmm", {}), _changed_cases(nlp)
    learnt = frozenset(marks.get("learnt_exceptions", "").split())
    cases: dict[str, Case | None] = {}
    doubtful: dict[str, Case | None] = {}
    for string, case in changed.items():
        # Release 0.2.0 marked only the special cases that it added, and 0.1 marked nothing.
        is_certain = ("learnt_exceptions" if case else "learnt_patterns") in marks
        if _checksum(string, case) not in learnt:
            (cases if is_certain else doubtful)[string] = case
    settings: dict[str, Any] = {}
    if not tokenizer.faster_heuristics:  # type: ignore[attr-defined]
        settings["faster_heuristics"] = False
    for part in _LEARNT_PARTS:
        if marks.get(f"learnt_{part}") and not _has(tokenizer, part):
            settings[part] = None
    patterns = _edited_patterns(nlp, marks.get("learnt_patterns"))
    return TokenizerEdits(cases, doubtful, learnt - _checksums(changed), patterns, settings)


def apply_edits(
    nlp: Language, edits: TokenizerEdits, corpus_words: Iterable[Sequence[str]] = ()
) -> None:
    """Make the same changes in another tokenizer, on top of what `mark_as_learnt` has noted.

    A doubtful change is made only if its string is not in `corpus_words`, which holds the words of
    each sentence that the tokenizer learnt from.
    """
    letters = "\n".join(map("".join, corpus_words)) if edits.doubtful_cases else ""
    cases = {s: case for s, case in edits.doubtful_cases.items() if s not in letters}
    cases.update(edits.cases)
    tokenizer: Any = nlp.tokenizer
    if isinstance(tokenizer, Segmenter):
        for word in (string for string, case in cases.items() if case and len(case) == 1):
            with suppress(ValueError):  # it is whitespace, or too long for a segmenter
                tokenizer.add_word(word)
    elif isinstance(tokenizer, Tokenizer):
        _apply_cases(nlp, cases, edits.undone)
        _apply_patterns(nlp, edits.patterns)
        for name, value in edits.settings.items():
            if hasattr(tokenizer, name):
                setattr(tokenizer, name, value)


def _has(tokenizer: Any, part: str) -> bool:
    return getattr(tokenizer, part, None) is not None


def _read_case(nlp: Language, rules: Mapping[str, Any] | None, string: str) -> Case | None:
    return read_case(string, rules[string], nlp.vocab) if rules and string in rules else None


def _default_case(nlp: Language, string: str) -> Case | None:
    return _read_case(nlp, nlp.Defaults.tokenizer_exceptions, string)


def _changed_cases(nlp: Language) -> Cases:
    """The special cases that differ from the language's, as they would be without any rules."""
    tokenizer: Any = nlp.tokenizer
    rules, defaults = tokenizer.rules or {}, nlp.Defaults.tokenizer_exceptions or {}
    cases = {
        s: _read_case(nlp, rules, s) for s in defaults | rules if rules.get(s) != defaults.get(s)
    }
    for word, earlier in kept_whole(nlp).items():
        cases[word] = earlier and [(text, norm) for text, norm in earlier]  # JSON has no tuples
    return {string: case for string, case in cases.items() if case != _default_case(nlp, string)}


def _checksum(string: str, case: Case | None) -> str:
    tokens = [f"{text}\t{norm}" if norm else text for text, norm in case or [("", string)]]
    return f"{zlib.crc32(' '.join(tokens).encode()):x}"


def _checksums(cases: Cases) -> set[str]:
    return {_checksum(string, case) for string, case in cases.items()}


def _apply_cases(nlp: Language, cases: Cases, undone: frozenset[str]) -> None:
    learnt = _changed_cases(nlp).items()
    restored = {s: _default_case(nlp, s) for s, case in learnt if _checksum(s, case) in undone}
    set_cases(nlp.tokenizer, {**restored, **cases})
    # An edit stays an edit for the next training, even where this corpus happens to agree with it.
    marks = nlp.meta.get("spacy_hmm", {})
    if "learnt_exceptions" in marks:
        checksums = set(marks["learnt_exceptions"].split()) - _checksums(cases) | undone
        marks["learnt_exceptions"] = " ".join(sorted(checksums))


def _pattern(nlp: Language, name: str) -> Pattern | None:
    """Our tokenizer has it in `vars`, where getting it does not compile it."""
    held = getattr(nlp.tokenizer, "__dict__", {})
    return pattern_of(held[name] if name in held else getattr(nlp.tokenizer, name, None))


def _patterns(nlp: Language) -> dict[str, Pattern | None]:
    """The patterns that differ from the language's, with `_DEFAULT` where they contain that."""
    found = {}
    for name, given in default_patterns(nlp).items():
        default = pattern_of(given)
        if (pattern := _pattern(nlp, name)) != default:
            if pattern and default:
                pattern = pattern._replace(text=pattern.text.replace(default.text, _DEFAULT, 1))
            found[name] = pattern
    return found


def _edited_patterns(nlp: Language, learnt: dict[str, Any] | None) -> dict[str, Pattern | None]:
    patterns = _patterns(nlp)
    if learnt is None:
        own = {name: p and _without_fitting_of_0_2(p) for name, p in patterns.items()}
        return {name: p for name, p in own.items() if not (p and p.text == _DEFAULT)}
    edited = {}
    for name, pattern in patterns.items():
        fitted = learnt.get(name) and Pattern(*learnt[name])
        if name not in learnt or pattern != fitted:
            edited[name] = _without_fitting(pattern, fitted) if pattern and fitted else pattern
    return edited


def _without_fitting(pattern: Pattern, fitted: Pattern) -> Pattern:
    """Fitting only puts text around the default pattern, so taking that off leaves the user's."""
    if fitted.text in pattern.text:
        return pattern._replace(text=pattern.text.replace(fitted.text, _DEFAULT, 1))
    before, _, after = fitted.text.partition(_DEFAULT)
    if pattern.text.startswith(before) and pattern.text.endswith(after):
        return pattern._replace(text=pattern.text.removeprefix(before).removesuffix(after))
    return pattern


def _without_fitting_of_0_2(pattern: Pattern) -> Pattern:
    """What is not known to have been fitted stays, so that nothing of the user's is lost."""
    wrapped, text = f"(?:{_DEFAULT})", pattern.text
    if wrapped in text:
        text = regex.sub(_FITTED_BY_0_2, "", text)
    while wrapped in text and not text.replace(_DEFAULT, "").strip("(?:)"):
        text = text.replace(wrapped, _DEFAULT)
    return pattern._replace(text=text)


def _apply_patterns(nlp: Language, edited: Mapping[str, Pattern | None]) -> None:
    """An edit that extends the default now extends the fitted pattern. Any other goes inside it.

    One that opens with flags cannot go inside another, and so takes its place.
    """
    learnt = _patterns(nlp)
    for name, edit in edited.items():
        current, fitted = _pattern(nlp, name), learnt.get(name)
        if edit and _DEFAULT in edit.text:
            text = edit.text.replace(_DEFAULT, current.text if current else _NEVER)
            edit = edit._replace(text=text)
        elif edit and fitted and _DEFAULT in fitted.text and not OPENING_FLAGS.match(edit.text):
            edit = edit._replace(text=fitted.text.replace(_DEFAULT, edit.text))
        setattr(nlp.tokenizer, name, edit and edit.compile())
