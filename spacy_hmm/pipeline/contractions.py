"""`hmm_contractions`: the words of tokens such as "do" for "de o", in `token._.words`.

The tagger before it has chosen, in context, between the readings of a token such as "nos", since it
learnt each contraction as one word. A reading that the corpus has is looked up. Any other is split
by a `CliticSplitter`, and its words are tagged by the pipeline, among their neighbours.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from spacy.attrs import POS, TAG
from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.vocab import Vocab

from ..core.spelling import fold_token, lower
from ..docio.contractions import ContractionCache
from ..docio.examples import listed_docs
from ..formats import WORD_LAYERS, Multiword, Sentence, Word, read_annotations, sort_features
from ..formats.contractions import as_one, contractions_of, group_tokens
from ..formats.extensions import WORDS, Place
from ..segmenter.clitics import CliticSplitter, Words, checked_word, checked_words, written_like
from .component import Component
from .corrections import Corrections
from .migrations import FORMATS
from .tokenizers.whole_words import WordRules
from .traits import Traits, traits_of
from .upstream import run_components

NAME = "hmm_contractions"
MAX_CACHED_SPLITS = 10_000

Reading = tuple[Word, ...]  # a token's words, or the token alone
Counts = Mapping[tuple[str, Reading], int]  # how often each token has each reading
Found = tuple[Place, int, Reading]  # a contraction's place, ORTH and words
_Cached = tuple[Reading, bool]  # the words, and whether they are yet to be tagged


class _Model(NamedTuple):
    """What a corpus shows of its multiword tokens.

    Attributes:
        readings: Those of each folded token that is ever a contraction, the commonest first.
        splitter: For the other tokens.
        joints: Where tokens that the tokenizer has cut are one token to the corpus.
    """

    readings: dict[str, list[Reading]]
    splitter: CliticSplitter
    joints: frozenset[str]


@Language.factory(NAME, assigns=["token._.words"])
def make_hmm_contractions(nlp: Language, name: str) -> "Contractions":
    """Make an `hmm_contractions`."""
    return Contractions(nlp.vocab, name, nlp=nlp)


def _tag_with(nlp: Language, docs: list[Doc]) -> list[Doc]:
    """Run the components that label words, and those that they listen to."""

    def is_needed(name: str) -> bool:
        traits = traits_of(nlp, name)
        labels_words = traits.maps_tags or not traits.writes.isdisjoint(WORD_LAYERS)
        return labels_words or hasattr(nlp.get_pipe(name), "listeners")

    return run_components(nlp, filter(is_needed, nlp.pipe_names), docs)


class Contractions(WordRules, Component):
    """Sets `token._.words`, and changes nothing else. It follows the tagger and the lemmatizer.

    Args:
        vocab: The pipeline's vocabulary.
        name: The component's name in the pipeline.
        nlp: The pipeline, which tags the words of new contractions.
    """

    format = FORMATS[NAME]
    gold_attrs = (TAG, POS)
    batch_size = 256
    _rules_ignore_case = True

    def __init__(self, vocab: Vocab, name: str = NAME, *, nlp: Language | None = None) -> None:
        super().__init__(vocab, name, None)
        self.nlp, self._rules = nlp, {}
        # Even if it is sourced, new words get the tags of the pipeline that its readings go with.
        self._tag = partial(_tag_with, nlp) if nlp else list
        self._model = _estimate(())

    @property
    def _finder(self) -> "_Finder":
        if (finder := self._snapshot) is None:
            with self._lock.held:
                finder = self._snapshot = _Finder(self._model, self.list_rules())
        return finder

    def _hold(self, model: _Model) -> None:
        with self._lock.held:
            self._model, self._snapshot = model, None

    @property
    def traits(self) -> Traits:
        """What the component reads and writes."""
        return Traits(frozenset(WORD_LAYERS), frozenset({"words"}))

    @property
    def _has_own_model(self) -> bool:
        return bool(self._model.readings)

    def _is_annotated(self, doc: Doc) -> bool:
        return bool(contractions_of(doc))

    def train(self, docs: Iterator[Doc], nlp: Language | None) -> None:
        """Learn from Docs whose contractions have their `token._.words`."""
        sentences = list(map(_as_sentence, docs))
        if not any(sentence.contractions for sentence in sentences):
            raise ValueError(
                "The training data holds no contractions: token._.words is empty throughout. To "
                f"keep '{self.name}' as it is, use `nlp.select_pipes`, or source and freeze it."
            )
        self.fit_sentences(sentences)

    def fit_sentences(self, sentences: Sequence[Sentence]) -> None:
        """Replace the model by that of a corpus in the tokenizer's tokens, and keep the rules."""
        self._hold(_estimate(sentences))
        self.corrections = Corrections()

    def learn(self, docs: Iterable[Doc], weight: float | str | None = None) -> list[Token]:
        """Put first the readings that tagged Docs give to tokens which are or were split.

        Those readings then hold whatever the `weight`, so no token is returned as still wrong.
        """
        docs = listed_docs(docs)
        counts = _count_readings(list(map(_as_sentence, docs)))
        with self._lock.held:
            model, readings = self._model, _ranked(counts, self._finder.may_split)
            for token, own in readings.items():
                own += [reading for reading in model.readings.get(token, ()) if reading not in own]
            self._hold(model._replace(readings=model.readings | readings))
            self.corrections = self.corrections.with_added(docs, 1.0, user_data=True)
        return []

    def predict(self, docs: Sequence[Doc]) -> list[list[Found]]:
        found, waiting = self._finder.cache.find(docs)
        if waiting:
            windows = self._tag([window for window, *_ in waiting])
            for window, (_, indices, own, place, orth) in zip(windows, waiting, strict=True):
                own.append((place, orth, tuple(_word_of(window[i]) for i in indices)))
        return found

    def set_annotations(self, docs: Sequence[Doc], prediction: list[list[Found]]) -> None:
        for doc, found in zip(docs, prediction, strict=True):
            if doc.user_data:
                WORDS.forget(doc)
            if found:
                WORDS.record(doc, found)

    def group_tokens(self, sentence: Sentence) -> list[Multiword]:
        """The runs of tokens that the corpus would write as one, as it does "do" and "n't"."""
        joints, words = self._model.joints, sentence.words
        if not joints:
            return []
        return group_tokens(
            sentence, lambda i: not joints.isdisjoint(_joint(*words[i - 1 : i + 1]))
        )

    def add_word(self, token: str, words: Sequence[str]) -> None:
        """Give a token these words, whatever the model says. Saving and retraining keep them.

        If the tokenizer would cut the token, as it does "c/o", the rule keeps it whole.

        Args:
            token: The token's text, which stands for any case.
            words: Two or more words, or none for a token that is never to be split.

        Raises:
            ValueError: A string is empty or holds whitespace, there is just one word, or the
                token cannot be kept whole.
        """
        self._add_rules(_keyed({token: words}), token)

    def add_rules(self, rules: Mapping[str, Sequence[str]]) -> None:
        """Add the rules that another such component's `list_rules` gave."""
        self._add_rules(_keyed(rules))

    def list_rules(self) -> dict[str, Words]:
        """Return the words that `add_word` gave to each token, which is in lower case."""
        with self._lock.held:
            return {token: words for (token,), words in self._rules.items()}

    def remove_rule(self, token: str) -> None:
        """Undo `add_word` for a token, or raise a ValueError if it has no rule."""
        self._remove_rules([(fold_token(token),)], token)

    def to_payload(self) -> dict[str, Any]:
        finder = self._finder
        return {
            "readings": finder.model.readings,
            "splitter": finder.model.splitter.to_payload(),
            "joints": sorted(finder.model.joints),
            "rules": finder.rules,
            "corrections": self.corrections.to_payload(),
        }

    def from_payload(self, payload: dict[str, Any]) -> None:
        readings = {
            token: [_checked_reading(reading) for reading in (first, *others)]
            for token, (first, *others) in payload["readings"].items()
        }
        splitter = CliticSplitter.from_payload(payload["splitter"])
        rules = _keyed(payload["rules"])
        corrections = Corrections.from_payload(payload["corrections"])
        model = _Model(readings, splitter, frozenset(payload["joints"]))
        with self._lock.held:
            self._rules, self.corrections, self._updates = rules, corrections, None
            self._hold(model)


class _Finder:
    """Finds contractions by a model and rules that never change, and caches what it works out."""

    def __init__(self, model: _Model, rules: dict[str, Words]) -> None:
        self.model, self.rules = model, rules
        self._split = lru_cache(MAX_CACHED_SPLITS)(model.splitter)
        self.cache = ContractionCache(self.may_split, self._read)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Finder, (self.model, self.rules)

    def may_split(self, text: str) -> bool:
        """Whether a token is a contraction in any context."""
        folded = fold_token(text)
        if folded in self.rules or folded in self.model.readings:
            return True
        return self.model.splitter.has_affix(folded) and len(self._split(text)) > 1

    def _read(self, text: str, tag: str, pos: str, features: str, has_lemma: bool) -> _Cached:
        """Choose the reading that agrees most with the token's annotation, as far as that goes."""
        morph = _in_ud_order(features) if features else None

        def agreement(reading: Reading) -> tuple[bool, ...]:
            own = as_one(text, reading)
            return pos in ("", own.pos), tag in ("", own.tag), morph in (None, own.morph)

        folded = fold_token(text)
        if folded in self.rules or folded not in self.model.readings:
            forms = self.rules[folded] if folded in self.rules else self._split(text)
            return tuple(map(Word, forms and written_like(text, forms))), True
        best = max(self.model.readings[folded], key=agreement)
        if len(best) == 1:
            return (), False
        forms = written_like(text, [word.text for word in best])
        is_set = bool(tag), bool(pos), morph is not None, has_lemma
        words = (
            Word(form, *(v if keep else "" for v, keep in zip(word[1:], is_set, strict=True)))
            for form, word in zip(forms, best, strict=True)
        )
        return tuple(words), not all(agreement(best))


def _keyed(rules: Mapping[str, Sequence[str]]) -> dict[tuple[Any, ...], Words]:
    return {(fold_token(checked_word(t)),): checked_words(words) for t, words in rules.items()}


def _as_sentence(doc: Doc) -> Sentence:
    return read_annotations([doc], [("", 0)])[0]


def _estimate(sentences: Sequence[Sentence]) -> _Model:
    counts = _count_readings(sentences) if any(s.contractions for s in sentences) else {}
    return _Model(_ranked(counts), fit_splitter(counts), _find_joints(sentences))


def _count_readings(sentences: Sequence[Sentence]) -> Counts:
    return Counter(
        (word.text, sentence.contractions.get(i) or (word,))
        for sentence in sentences
        for i, word in enumerate(sentence.annotated_words())
    )


def _ranked(
    counts: Counts, is_wanted: Callable[[str], bool] = lambda text: False
) -> dict[str, list[Reading]]:
    """The readings of each token that is ever a contraction or `is_wanted`, the commonest first."""
    wanted = {fold_token(text) for text, reading in counts if reading[1:] or is_wanted(text)}
    readings: defaultdict[str, Counter[Reading]] = defaultdict(Counter)
    for text, reading in sorted(key for key in counts if fold_token(key[0]) in wanted):
        words = tuple(w._replace(text=lower(w.text), morph=sort_features(w.morph)) for w in reading)
        readings[fold_token(text)][words] += counts[text, reading]
    return {token: [reading for reading, _ in own.most_common()] for token, own in readings.items()}


def fit_splitter(counts: Counts) -> CliticSplitter:
    """Train a splitter on a corpus's tokens."""
    tokens: Counter[tuple[str, tuple[str, ...]]] = Counter()
    classes: Counter[tuple[str, str]] = Counter()
    for (text, reading), count in counts.items():
        tokens[text, tuple(word.text for word in reading)] += count
        for word in reading:
            classes[fold_token(word.text), word.pos or word.tag] += count
    return CliticSplitter.fit(tokens, dict(sorted(classes, key=lambda k: (classes[k], k))))


def _joint(left: str, right: str) -> tuple[str, str]:
    """Each of two tokens that touch, with whether the other is punctuation."""
    marks = ["a" if any(map(str.isalnum, side)) else "." for side in (left, right)]
    return f"{fold_token(left)}\t{marks[1]}", f"\t{marks[0]}{fold_token(right)}"


def _find_joints(sentences: Iterable[Sentence]) -> frozenset[str]:
    """Those that mostly lie inside a multiword token."""
    votes: Counter[str] = Counter()
    for sentence in sentences:
        inside = {i for start, end, _ in sentence.multiwords for i in range(start + 1, end)}
        for i, has_space in enumerate((sentence.spaces or [])[:-1], 1):
            for joint in () if has_space else _joint(*sentence.words[i - 1 : i + 1]):
                votes[joint] += 1 if i in inside else -1
    return frozenset(+votes)


def _checked_reading(words: Sequence[Sequence[str]]) -> Reading:
    reading = tuple(map(Word._make, words))
    is_text = all(isinstance(value, str) for word in reading for value in word)
    if not (reading and is_text and all(word.text for word in reading)):
        raise ValueError("it is damaged (a contraction's words are not valid)")
    return reading


@lru_cache(4096)
def _in_ud_order(features: str) -> str:
    """Features as spaCy stores them, with "_" for none."""
    return sort_features(features.removeprefix("_"))


def _word_of(token: Token) -> Word:
    features = _in_ud_order(token.vocab.strings[token.morph.key])  # type: ignore[attr-defined]
    return Word(token.text, token.tag_, token.pos_, features, token.lemma_)
