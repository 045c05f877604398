"""Rules for where a corpus's words end, which reach words that it lacks.

A rule is a context, written as a regular expression of no width, in which to cut always or never:
"never between a letter and a hyphen that a letter follows", or "always after a word's first `il-`".
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from spacy.attrs import ORTH, intify_attrs  # type: ignore[attr-defined]
from spacy.tokenizer import Tokenizer

from ...core.spelling import fold_token
from .chunks import Chunk, Chunks, boundaries, cut_all

_LETTER = r"[^\W\d_]"
_MAX_CLITIC_LENGTH = 5
_MIN_GAIN = 3  # words mended, less words broken
_MIN_FIXED_PER_BROKEN = 2
_WINDOW = 20  # characters on each side of a place that tell one word from another
_MARK_IN_WORD = re.compile(rf"{_LETTER}[^\w\s]{_LETTER}")
_TO_WORD_END = re.compile(r"\A\W?[\w'’]*")


class _Context(NamedTuple):
    """A pattern, and the folded text that stands just before or after wherever it matches."""

    pattern: str
    before: str = ""
    after: str = ""
    marks: str = ""  # the characters on its two sides, if both are punctuation

    def places(self, text: str, folded: str) -> set[int]:
        """Where it matches. Looking for plain text first is many times as fast."""
        regex = re.compile(self.pattern)
        if not (clue := self.before + self.after):
            return {match.start() for match in regex.finditer(text)}
        found = re.finditer(f"{re.escape(clue[0])}(?={re.escape(clue[1:])})", folded)
        places = (match.start() + len(self.before) for match in found)
        return {place for place in places if regex.match(text, place)}


def learn_boundary_rules(tokenizer: Tokenizer, chunks: Chunks) -> int:
    """Give the tokenizer the rules that mend many more words than they break. Returns how many.

    Each word counts once, since rules are for words that were not seen.
    """
    distinct = [chunk for chunk in chunks.seen | chunks.guessed if " " not in "".join(chunk)]
    texts = ["".join(chunk) for chunk in distinct]
    whole, gold = "".join(f"{text}\n" for text in texts), _offsets(distinct)
    guessed = _offsets(distinct, among=chunks.guessed.keys() - chunks.seen.keys())
    inside = set(range(len(whole))) - gold

    def cuts() -> set[int]:
        return _offsets(cut_all(tokenizer, texts))

    # Each kind of the language's rules answers only for its own mistakes. If French compounds show
    # that the infix "-" is wrong, they say nothing against the suffix "-elle".
    infixes, tokenizer.infix_finditer = tokenizer.infix_finditer, None
    by_affixes = cuts()
    never = _choose(whole, by_affixes - gold, by_affixes & gold, _affix_contexts)
    _forbid_affixes(tokenizer, never)
    if never:
        by_affixes = cuts()
    tokenizer.infix_finditer = infixes
    found = cuts()
    by_infixes = found - by_affixes
    never_inside = _choose(whole, by_infixes - gold, by_infixes & gold, _all_contexts)
    _forbid_infixes(tokenizer, never_inside)
    if never_inside:
        found = cuts()

    def contexts(text: str, place: int) -> Iterable[_Context]:
        """A boundary that is only guessed speaks for its own clitic, and for no wider rule."""
        return (_clitic_contexts if place in guessed else _all_contexts)(text, place)

    # An infix goes whole, so the rules for cuts come last, and restore what was lost.
    always = _choose(whole, gold - found, inside - found, contexts)
    _add_cuts(tokenizer, always)
    return len({*never, *never_inside}) + len(always)


def _offsets(chunks: Iterable[Chunk], among: set[Chunk] | None = None) -> set[int]:
    """The word boundaries of the chunks, or of those `among` some, when each is on a line."""
    offsets: set[int] = set()
    start = 0
    for chunk in chunks:
        own = list(accumulate(map(len, chunk), initial=start))
        if among is None or chunk in among:
            offsets.update(own)
        start = own[-1] + 1
    return offsets


def _choose(
    text: str,
    mistakes: set[int],
    harmful: set[int],
    contexts: Callable[[str, int], Iterable[_Context]],
) -> list[_Context]:
    """Greedily, the `contexts` of places that hold many `mistakes` and few `harmful` places."""
    support = defaultdict(set)
    for place in mistakes:
        for context in contexts(text, place):
            support[context].add(place)
    folded, chosen = fold_token(text), []
    for context in sorted(support, key=lambda context: (-len(support[context]), context)):
        fixed = _count_words(text, support[context] & mistakes)
        if fixed < _MIN_GAIN:
            continue
        places = context.places(text, folded)
        broken = _count_words(text, places & harmful)
        if fixed - broken >= _MIN_GAIN and fixed >= _MIN_FIXED_PER_BROKEN * broken:
            chosen.append(context)
            mistakes, harmful = mistakes - places, harmful - places
    return chosen


def _count_words(text: str, places: set[int]) -> int:
    """How many different words hold these places: "etc.," says no more than "etc.)" does."""
    sides = ((text[max(i - _WINDOW, 0) : i][::-1], text[i : i + _WINDOW]) for i in places)
    return len({tuple(_TO_WORD_END.findall(side.lower())[0] for side in pair) for pair in sides})


def _all_contexts(text: str, place: int) -> list[_Context]:
    return [*_clitic_contexts(text, place), *_mark_contexts(text, place)]


def _affix_contexts(text: str, place: int) -> Iterable[_Context]:
    """The mistakes of an affix such as "-là" speak against it alone, and not against "-elle"."""
    is_in_word = _MARK_IN_WORD.search(text, max(place - 2, 0), place + 2)
    return (_clitic_contexts if is_in_word else _all_contexts)(text, place)


def _mark_contexts(text: str, place: int) -> Iterator[_Context]:
    """The punctuation mark beside a place, if any, and the kinds of character around."""
    far_left, left, right, far_right = list(text[max(place - 2, 0) : place + 2].rjust(4, "\n"))
    marks = "" if left.isalnum() or right.isalnum() else left + right
    if not right.isalnum():
        beyond = _kind(far_right) if far_right.isalnum() else r"(?!\w)"
        yield _Context(
            f"(?<={_kind(left)})(?={_kind(right)}{beyond})", "", fold_token(right), marks
        )
        if far_right.strip() and not far_right.isalnum():
            pair = right + far_right
            yield _Context(f"(?<={_kind(left)})(?={_literal(pair)})", "", fold_token(pair), marks)
    if not left.isalnum():
        beyond = _kind(far_left) if far_left.isalnum() else r"(?<!\w)"
        yield _Context(f"(?<={beyond}{_kind(left)})(?={_kind(right)})", fold_token(left), "", marks)
    if left.isalnum() and right.isalnum() and _kind(left) != _kind(right):
        yield _Context(f"(?<={_kind(left)})(?={_kind(right)})")


def _clitic_contexts(text: str, place: int) -> Iterator[_Context]:
    """For a place near either end of a word: the very characters from there to that end."""
    window = _MAX_CLITIC_LENGTH + 1
    left = fold_token(text[max(place - window, 0) : place]).rjust(window, "\n")
    right = fold_token(text[place : place + window]).ljust(window, "\n")
    if right[0].isalnum() and (clitic := re.search(rf"(?<=\W){_LETTER}+[^\w\s]?\Z", left)):
        pattern = rf"(?<=(?<!\w){_literal(clitic[0])})(?={_kind(right[0])}\w)"
        yield _Context(pattern, before=clitic[0])
    if left[-1].isalnum() and (clitic := re.match(rf"({_LETTER}?[^\w\s])?{_LETTER}+(?=\W)", right)):
        pattern = rf"(?<={_kind(left[-1])})(?={_literal(clitic[0])}(?!\w))"
        yield _Context(pattern, after=clitic[0])


def _kind(character: str) -> str:
    if character.isalnum():
        return r"\d" if character.isdecimal() else _LETTER
    return _literal(character)


def _literal(text: str) -> str:
    """An expression for the text, in either case and with either apostrophe."""
    choices = map(_unfold, fold_token(text))
    return "".join(f"[{choice}]" if choice[1:] else re.escape(choice) for choice in choices)


def _unfold(character: str) -> str:
    """The characters that fold to this one."""
    upper = character.upper() if character.islower() and len(character.upper()) == 1 else ""
    return {"'": "'’", "i": "iIİ", "σ": "σςΣ"}.get(character, character + upper)


def _unfold_all(characters: Iterable[str]) -> str:
    """The inside of a character class for all that folds to one of these."""
    return re.escape("".join(map(_unfold, sorted(set(characters)))))


def _any_of(contexts: Sequence[_Context]) -> str:
    """One pattern for them all, in which a look at the next or last character passes over most.

    That look is a double negative, so that the tokenizer's automaton reads what follows it.
    """
    before = [context for context in contexts if context.before]
    after = [context for context in contexts if context.after]
    choices = [context.pattern for context in contexts if not (context.before or context.after)]
    for look, group, characters in (
        ("?<!", before, {context.before[-1] for context in before}),
        ("?!", after, {context.after[0] for context in after}),
    ):
        if group:
            allowed = _unfold_all(characters)
            choices.append(f"({look}[^{allowed}])(?:{'|'.join(c.pattern for c in group)})")
    return "|".join(choices)


def _forbid_affixes(tokenizer: Any, contexts: Sequence[_Context]) -> None:
    """No prefix, suffix or special case may cut in these contexts any longer."""
    if not contexts:
        return
    forbidden = re.compile(_any_of(contexts))
    guard = f"(?!{forbidden.pattern})"
    # Marks that now stay together must come off a word as one.
    marks = _unfold_all(fold_token("".join(context.marks for context in contexts)))
    run = f"[{marks}](?:(?={forbidden.pattern})[{marks}])+"
    leading, trailing = (f"^{run}|", f"|{run}$") if marks else ("", "")
    if search := tokenizer.prefix_search:
        tokenizer.prefix_search = _rewrite(search, f"(?:{leading}", f"){guard}").search
    if search := tokenizer.suffix_search:
        tokenizer.suffix_search = _rewrite(search, f"{guard}(?:", f"{trailing})").search

    def is_allowed(string: str, tokens: list[dict]) -> bool:
        cuts = boundaries(intify_attrs(token)[ORTH] for token in tokens) - {0, len(string)}
        return not any(forbidden.match(string, cut) for cut in cuts)

    tokenizer.rules = {s: tokens for s, tokens in tokenizer.rules.items() if is_allowed(s, tokens)}


def _forbid_infixes(tokenizer: Any, contexts: Sequence[_Context]) -> None:
    if contexts and (finditer := tokenizer.infix_finditer):
        guard = f"(?!{_any_of(contexts)})"
        tokenizer.infix_finditer = _rewrite(finditer, guard, guard).finditer


def _add_cuts(tokenizer: Any, contexts: Sequence[_Context]) -> None:
    if contexts and (finditer := tokenizer.infix_finditer):
        tokenizer.infix_finditer = _rewrite(finditer, "", f"|{_any_of(contexts)}").finditer


def _rewrite(method: Any, before: str, after: str) -> re.Pattern[str]:
    return re.compile(f"{before}(?:{method.__self__.pattern}){after}", method.__self__.flags)
