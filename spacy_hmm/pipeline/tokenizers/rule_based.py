"""`spacy_hmm.Tokenizer.v1`: the tokens of spaCy's rule-based tokenizer, found faster."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import srsly
from spacy import util
from spacy.language import Language
from spacy.tokenizer import Tokenizer as SpacyTokenizer
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...core.checks import check_flag, check_number
from ...core.spelling_table import Spelling
from ...core.storage import ModelFileError
from ...formats.extensions import register_extensions
from ...segmenter.clitics import CliticSplitter
from ..caller import name_in_config
from ..migrations import FORMATS
from .affixes import AffixRules
from .cutter import Cutter
from .lexemes import use_compiled_getters
from .patterns import (
    SPACY_METHODS,
    USUAL_METHODS,
    Method,
    Pattern,
    default_patterns,
    load_pattern,
    pattern_of,
)
from .special_cases import SpecialCase, as_tokens, read_case

NAME = "spacy_hmm.Tokenizer.v1"
FORMAT = FORMATS["tokenizer"]


@util.registry.tokenizers(NAME)
def make_tokenizer() -> Callable[[Language], "Tokenizer"]:
    """A function that gives a pipeline a Tokenizer with spaCy's rules for its language."""

    def create(nlp: Language) -> Tokenizer:
        return Tokenizer(nlp.vocab, nlp.Defaults.tokenizer_exceptions, **default_patterns(nlp))

    return create


class _Setting:
    """An attribute of a Tokenizer that, when set, has the rules compiled anew.

    It may hold a `Pattern`. That becomes a method of a compiled expression only if it is asked for,
    since a pipeline that is being loaded replaces its language's patterns unused.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, tokenizer: Any, owner: type) -> Any:
        value = self if tokenizer is None else vars(tokenizer)[self._name]
        return value.compile() if isinstance(value, Pattern) else value

    def __set__(self, tokenizer: Any, value: Any) -> None:
        with tokenizer._lock:
            vars(tokenizer)[self._name] = value
            tokenizer._affix_rules = tokenizer._cutter = None


class Tokenizer(SpacyTokenizer):
    """A `spacy.tokenizer.Tokenizer` that gives the same tokens, spaces and norms in less time.

    It takes the same arguments and has the same attributes, any of which may be set later. Its
    rules are compiled when it is loaded, or else when it next cuts a text.

    Args:
        vocab: The vocabulary of the Docs.
        rules: Special cases, as `add_special_case` takes them.
        prefix_search: Finds a prefix, as `re.compile(...).search` does.
        suffix_search: Finds a suffix, likewise.
        infix_finditer: Finds infixes, as `re.compile(...).finditer` does.
        token_match: Says whether a string is one token, whatever affixes it has.
        url_match: Says whether a string is one token, once its affixes are off.
        faster_heuristics: Whether the second pass looks only for the special cases that hold an
            affix or a space.
        max_cache_size: How many tokens the cache may hold, at about 60 bytes each.
        clitics: Cuts further what the rules leave. `spacy-hmm train` learns one where it helps.
        break_finditer: Finds where a space is missing, as in "late;we". A string whose affixes are
            off is parted at the end of each match, and each part is cut as if it stood alone.
        spelling: How the rules are to read the text, whose tokens keep its own letters. With one,
            no cut parts a letter from its combining mark. A fitted tokenizer has one.

    Raises:
        ValueError: A special case or a setting is not valid.
    """

    prefix_search = _Setting()
    suffix_search = _Setting()
    infix_finditer = _Setting()
    token_match = _Setting()
    url_match = _Setting()
    faster_heuristics = _Setting()
    max_cache_size = _Setting()
    clitics = _Setting()
    break_finditer = _Setting()
    spelling = _Setting()

    def __init__(
        self,
        vocab: Vocab,
        rules: Mapping[str, SpecialCase] | None = None,
        prefix_search: Method = None,
        suffix_search: Method = None,
        infix_finditer: Method = None,
        token_match: Method = None,
        url_match: Method = None,
        faster_heuristics: bool = True,
        max_cache_size: int = 1_000_000,
        clitics: CliticSplitter | None = None,
        break_finditer: Method = None,
        spelling: Spelling | None = None,
    ) -> None:
        self._lock = threading.Lock()  # so that no change is lost while another thread compiles
        self._affix_rules: AffixRules | None = None
        self._cutter: Cutter | None = None
        patterns = prefix_search, suffix_search, infix_finditer, token_match, url_match
        super().__init__(vocab, None, *patterns, faster_heuristics)
        self.max_cache_size = check_number("max_cache_size", max_cache_size, whole=True, least=0)
        self.rules, self.clitics = rules or {}, clitics
        self.break_finditer, self.spelling = break_finditer, spelling
        use_compiled_getters(vocab)
        register_extensions()

    def __call__(self, string: str) -> Doc:
        """Return a Doc of the string's tokens, whose own text is the same."""
        return (self._cutter or self._compile())(string)

    def _compile(self) -> Cutter:
        with self._lock:
            fitted = {"cut_clitics": self.clitics and self.clitics.cut, "spelling": self.spelling}
            rules = self._affix_rules or AffixRules(**self._held_patterns(), **fitted)
            settings = self.faster_heuristics, max(self.max_cache_size, 0)
            cutter = Cutter(self.vocab, rules, self._cases, *settings)
            self._affix_rules, self._cutter = rules, cutter
        return cutter

    def _held_patterns(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in USUAL_METHODS}

    def _spacy_patterns(self) -> list[Method]:
        return [getattr(self, name) for name in SPACY_METHODS]

    @property
    def rules(self) -> dict[str, Any]:
        """The special cases. Assign to it to replace them all."""
        return self._given

    @rules.setter
    def rules(self, rules: Mapping[str, SpecialCase] | None) -> None:
        given = {string: list(tokens) for string, tokens in (rules or {}).items()}
        cases = {string: read_case(string, given[string], self.vocab) for string in given}
        with self._lock:
            self._given, self._cases, self._cutter = given, cases, None

    def add_special_case(self, string: str, substrings: SpecialCase) -> None:
        """Say how one string is to be cut.

        Args:
            string: The string, with its letter case.
            substrings: For each token, a dict with its `ORTH` and perhaps its `NORM`.

        Raises:
            ValueError: The tokens do not spell the string, or set another attribute.
        """
        tokens = list(substrings)
        case = read_case(string, tokens, self.vocab)
        with self._lock:
            self._given[string], self._cases[string] = tokens, case
            if self._cutter:
                self._cutter.add_special_case(string, case)

    def remove_special_case(self, string: str) -> None:
        """Leave a string to the patterns, if it has a special case."""
        with self._lock:
            self._given.pop(string, None)
            self._cases.pop(string, None)
            self._cutter = None

    def explain(self, text: str) -> list[tuple[str, str]]:
        """Say which rule made each token. spaCy's own tokenizer works that out, slowly.

        Args:
            text: The text.

        Returns:
            The kind of rule and the text of each token that is not whitespace. The kinds are
            spaCy's, with "CLITICS" or "BREAK" for a token that its own rules would not give.
        """
        # Only a special case that stands in the text, spaces aside, can play a part.
        spell = self.spelling or str
        dense = "".join(f"{text} {spell(text)}".split())
        rules = {s: tokens for s, tokens in self.rules.items() if "".join(s.split()) in dense}
        slow = SpacyTokenizer(Vocab(), rules, *self._spacy_patterns(), self.faster_heuristics)
        explained = slow.explain(text)
        if not (self.clitics or self.break_finditer or self.spelling):
            return explained
        own = [token.text for token in self(text) if not token.is_space]
        as_written = _kinds_of(own, explained)
        respelt = _kinds_of(map(spell, own), slow.explain(spell(text)))
        own_kind = "CLITICS" if self.clitics else "BREAK"
        found = zip(as_written, respelt, own, strict=True)
        return [(kind or other or own_kind, token) for kind, other, token in found]

    def __reduce__(self) -> tuple[Any, ...]:
        settings = self.faster_heuristics, self.max_cache_size
        fitted = self.clitics, self.break_finditer, self.spelling
        return type(self), (self.vocab, self.rules, *self._spacy_patterns(), *settings, *fitted)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """The rules, without the vocabulary.

        Raises:
            ValueError: A pattern is a function that is no method of a regular expression.
        """
        return FORMAT.dumps(self._payload())

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save what `to_bytes` gives to a file."""
        FORMAT.write(path, self._payload())
        name_in_config(self, NAME)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "Tokenizer":
        """Take the rules that this class or spaCy's own tokenizer saved, and return itself.

        Raises:
            ModelFileError: The data is damaged, or is no tokenizer.
        """
        return self._load(bytes_data, "the given bytes")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "Tokenizer":
        """As `from_bytes`, from a file."""
        return self._load(Path(path).read_bytes(), path)

    def _payload(self) -> dict[str, Any]:
        patterns = {name: pattern_of(held) for name, held in self._held_patterns().items()}
        for name, pattern in patterns.items():
            if pattern is None and getattr(self, name) is not None:
                raise ValueError(
                    f"The tokenizer's {name} cannot be saved, since it is not a method of a "
                    f"regular expression, such as re.compile(...).{USUAL_METHODS[name]}."
                )
        return {
            "patterns": patterns,
            "special_cases": dict(sorted(self._cases.items())),
            "faster_heuristics": bool(self.faster_heuristics),
            "clitics": self.clitics and self.clitics.to_payload(),
            "spelling": self.spelling and self.spelling.to_payload(),
        }

    def _load(self, data: bytes, source: object) -> "Tokenizer":
        if data[:1] and data[0] >> 4 == 8:  # a small map in msgpack, which is what spaCy saves
            data = _convert_from_spacy(data, self.vocab, source)
        return FORMAT.loads(data, self._restore, source)

    def _restore(self, payload: dict[str, Any]) -> "Tokenizer":
        patterns = self._held_patterns()
        for name, held in patterns.items():
            saved = load_pattern(name, payload["patterns"][name])
            if saved is None or saved != pattern_of(held):  # French's takes seconds to compile
                patterns[name] = saved
        faster_heuristics = check_flag("faster_heuristics", payload["faster_heuristics"])
        clitics = CliticSplitter.from_payload(payload["clitics"]) if payload["clitics"] else None
        spelling = Spelling.from_payload(payload["spelling"]) if payload.get("spelling") else None
        cut_clitics = clitics.cut if clitics else None
        affix_rules = AffixRules(**patterns, cut_clitics=cut_clitics, spelling=spelling)
        self.rules = {string: as_tokens(case) for string, case in payload["special_cases"].items()}
        self.faster_heuristics, self.clitics, self.spelling = faster_heuristics, clitics, spelling
        for name, pattern in patterns.items():
            setattr(self, name, pattern)
        self._affix_rules = affix_rules
        self._compile()
        return self


def _kinds_of(tokens: Iterable[str], explained: list[tuple[str, str]]) -> list[str | None]:
    """Each token's kind in spaCy's explanation of the same text, or None if it is not there."""
    places = _with_offsets(token for _, token in explained)
    kinds = {place: kind for place, (kind, _) in zip(places, explained, strict=True)}
    return list(map(kinds.get, _with_offsets(tokens)))


def _with_offsets(tokens: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each token after its offset in the text without whitespace."""
    offset = 0
    for token in tokens:
        yield offset, token
        offset += len("".join(token.split()))


def _convert_from_spacy(data: bytes, vocab: Vocab, source: object) -> bytes:
    """The file of a tokenizer that spaCy saved, in this module's format."""
    try:
        saved = srsly.msgpack_loads(data)
        patterns = {
            name: None if saved.get(name) is None else (saved[name], 0, method)
            for name, method in USUAL_METHODS.items()
        }
        cases = {s: read_case(s, tokens, vocab) for s, tokens in saved["exceptions"].items()}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ModelFileError(f"Cannot load tokenizer from {source}: it is damaged.") from error
    faster = saved.get("faster_heuristics", True)
    payload = {"patterns": patterns, "special_cases": cases, "faster_heuristics": faster}
    return FORMAT.dumps(payload | {"clitics": None})
