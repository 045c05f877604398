"""What the HMM, CRF and neural taggers share: everything but their scores."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import IDX, MORPH
from spacy.scorer import Scorer
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ..docio.batch import Batch
from ..docio.gold import is_placeholder
from ..docio.tagset import SPACE_TAG, Tagset
from ..lattice import Lattice, alternatives
from ..lattice.trellis import Scores
from .component import AUTO, LatticeComponent, Prediction, check_flag, check_number
from .rules import Masks, Pattern, Rules

DEFAULT_CONFIG = {
    "beam": AUTO,
    "max_states": AUTO,
    "overwrite": True,
    "confidence": False,
    "n_threads": 1,
    "scorer": {"@scorers": "spacy_hmm.tagger_scorer.v1"},
}

Token.set_extension("tag_confidence", default=None, force=True)


def score_tags(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    def gold_tag(token: Token, attr: str) -> str | None:
        return None if is_placeholder(token.tag_, token.text) else token.tag_

    def features(token: Token, attr: str) -> str | None:
        return str(token.morph) or "_" if token.has_morph() else None

    examples = list(examples)
    scores = Scorer.score_token_attr(examples, "tag", getter=gold_tag)
    scores.update(Scorer.score_token_attr(examples, "pos"))
    if kwargs.get("morph"):
        scores.update(Scorer.score_token_attr(examples, "morph", getter=features))
    return scores


@registry.scorers("spacy_hmm.tagger_scorer.v1")
def make_tagger_scorer() -> Callable:
    return score_tags


class Search(NamedTuple):
    scores: Scores
    masks: Masks | None


class LatticeTagger(LatticeComponent):
    """A subclass gives `scores`, `model_payload` and `load_model`, and calls `adopt` if trained."""

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        *,
        overwrite: bool = True,
        confidence: bool = False,
        scorer: Callable | None = score_tags,
        **search: Any,
    ) -> None:
        LatticeComponent.__init__(self, vocab, name, scorer=scorer, **search)
        self.overwrite = check_flag("overwrite", overwrite)
        self.confidence = check_flag("confidence", confidence)
        self.rules = Rules(vocab)
        self._tagset: Tagset | None = None

    def scores(self, batch: Batch, masks: Masks | None) -> Scores:
        """The scores of the batch's words over `tagset.states`. The search applies `masks` too."""
        raise NotImplementedError

    def boundaries(self, batch: Batch) -> np.ndarray:
        """Override where the model should not search for unknown sentence boundaries."""
        return batch.boundaries

    def model_payload(self) -> Any:
        raise NotImplementedError

    def load_model(self, payload: Any, tagset: Tagset) -> None:
        """Check `payload` against `tagset`, and assign only once nothing more can fail."""
        raise NotImplementedError

    def adopt(self, tagset: Tagset) -> None:
        """Take on the states of a newly trained model."""
        self.rules, self._tagset = self.rules.carried_to(tagset), tagset
        tagset.intern(self.vocab)

    def find_tagset(self) -> Tagset | None:
        return self._tagset

    @property
    def tagset(self) -> Tagset:
        tagset = self._tagset or self.find_tagset()
        if tagset is None:
            raise ValueError(
                f"'{self.name}' has no model for the language '{self.vocab.lang}'. Train it with "
                f"`spacy-hmm train CORPUS --lang {self.vocab.lang} --component {self.format.kind} "
                "--output DIR`, with `spacy train`, or with "
                "`tagger.initialize(lambda: examples, nlp=nlp)`."
            )
        return tagset

    @property
    def labels(self) -> tuple[str, ...]:
        """The tags, in the order of the columns of `marginals`."""
        tagset = self.find_tagset()
        return tagset.labels if tagset else ()

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return super().score(examples, **{"morph": MORPH in self.tagset.attrs, **kwargs})

    def predict(self, docs: Sequence[Doc]) -> Prediction:
        batch = Batch(docs)
        search = self.search(batch)
        lattice = self.lattice(batch, search, self.beam, self.max_states)
        path = lattice.best_path()
        if not self.confidence:
            return Prediction(batch, path, None)
        records, columns = lattice.marginals()[0], self.tagset.columns
        written = records[columns[records["label"]] == columns[path][records["token"]]]
        confidence = np.bincount(written["token"], written["probability"], len(batch))
        if search.masks:
            confidence[search.masks.foreign] = 1
        return Prediction(batch, path, confidence.clip(0, 1).astype(float))

    def set_annotations(self, docs: Sequence[Doc], prediction: Prediction) -> None:
        batch, path, confidence = prediction
        if docs is not batch.docs and list(docs) != batch.docs:
            batch = Batch(docs)
        self.tagset.write(batch, path, self.overwrite)
        if confidence is not None:
            for doc, values in zip(
                docs, batch.split(batch.words_to_tokens(confidence, 1)), strict=True
            ):
                keys = [("._.", "tag_confidence", idx, None) for idx in doc.to_array(IDX).tolist()]
                doc.user_data.update(zip(keys, values.tolist(), strict=True))  # type: ignore[arg-type]

    def marginals(self, doc: Doc) -> np.ndarray:
        """P(tag at token, given all the words), of shape (tokens, labels)."""
        batch, tagset = Batch([doc]), self.tagset
        records, _ = self.lattice(batch, self.search(batch), **self.pruning).marginals()
        table = np.zeros((len(batch), len(tagset.labels)))
        np.add.at(
            table, (records["token"], tagset.columns[records["label"]]), records["probability"]
        )
        return batch.words_to_tokens(table.clip(0, 1), np.array(tagset.labels) == SPACE_TAG)

    def nbest(self, doc: Doc, n: int) -> list[tuple[list[str], float]]:
        """Up to n distinct tag sequences, each with log P(its best path, given the words)."""
        n = check_number("n", n, Integral)
        batch, tagset = Batch([doc]), self.tagset
        search = self.search(batch)
        written = tagset.columns[self.lattice(batch, search, **self.pruning).best_path()]
        if masks := search.masks:
            for word in np.flatnonzero(masks.foreign):  # its tag is shown as preset in every one
                masks.narrow(np.array([word]), tagset.columns == written[word])
        found = []
        lattice_at = partial(self.lattice, batch, search)
        for columns, score in alternatives(lattice_at, tagset.columns, written, n, **self.pruning):
            spread = batch.words_to_tokens(columns, tagset.column_of[SPACE_TAG])
            tags = [tagset.labels[column] for column in spread]
            if not self.overwrite:
                tags = [token.tag_ or tag for token, tag in zip(doc, tags, strict=True)]
            found.append((tags, score))
        return found

    def add_word(self, word: str, tags: Iterable[str]) -> None:
        """Allow a word only these tags, in place of any listed for it before."""
        tagset = self.tagset  # first, since opening a bundled model renews `rules`
        self.rules.add_word(word, tags, tagset)

    def add_pattern(
        self,
        pattern: Pattern,
        *,
        allow: Iterable[str] | None = None,
        forbid: Iterable[str] | None = None,
        index: int | None = None,
    ) -> None:
        """Rule the tokens that a Matcher pattern finds: all of a match, or the one at `index`."""
        if (allow is None) == (forbid is None):
            raise ValueError("Give either `allow` or `forbid`.")
        tagset = self.tagset
        self.rules.add_pattern(pattern, allow or forbid or (), allow is None, index, tagset)

    def clear_rules(self) -> None:
        self.rules = Rules(self.vocab)

    def search(self, batch: Batch) -> Search:
        masks = self.rules.masks(batch, self.tagset, presets=not self.overwrite)
        return Search(self.scores(batch, masks), masks)

    def lattice(
        self, batch: Batch, search: Search, beam: float | None, max_states: int | None
    ) -> Lattice:
        return self.lattice_within(self.boundaries(batch), search, beam, max_states)

    def lattice_within(
        self, boundaries: np.ndarray, search: Search, beam: float | None, max_states: int | None
    ) -> Lattice:
        masks = search.masks
        return Lattice(
            search.scores,
            boundaries,
            beam=beam,
            max_states=max_states,
            masks=masks.of_word if masks else None,
            allowed=np.array(masks.rows) if masks else None,
            n_threads=self.n_threads,
        )

    def to_payload(self) -> dict[str, Any]:
        if (tagset := self.find_tagset()) is None:
            return {"states": None}
        return {
            "states": tagset.states,
            "pruning": self.pruning,
            "rules": self.rules.to_payload(),
            "model": self.model_payload(),
        }

    def from_payload(self, payload: dict[str, Any]) -> None:
        if payload["states"] is None:
            if self._tagset:
                raise ValueError("it was saved untrained, and would replace a trained model")
            return
        tagset = Tagset(payload["states"])
        rules = Rules.from_payload(payload["rules"], self.vocab, tagset)
        pruning = self.resolve_pruning(payload["pruning"])
        self.load_model(payload["model"], tagset)
        self._tagset, self.rules, (self.beam, self.max_states) = tagset, rules, pruning
        tagset.intern(self.vocab)
