"""The task of tagging, whichever model does it."""

import copy
from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import IDX, LIKE_NUM, MORPH, POS, TAG
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ...core.checks import check_flag, check_number
from ...core.spelling import compose
from ...core.states import State
from ...docio.batch import Batch
from ...docio.gold import Gold
from ...docio.masks import Masks, grouped
from ...docio.tagset import SPACE_TAG, Tagset, gold_tags
from ...formats.extensions import TAG_CONFIDENCE
from ...hmm import Counts, HMMSettings, provided_for
from ...lattice import Lattice, Scores, alternatives
from ..bundled_models import bundled_labels
from ..lattice_component import SEARCH_CONFIG, LatticeComponent, Prediction
from ..models.model import Model, Name, Search
from ..tokenizers.whole_words import WordRules
from ..traits import Traits, declare
from . import scoring  # noqa: F401 (registers the scorer)
from .rules import (
    Pattern,
    PatternRule,
    Rule,
    RuleMatcher,
    keyed,
    pattern_rule,
    rules_from_payload,
    rules_to_payload,
    word_rule,
)

ASSIGNS = ["token.tag", "token.pos"]
SCORE_WEIGHTS = {"tag_acc": 1.0, "pos_acc": None}
TAGGER_CONFIG = {
    "morph": False,
    "overwrite": True,
    **SEARCH_CONFIG,
    "scorer": {"@scorers": "spacy_hmm.tagger_scorer.v1"},
}
_LAYER_OF_ATTR = {TAG: "tag", POS: "pos", MORPH: "morph"}


class Snapshot(NamedTuple):
    """A model and the rules that go with it, as they stood at one moment."""

    model: Any
    rules: RuleMatcher


class Problem(NamedTuple):
    """A batch that is ready to be searched.

    Attributes:
        foreign: The words that keep a preset tag which the model lacks.
    """

    batch: Batch
    model: Any
    scores: Scores
    search: Search
    foreign: np.ndarray

    def lattice(self, **changes: Any) -> Lattice:
        """Its lattice, with any changes to the search's settings."""
        return self.model.lattice(self.batch, self.scores, self.search._replace(**changes))


class Tagger(WordRules, LatticeComponent):
    """Sets `token.tag_`, and `token.pos_` and `token.morph` where the model has learnt them.

    It is the base of `hmm_tagger`, `crf_tagger` and `neural_tagger`.

    Args:
        morph: Whether training learns features too.
        sentences: Whether to write the sentence boundaries that a Doc leaves open.
        overwrite: Whether to replace tags that are on a Doc. If not, they guide the rest.
        nlp: The pipeline, whose tokenizer is to keep the words of rules whole.
        **settings: Those of `LatticeComponent`, as are the other arguments.
    """

    gold_attrs = (TAG, POS)

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        model: Model,
        *,
        morph: bool = False,
        sentences: bool = False,
        overwrite: bool = True,
        nlp: Language | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(vocab, name, model, **settings)
        self.morph = check_flag("morph", morph)
        self.sentences = check_flag("sentences", sentences)
        self.overwrite = check_flag("overwrite", overwrite)
        self._rules = {}
        if nlp:
            self._join(nlp)

    def _join(self, nlp: Language) -> None:
        super()._join(nlp)
        declare(nlp, self.format.kind, self.traits)

    @property
    def traits(self) -> Traits:
        """What the component reads and writes."""
        if tagset := self._model.label_set:
            writes = {_LAYER_OF_ATTR[attr] for attr in tagset.attrs}
        else:
            writes = {"tag", "pos", "morph"} if self.morph else {"tag", "pos"}
        if self.sentences:
            writes.add("sent")
        return super().traits._replace(writes=frozenset(writes))

    @property
    def tagset(self) -> Tagset:
        """The states of the trained model."""
        return self.trained.label_set

    @property
    def labels(self) -> tuple[str, ...]:
        """The tags, in the order of the columns of `marginals`. With no model there are none."""
        self._learn_updates()
        if path := self._unopened_file():
            return bundled_labels(path)
        tagset = self._model.label_set
        return tagset.tags if tagset else ()

    def _unopened_file(self, morph: bool = False) -> Path | None:
        return super()._unopened_file(self.morph)

    def _read_gold(self, batch: Batch, more_labels: Sequence[Any] = ()) -> Gold:
        states = [(label, "", "") if isinstance(label, str) else label for label in more_labels]
        return gold_tags(batch, self.morph, Tagset(states).states if states else ())

    def _provided_for(self, counts: Counts, settings: HMMSettings) -> tuple[Counts, HMMSettings]:
        """An HMM's counts and settings, made ready for the marks and numbers that they lack."""
        if not settings.guesser:  # then words are opaque
            return counts, settings
        like_num = self.vocab.lex_attr_getters.get(LIKE_NUM)  # type: ignore[attr-defined]
        return provided_for(counts, settings, like_num)

    def _predict_afresh(self, docs: list[Doc]) -> tuple[Batch, list[State]]:
        """The words, and the states that they get whatever tags the Docs have."""
        problem = self.problem(docs, presets=False)
        states = problem.model.label_set.shown
        return problem.batch, [states[label] for label in problem.lattice().best_path().tolist()]

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Return the scorer's figures for Examples whose predicted side is tagged."""
        layers = {"morph": MORPH in self.tagset.attrs, "sentences": self.sentences}
        return super().score(examples, **layers | kwargs)

    def _hold(self, model: Model) -> None:
        self._rules = keyed(self._rules.values(), model.label_set)
        if model.label_set:
            model.label_set.intern(self.vocab)
        self._model, self._snapshot = model, None

    def _current(self) -> Snapshot:
        self._learn_updates()
        if snapshot := self._snapshot:
            return snapshot
        with self._lock.held:
            model = self.trained
            self._snapshot = Snapshot(model, RuleMatcher(self._rules.values(), model, self.vocab))
            return self._snapshot

    def ruled_tokens(self, doc: Doc) -> set[int]:
        """The indices of the tokens whose tags a pattern rules."""
        return self._current().rules.matched_tokens(doc)

    def _read(self, model: Model, docs: Sequence[Doc]) -> Batch:
        """The words of Docs that are to be tagged."""
        return model.read(docs)

    def problem(self, docs: Sequence[Doc], *, presets: bool | None = None) -> Problem:
        """Score Docs under the rules and, if `presets` or else unless `overwrite`, their tags."""
        model, rules = self._current()
        batch = self._read(model, docs)
        presets = not self.overwrite if presets is None else presets
        masks = rules.masks(batch, presets)
        if names := model.certain_names(batch, batch.boundaries):
            masks = _restricted_to(names, model.label_set, masks or Masks(len(batch)))
        search = self.search(batch.boundaries, masks)
        foreign = np.empty(0, np.intp)
        if presets:
            tags = batch.read([TAG])[:, 0]
            foreign = np.flatnonzero((tags != 0) & ~np.isin(tags, model.label_set.ids[:, 0]))
        return Problem(batch, model, model.scores(batch, batch.boundaries), search, foreign)

    def predict(self, docs: Sequence[Doc]) -> Prediction:
        model, rules = self._current()
        is_plain = self.overwrite and not (rules.is_active or self.confidence or self.n_threads > 1)
        if not (is_plain and model.has_direct_search):
            return self._predict_on_lattice(docs)
        batch = self._read(model, docs)
        starts = np.empty(len(batch), np.int8) if self.sentences else None
        path = model.best_path(batch, self.beam, self.max_states, starts)
        return Prediction(batch, rules.tagset, path, None, starts)

    def _predict_on_lattice(self, docs: Sequence[Doc]) -> Prediction:
        problem = self.problem(docs)
        batch, tagset, lattice = problem.batch, problem.model.label_set, problem.lattice()
        starts = np.empty(len(batch), np.int8) if self.sentences else None
        path = lattice.best_path(starts)
        if not self.confidence:
            return Prediction(batch, tagset, path, None, starts)
        records, tag_of = lattice.marginals()[0], tagset.tag_of_state
        written = records[tag_of[records["label"]] == tag_of[path][records["token"]]]
        confidence = np.bincount(written["token"], written["probability"], len(batch))
        confidence[problem.foreign] = 1
        return Prediction(batch, tagset, path, confidence.clip(0, 1).astype(float), starts)

    def set_annotations(self, docs: Sequence[Doc], prediction: Prediction) -> None:
        batch, tagset, path, confidence, starts, _ = prediction
        if docs is not batch.docs and list(docs) != batch.docs:
            batch = Batch(docs)
        tagset.write(batch, path, self.overwrite)
        if starts is not None:
            batch.mark_sentences(starts)
        if confidence is not None:
            of_tokens = batch.split(batch.words_to_tokens(confidence, 1))
            for doc, values in zip(docs, of_tokens, strict=True):
                starts, tags = doc.to_array([IDX, TAG]).T.tolist()
                found = zip(zip(starts, repeat(None)), tags, values.tolist(), strict=True)
                TAG_CONFIDENCE.record(doc, found)
        elif self.overwrite:
            for doc in docs:
                if doc.user_data:
                    TAG_CONFIDENCE.forget(doc)

    def marginals(self, doc: Doc) -> np.ndarray:
        """The probability of each tag at each token, given all the words.

        Args:
            doc: The Doc, which need not be tagged and is not changed.

        Returns:
            An array of shape (tokens, `labels`), whose rows sum to 1. A tag outside the beam has 0.

        Raises:
            ValueError: The rules leave a word no tag.
        """
        problem = self.problem([doc])
        batch, tagset = problem.batch, problem.model.label_set
        records, _ = problem.lattice().marginals()
        table = np.zeros((len(batch), len(tagset.tags)))
        cells = records["token"], tagset.tag_of_state[records["label"]]
        np.add.at(table, cells, records["probability"])
        return batch.words_to_tokens(table.clip(0, 1), np.array(tagset.tags) == SPACE_TAG)

    def nbest(self, doc: Doc, n: int) -> list[tuple[list[str], float]]:
        """The likeliest distinct sequences of tags, starting with the one that the tagger writes.

        Args:
            doc: The Doc, which need not be tagged and is not changed.
            n: How many sequences. There are fewer only if no more exist. The limit is 100,000, and
                10 million for n times the Doc's words.

        Returns:
            Pairs of a tag for each token, and log P(the sequence's best path, given the words).

        Raises:
            ValueError: `n` is out of range, or the rules leave a word no tag.
        """
        n = check_number("n", n, whole=True)
        problem = self.problem([doc])
        tagset, search = problem.model.label_set, problem.search
        path, tag_of = problem.lattice().best_path(), tagset.tag_of_state
        if search.masks:  # a preset tag that the model lacks is shown in every sequence
            for tag, words in grouped(problem.foreign, tag_of[path[problem.foreign]]):
                search.masks.narrow(words, tag_of == tag)

        def lattice_at(beam: float | None, max_states: int | None) -> Lattice:
            return problem.lattice(beam=beam, max_states=max_states)

        rows, scores = alternatives(lattice_at, tag_of, path, n, search.beam, search.max_states)
        by_token = problem.batch.words_to_tokens(rows.T, tagset.index_of[SPACE_TAG])
        tags = np.array(tagset.tags, object)[by_token]
        for token in () if self.overwrite else doc:
            if token.tag:
                tags[token.i] = token.tag_
        return list(zip(tags.T.tolist(), scores.tolist(), strict=True))

    def add_word(self, word: str, tags: Iterable[str]) -> None:
        """Allow a word only these tags, in place of any listed for it before.

        If the tokenizer would cut the word, as it does "e-mail", the rule keeps it whole.

        Args:
            word: The word, in the letter case that it must have.
            tags: Some of `labels`.

        Raises:
            ValueError: The word is empty or cannot be kept whole, or the model lacks a tag.
        """
        self._add([word_rule(word, tags, self.tagset)], word)

    def add_pattern(
        self,
        pattern: Pattern,
        *,
        allow: Iterable[str] | None = None,
        forbid: Iterable[str] | None = None,
        index: int | None = None,
    ) -> None:
        """Rule the tokens that a Matcher pattern finds.

        Args:
            pattern: The pattern. It sees only what was set before the tagger ran.
            allow: The only tags that the tokens may take.
            forbid: Or else, the tags that they may not take.
            index: The one token of a match to rule, from the end if negative. By default, all.

        Raises:
            ValueError: The pattern is not valid, the model lacks a tag, or not exactly one of
                `allow` and `forbid` is given.
        """
        if (allow is None) == (forbid is None):
            raise ValueError("Give either `allow` or `forbid`.")
        given = PatternRule(pattern, allow or forbid or [], allow is None, index)  # type: ignore[arg-type]
        self._add([pattern_rule(given, self.tagset, self.vocab)])

    def add_rules(self, rules: Iterable[Rule]) -> None:
        """Add the rules that another tagger's `list_rules` gave, before training or after.

        Tags that the model lacks are dropped from them, with a warning.
        """
        self._add(copy.deepcopy(list(rules)))

    def _add(self, rules: list[Rule], written: str | None = None) -> None:
        with self._changing_rules():
            self._add_rules(keyed(rules, self._model.label_set), written)

    def list_rules(self) -> list[Rule]:
        """Return the rules: a `WordRule` for each word, then a `PatternRule` for each pattern."""
        with self._lock.held:
            rules = copy.deepcopy(list(self._rules.values()))
        return sorted(rules, key=lambda rule: isinstance(rule, PatternRule))

    def remove_rule(self, rule: Rule | str) -> None:
        """Remove one rule.

        Args:
            rule: An item of `list_rules()`, or a word that was given to `add_word`.

        Raises:
            ValueError: There is no such rule.
        """
        with self._changing_rules():
            if isinstance(rule, str):
                keys: list[Any] = [(compose(rule),)]
            else:
                keys = [key for key, own in self._rules.items() if own == rule]
            self._remove_rules(keys, rule)

    def to_payload(self) -> dict[str, Any]:
        with self._lock.held:
            states = self.tagset.states if self.labels else None
            model = self._model_payload(self.trained) if states else self._model.names_payload()
            if states and self.tagset.hides_features:
                model["hides_features"] = True
            return {"states": states, "rules": rules_to_payload(self._rules.values()), **model}

    def from_payload(self, payload: dict[str, Any]) -> None:
        hides_features = check_flag("hides_features", payload.get("hides_features", False))
        tagset = None if payload["states"] is None else Tagset(payload["states"], hides_features)
        rules = rules_from_payload(payload["rules"], tagset, self.vocab)
        with self._lock.held:
            earlier, self._rules = self._rules, keyed(rules, tagset)
            try:
                self._load_model(payload, tagset)
            except BaseException:
                self._rules = earlier
                raise


def _restricted_to(names: list[Name], tagset: Tagset, masks: Masks) -> Masks:
    """Allow the words of listed names only their label's tag, unless rules or presets forbid it."""
    words: dict[str, list[int]] = {}
    for start, stop, label in names:
        words.setdefault(label, []).extend(range(start, stop))
    for label, listed in words.items():
        masks.narrow(np.unique(listed), tagset.labels_for(label))
    return masks
