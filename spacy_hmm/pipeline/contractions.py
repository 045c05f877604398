"""`hmm_contractions`: the words of tokens such as "do" for "de o", in `token._.words`.

The tagger before it has chosen, in context, between the readings of a token such as "nos", since it
learnt each contraction as one word. A reading that the corpus has is looked up. Any other is split
by a `CliticSplitter`, and its words are tagged by the pipeline, among their neighbours.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import compress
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
from .lemmatizer import Lemmatizer
from .migrations import FORMATS
from .taggers.tagger import Tagger
from .tokenizers.whole_words import WordRules, has_rule
from .traits import Traits, components_of, traits_of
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


class Prediction(NamedTuple):
    """The contractions of some Docs.

    Attributes:
        found: Those of each Doc.
        clusters: For each verb with two clitics, its Doc's number, its index and its annotation.
    """

    found: list[list[Found]]
    clusters: list[tuple[int, int, Word]]


@Language.factory(NAME, assigns=["token._.words"])
def make_hmm_contractions(nlp: Language, name: str) -> "Contractions":
    """Make an `hmm_contractions`."""
    return Contractions(nlp.vocab, name, nlp=nlp)


def _tag_with(nlp: Language | None, docs: list[Doc], has_presets: bool) -> list[Doc]:
    """Run the components that label words, and those that they listen to.

    With `has_presets`, our taggers keep any UPOS that the words have.
    """
    if nlp is None:
        return docs

    def is_needed(name: str) -> bool:
        traits = traits_of(nlp, name)
        labels_words = traits.maps_tags or not traits.writes.isdisjoint(WORD_LAYERS)
        return labels_words or hasattr(nlp.get_pipe(name), "listeners")

    for name in filter(is_needed, nlp.pipe_names):
        if has_presets and isinstance(tagger := nlp.get_pipe(name), Tagger):
            guided = tagger.with_model(tagger.trained)
            guided.overwrite = False
            docs = list(guided.pipe(docs))
        else:
            docs = run_components(nlp, [name], docs)
    return docs


class Contractions(WordRules, Component):
    """Sets `token._.words`. It follows the tagger and the lemmatizer.

    It changes nothing else, but for a new verb with two clitics, such as "dámelo". Those components
    can make nothing of such a token, so it gets the tags and the lemma of its verb, unless the
    user has a rule or a pattern for it, or they may not overwrite.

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
        self._tag = partial(_tag_with, nlp)
        self._model = _estimate((), vocab.lang)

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
        self._hold(_estimate(sentences, self.vocab.lang))
        self.corrections = Corrections()

    def learn(self, docs: Iterable[Doc], weight: float | str | None = None) -> list[Token]:
        """Put first the readings that tagged Docs give to tokens which are or were split.

        Those readings then hold whatever the `weight`, so no token is returned as still wrong.
        """
        docs = listed_docs(docs)
        counts = _count_readings(list(map(_as_sentence, docs)))
        with self._lock.held:
            model, readings = (
                self._model,
                _ranked(counts, self._model.splitter.fold, self._finder.may_split),
            )
            for token, own in readings.items():
                own += [reading for reading in model.readings.get(token, ()) if reading not in own]
            self._hold(model._replace(readings=model.readings | readings))
            self.corrections = self.corrections.with_added(docs, 1.0, user_data=True)
        return []

    def predict(self, docs: Sequence[Doc]) -> Prediction:
        finder = self._finder
        found, waiting = finder.cache.find(docs)
        prediction = Prediction(found, [])
        if not waiting:
            return prediction
        tokens = [docs[number][i] for number, i, _, _ in waiting]
        are_clusters = [finder.is_cluster(token.text) for token in tokens]
        for token, (_, _, window, indices) in compress(
            zip(tokens, waiting, strict=True), are_clusters
        ):
            for j in indices if token.pos else ():
                window[j].pos_ = "PRON" if j in indices[-2:] else "VERB"
        windows = self._tag([window for _, _, window, _ in waiting], any(are_clusters))
        fixed_in = cache(lambda number: _fixed_tokens(self.nlp, docs[number]))
        for token, is_cluster, window, (number, i, _, indices) in zip(
            tokens, are_clusters, windows, waiting, strict=True
        ):
            words = tuple(_word_of(window[j]) for j in indices)
            found[number].append(((token.idx, None), token.orth, words))
            if is_cluster and not has_rule(self.nlp, token.text) and i not in fixed_in(number):
                word = as_one(token.text, words)
                if _keeps_lemmas(self.nlp):
                    word = word._replace(lemma="")
                prediction.clusters.append((number, i, word))
        return prediction

    def set_annotations(self, docs: Sequence[Doc], prediction: Prediction) -> None:
        for doc, found in zip(docs, prediction.found, strict=True):
            if doc.user_data:
                WORDS.forget(doc)
            if found:
                WORDS.record(doc, found)
        for number, i, word in prediction.clusters:
            _annotate(docs[number][i], word)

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
        self._ruled = {model.splitter.fold(token): words for token, words in rules.items()}
        self._split = lru_cache(MAX_CACHED_SPLITS)(model.splitter)
        self.cache = ContractionCache(self.may_split, self._read)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Finder, (self.model, self.rules)

    def may_split(self, text: str) -> bool:
        """Whether a token is a contraction in any context."""
        folded = self.model.splitter.fold(text)
        if folded in self._ruled or folded in self.model.readings:
            return True
        return self.model.splitter.may_split(folded) and len(self._split(text)) > 1

    def is_cluster(self, text: str) -> bool:
        """Whether a token's words come from the grammar of double clitics."""
        splitter = self.model.splitter
        if not splitter.has_cluster(text):
            return False
        folded = splitter.fold(text)
        return not (folded in self._ruled or folded in self.model.readings)

    def _read(self, text: str, tag: str, pos: str, features: str, has_lemma: bool) -> _Cached:
        """Choose the reading that agrees most with the token's annotation, as far as that goes."""
        morph = _in_ud_order(features) if features else None

        def agreement(reading: Reading) -> tuple[bool, ...]:
            own = as_one(text, reading)
            return pos in ("", own.pos), tag in ("", own.tag), morph in (None, own.morph)

        folded, spelling = self.model.splitter.fold(text), self.model.splitter.spelling
        if folded in self._ruled or folded not in self.model.readings:
            forms = self._ruled[folded] if folded in self._ruled else self._split(text)
            return tuple(map(Word, written_like(text, forms, spelling))), True
        best = max(self.model.readings[folded], key=agreement)
        if len(best) == 1:
            return (), False
        forms = written_like(text, [word.text for word in best], spelling)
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


def _estimate(sentences: Sequence[Sentence], lang: str) -> _Model:
    counts = _count_readings(sentences) if any(s.contractions for s in sentences) else {}
    splitter = fit_splitter(counts, lang)
    return _Model(_ranked(counts, splitter.fold), splitter, _find_joints(sentences))


def _count_readings(sentences: Sequence[Sentence]) -> Counts:
    return Counter(
        (word.text, sentence.contractions.get(i) or (word,))
        for sentence in sentences
        for i, word in enumerate(sentence.annotated_words())
    )


def _ranked(
    counts: Counts,
    fold: Callable[[str], str],
    is_wanted: Callable[[str], bool] = lambda text: False,
) -> dict[str, list[Reading]]:
    """The readings of each token that is ever a contraction or `is_wanted`, the commonest first."""
    wanted = {fold(text) for text, reading in counts if reading[1:] or is_wanted(text)}
    readings: defaultdict[str, Counter[Reading]] = defaultdict(Counter)
    for text, reading in sorted(key for key in counts if fold(key[0]) in wanted):
        words = tuple(w._replace(text=lower(w.text), morph=sort_features(w.morph)) for w in reading)
        readings[fold(text)][words] += counts[text, reading]
    return {token: [reading for reading, _ in own.most_common()] for token, own in readings.items()}


def fit_splitter(counts: Counts, lang: str) -> CliticSplitter:
    """Train a splitter on a corpus's tokens, for the language with this code."""
    tokens: Counter[tuple[str, tuple[str, ...]]] = Counter()
    classes: Counter[tuple[str, str]] = Counter()
    for (text, reading), count in counts.items():
        tokens[text, tuple(word.text for word in reading)] += count
        for word in reading:
            classes[fold_token(word.text), word.pos or word.tag] += count
    return CliticSplitter.fit(tokens, dict(sorted(classes, key=lambda k: (classes[k], k))), lang)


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


def _fixed_tokens(nlp: Language | None, doc: Doc) -> set[int]:
    """The indices of the tokens that a pattern rules, or whose tags may have been preset."""
    if nlp is None:
        return set()
    taggers = components_of(nlp, Tagger)
    if not all(tagger.overwrite for tagger in taggers):
        return set(range(len(doc)))
    return {i for tagger in taggers for i in tagger.ruled_tokens(doc)}


def _keeps_lemmas(nlp: Language | None) -> bool:
    """Whether the pipeline is to leave preset lemmas as they are."""
    return nlp is not None and not all(each.overwrite for each in components_of(nlp, Lemmatizer))


def _annotate(token: Token, word: Word) -> None:
    """Give a token those layers that the word has."""
    token.tag_, token.pos_ = word.tag or token.tag_, word.pos or token.pos_
    token.lemma_ = word.lemma or token.lemma_
    if token.has_morph():
        token.set_morph(word.morph)  # type: ignore[attr-defined]


def _word_of(token: Token) -> Word:
    features = _in_ud_order(token.vocab.strings[token.morph.key])  # type: ignore[attr-defined]
    return Word(token.text, token.tag_, token.pos_, features, token.lemma_)
