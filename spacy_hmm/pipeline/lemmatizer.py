"""`hmm_lemmatizer`: lemmas from the words and the tags that an earlier component has set."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import LEMMA
from spacy.language import Language
from spacy.parts_of_speech import IDS as UPOS
from spacy.scorer import Scorer
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ..core.alphabets import spelling_of
from ..core.checks import check_choice, check_flag
from ..core.spelling import lookup_form
from ..core.states import State
from ..docio.examples import listed_docs
from ..docio.lemmas import LemmaCache, is_lemma, read_lemmas, write_lemmas
from ..lemmas import LemmaModel, Marks, train
from ..lemmas.conventions import as_in_spacy
from ..lemmas.homographs import Observation
from ..lexicon import Lexicon
from .bundled_models import find_bundled, load_bundled, no_model_error
from .lexicon_component import LexiconComponent
from .migrations import FORMATS
from .tokenizers.whole_words import WordRules
from .traits import Traits

CONVENTIONS = {"corpus": LemmaModel.for_state, "spacy": as_in_spacy}


class LemmaRule(NamedTuple):
    """What `add_word` adds: the word has this lemma where it has this UPOS and tag. None is any."""

    word: str
    lemma: str
    pos: str | None = None
    tag: str | None = None


def score_lemmas(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """`lemma_acc`. Words that the reference gives no lemma do not count, and nor do `marks`."""
    marks = kwargs.get("marks", Marks())

    def lemma(token: Token, attr: str) -> str | None:
        return marks.strip(token.text, token.lemma_) if is_lemma(token.lemma_, token.text) else None

    return Scorer.score_token_attr(examples, "lemma", getter=lemma)


@registry.scorers("spacy_hmm.lemmatizer_scorer.v1")
def make_lemmatizer_scorer() -> Callable:
    """Return the function that gives a lemmatizer's `lemma_acc`."""
    return score_lemmas


@Language.factory(
    "hmm_lemmatizer",
    assigns=["token.lemma"],
    requires=["token.tag"],
    default_config={
        "overwrite": True,
        "conventions": "corpus",
        "lemma_marks": False,
        "scorer": {"@scorers": "spacy_hmm.lemmatizer_scorer.v1"},
    },
    default_score_weights={"lemma_acc": 1.0},
)
def make_hmm_lemmatizer(
    nlp: Language,
    name: str,
    overwrite: bool,
    conventions: str,
    lemma_marks: bool,
    scorer: Callable | None,
) -> "Lemmatizer":
    """Make an `hmm_lemmatizer` from its settings."""
    return Lemmatizer(
        nlp.vocab,
        name,
        overwrite=overwrite,
        conventions=conventions,
        lemma_marks=lemma_marks,
        nlp=nlp,
        scorer=scorer,
    )


class Lemmatizer(WordRules, LexiconComponent):
    """Sets `token.lemma_`. In English and Chinese it uses a bundled model until trained or loaded.

    Args:
        vocab: The pipeline's vocabulary.
        name: The component's name in the pipeline.
        overwrite: Whether to replace lemmas that are on a Doc.
        conventions: "corpus", or "spacy" for those of spaCy's English pipelines.
        lemma_marks: Whether training keeps a corpus's own marks in its lemmas, as in "jäsen#maa".
        nlp: The pipeline, whose tokenizer is to keep the words of exceptions whole.
        scorer: What `score` calls.
    """

    format = FORMATS["hmm_lemmatizer"]
    gold_attrs = (LEMMA,)
    learns_in_update = True
    batch_size = 256
    _rules_ignore_case = True

    def __init__(
        self,
        vocab: Vocab,
        name: str = "hmm_lemmatizer",
        *,
        overwrite: bool = True,
        conventions: str = "corpus",
        lemma_marks: bool = False,
        nlp: Language | None = None,
        scorer: Callable | None = score_lemmas,
    ) -> None:
        super().__init__(vocab, name, scorer)
        self.overwrite = check_flag("overwrite", overwrite)
        self.conventions = check_choice("conventions", conventions, CONVENTIONS)
        self.lemma_marks = check_flag("lemma_marks", lemma_marks)
        self.nlp, self._rules = nlp, {}
        self._corpus: list[list[Observation]] = []  # for `update` to add to
        self._lexicon: Lexicon | None = None
        self._model: LemmaModel | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """The cache stays behind when spaCy sends the pipeline to a process."""
        return Lemmatizer, (self.vocab, self.name), vars(self) | {"_snapshot": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    @property
    def traits(self) -> Traits:
        """What the component reads and writes."""
        return Traits(frozenset({"tag", "pos"}), frozenset({"lemma"}))

    @property
    def trained(self) -> LemmaModel:
        """The model. It is not called `model`, which spaCy takes for a Thinc network."""
        self._learn_updates()
        if self._model is not None:
            return self._model
        if path := find_bundled(self.vocab.lang, self.format.kind):
            return load_bundled(path, _saved_model)
        raise no_model_error(self.name, self.vocab.lang)

    @property
    def _has_own_model(self) -> bool:
        return self._model is not None

    @property
    def lexicon(self) -> Lexicon | None:
        """The lexicon that it was given or saved with, which training uses."""
        return self._lexicon

    def set_lexicon(self, lexicon: Lexicon | None) -> None:
        """From the next training on, let this lexicon vote on the lemmas of unknown words."""
        self._lexicon = lexicon

    @property
    def marks(self) -> Marks:
        """The marks in its corpus's lemmas that it leaves out."""
        self._learn_updates()
        return Marks() if self._model is None else self._model.marks

    def train(self, docs: Iterator[Doc], nlp: Language | None) -> None:
        """Learn from each word that has a lemma and is no typo. The user's exceptions are kept."""
        self._estimate(read_lemmas(docs))

    def _train_further(self, docs: list[Doc]) -> None:
        self._estimate(self._corpus + read_lemmas(docs))

    def _estimate(self, corpus: list[list[Observation]]) -> None:
        if not any(lemma for sentence in corpus for _, _, lemma in sentence):
            raise ValueError(
                "The training data holds no lemmas: token.lemma_ is empty throughout. To keep the "
                "lemmatizer as it is and train the rest, use `nlp.select_pipes`, or source and "
                "freeze it."
            )
        model = train(corpus, self._lexicon, self.lemma_marks, spelling_of(self.vocab.lang))
        with self._lock.held:
            self._corpus, self._model, self._snapshot = corpus, model, None

    def predict(self, docs: Sequence[Doc]) -> np.ndarray:
        self._learn_updates()
        if (cache := self._snapshot) is None:
            with self._lock.held:
                for_state = partial(_for_state, self.trained, self.conventions, self.list_rules())
                cache = self._snapshot = LemmaCache(for_state)
        return cache.find(docs)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Score the Examples' lemmas, with the marks that it leaves out taken from theirs too."""
        return super().score(examples, marks=self.marks, **kwargs)

    def set_annotations(self, docs: Sequence[Doc], prediction: np.ndarray) -> None:
        write_lemmas(docs, prediction, self.overwrite)

    def add_word(
        self, word: str, lemma: str, *, pos: str | None = None, tag: str | None = None
    ) -> None:
        """Give a word this lemma, whatever the model says. Saving and retraining keep it.

        If the tokenizer would cut the word, as it does "e-mails", the rule keeps it whole.

        Args:
            word: The word. In lower case it stands for any case, except where that is a name.
            lemma: Its lemma.
            pos: The UPOS that the word must have, such as "NOUN". By default any.
            tag: The tag that it must have, such as "VBD". By default any.

        Raises:
            ValueError: A string is empty, `pos` is no UPOS, or the word cannot be kept whole.
        """
        self._add_rules(_keyed([LemmaRule(word, lemma, pos, tag)]), word)

    def add_rules(self, rules: Iterable[LemmaRule]) -> None:
        """Add the exceptions that another lemmatizer's `list_rules` gave."""
        self._add_rules(_keyed(rules))

    def list_rules(self) -> list[LemmaRule]:
        """Return the exceptions, each with its `word`, `lemma`, `pos` and `tag`."""
        with self._lock.held:
            return list(self._rules.values())

    def remove_rule(self, rule: LemmaRule | str) -> None:
        """Remove an exception.

        Args:
            rule: An item of `list_rules()`, or a word, to remove all of its exceptions.

        Raises:
            ValueError: There is no such exception.
        """
        unwanted = lookup_form(rule) if isinstance(rule, str) else rule
        with self._changing_rules():
            keys = [key for key, own in self._rules.items() if unwanted in (own, own.word)]
            self._remove_rules(keys, rule)

    def learn(self, docs: Iterable[Doc], weight: float | str | None = None) -> list[Token]:
        """Add an exception for each word whose lemma in these Docs is not the one it would get.

        The exception holds for the word's tag and UPOS. Where the Docs disagree, most win.

        Args:
            docs: Tagged Docs, with a lemma on some words or all. They are not changed.
            weight: Has no effect, since an exception always holds.

        Returns:
            The tokens of these Docs that still get another lemma.

        Raises:
            ValueError: The Docs hold no lemmas.
        """
        docs, marks = listed_docs(docs), self.marks
        tokens = [token for doc in docs for token in doc]
        words = [word for sentence in read_lemmas(docs, keep_typos=True) for word in sentence]
        wanted = [lemma and marks.strip(word, lemma) for word, _, lemma in words]
        if not any(wanted):
            raise ValueError("The Docs hold no lemmas to learn.")

        def wrong() -> list[int]:
            found = enumerate(self.predict(docs).tolist())
            lemmas = ((i, lookup_form(tokens[i].vocab.strings[key])) for i, key in found)
            return [i for i, lemma in lemmas if wanted[i] and lookup_form(wanted[i]) != lemma]

        keys = [(word, pos or None, tag or None) for word, (tag, pos, _), _ in words]
        given: defaultdict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
        for key, lemma in zip(keys, wanted, strict=True):
            if lemma:
                given[key][lemma] += 1
        n_wrong = Counter(keys[i] for i in wrong())
        with self._changing_rules():
            self._rules |= _keyed(
                LemmaRule(key[0], lemma, *key[1:])
                for key in n_wrong
                for lemma, count in given[key].most_common(1)
                if given[key].total() - count < n_wrong[key]
            )
        return [tokens[i] for i in wrong()]

    def to_payload(self) -> dict[str, Any]:
        with self._lock.held:
            self._learn_updates()
            has_model = self._has_own_model or find_bundled(self.vocab.lang, self.format.kind)
            model = self.trained if has_model else None
            return {
                "model": model and model.tables,
                "lexicon": model.lexicon.to_payload() if model and model.lexicon else None,
                "rules": self.list_rules(),
            }

    def from_payload(self, payload: dict[str, Any]) -> None:
        model = None if payload["model"] is None else _saved_model(payload)
        rules = _keyed(payload["rules"])
        with self._lock.held:
            self._model, self._rules, self._updates, self._snapshot = model, rules, None, None
            self._lexicon = None if model is None else model.lexicon


def _for_state(
    model: LemmaModel, conventions: str, rules: list[LemmaRule], state: State
) -> Callable[[str], Any]:
    """A function from a word in this state to its lemma, by the rules or else by the model.

    The narrowest rule wins. One for a lower-case word holds in any case, except for a name:
    "Octopi" may open a sentence, but "US" is not "us".
    """
    # A tagger may set the tag alone, or UPOS alone. A rule then goes by the likely other.
    likely_tag, likely_pos, _ = model.complete(state)
    tag, pos = state[0] or likely_tag, state[1] or likely_pos
    by_model = CONVENTIONS[conventions](model, state) if model.states else _no_lemma
    fitting = [rule for rule in rules if rule.pos in (None, pos) and rule.tag in (None, tag)]
    if not fitting:
        return by_model
    fitting.sort(key=lambda rule: (rule.tag is not None, rule.pos is not None))
    spelling = model.spelling
    exact = {rule.word: rule.lemma for rule in fitting}
    respelt = {spelling(rule.word): rule.lemma for rule in fitting}
    any_case = {spelling(r.word): r.lemma for r in fitting if pos != "PROPN" or r.pos or r.tag}

    def lemma_of(word: str) -> Any:
        if word in exact:
            return exact[word]
        form = spelling(word)
        lemma = respelt.get(form) or any_case.get(form.lower())
        return spelling.written_like(lemma, word) if lemma else by_model(word)

    return lemma_of


def _no_lemma(word: str) -> str:
    """For a model that has learnt none, as the Chinese one. The token then keeps its own text."""
    return ""


def _keyed(rules: Iterable[LemmaRule]) -> dict[tuple[Any, ...], LemmaRule]:
    checked = [_checked(LemmaRule(*rule)) for rule in rules]
    return {(rule.word, rule.pos, rule.tag): rule for rule in checked}


def _checked(rule: LemmaRule) -> LemmaRule:
    for name, value in rule._asdict().items():
        is_left_out = value is None and name in ("pos", "tag")
        if not is_left_out and not (isinstance(value, str) and value.strip()):
            raise ValueError(f"{name} must be a string that is not empty; got {value!r}.")
    if rule.pos is not None:
        check_choice("pos", rule.pos, [name for name in UPOS if name])
    return rule._replace(word=lookup_form(rule.word))


def _saved_model(payload: dict[str, Any]) -> LemmaModel:
    lexicon = None if payload["lexicon"] is None else Lexicon.from_payload(payload["lexicon"])
    return LemmaModel(payload["model"], lexicon)
