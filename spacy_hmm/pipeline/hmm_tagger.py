"""The `hmm_tagger` component."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.vocab import Vocab

from ..core.storage import ModelFormat
from ..docio.batch import Batch
from ..docio.gold import NO_TAGS, training_docs
from ..docio.tagset import Tagset
from ..hmm.counts import Counts
from ..hmm.model import WordHMM
from ..hmm.settings import HMMSettings
from ..hmm.words import WordScores
from . import learning
from .component import AUTO, Prediction, check_flag, check_number
from .counting import count
from .explanation import Explanation, explain
from .models.direct import best_path
from .rules import Masks
from .tagger import DEFAULT_CONFIG, LatticeTagger, Search

BUNDLED_ENGLISH = Path(__file__).parent.parent / "data" / "en_ewt.hmm"


@Language.factory(
    "hmm_tagger",
    assigns=["token.tag", "token.pos"],
    default_config={
        "order": 2,
        "lexicalised": True,
        "guesser": True,
        "smoothing": "witten_bell",
        "morph": False,
        "screen": AUTO,
        **DEFAULT_CONFIG,
    },
    default_score_weights={"tag_acc": 1.0, "pos_acc": None},
)
def make_hmm_tagger(
    nlp: Language,
    name: str,
    order: int,
    lexicalised: bool,
    guesser: bool,
    smoothing: str | dict[str, Any],
    morph: bool,
    screen: bool | str,
    beam: float | int | str | None,
    max_states: int | str | None,
    overwrite: bool,
    confidence: bool,
    n_threads: int,
    scorer: Callable | None,
) -> "HMMTagger":
    return HMMTagger(
        nlp.vocab,
        name,
        settings=HMMSettings(order, lexicalised, guesser, smoothing),
        morph=morph,
        screen=screen,
        beam=beam,
        max_states=max_states,
        overwrite=overwrite,
        confidence=confidence,
        n_threads=n_threads,
        scorer=scorer,
    )


def _unscreened(payload: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no screen, and a saved model keeps its tags."""
    return payload | {"model": payload.get("model", {}) | {"screen": False}}


class HMMTagger(LatticeTagger):
    """A part-of-speech tagger that is trained by counting."""

    kind = "hmm_tagger"
    format = ModelFormat(kind, 2, {1: _unscreened})
    default_pruning = {"beam": 8.0, "max_states": 64}  # noqa: RUF012

    def __init__(
        self,
        vocab: Vocab,
        name: str = "hmm_tagger",
        *,
        settings: HMMSettings | None = None,
        morph: bool = False,
        screen: bool | str = AUTO,
        **options: Any,
    ) -> None:
        super().__init__(vocab, name, **options)
        self.settings = settings or HMMSettings()
        self.morph = check_flag("morph", morph)
        self._given_screen = None if screen == AUTO else check_flag("screen", screen)
        self.screen = self._given_screen is not False
        self._hmm: WordHMM

    @property
    def hmm(self) -> WordHMM:
        """The trained model. It is not called `model`, which spaCy takes for a Thinc network."""
        _ = self.tagset
        return self._hmm

    @property
    def labels(self) -> tuple[str, ...]:
        return _bundled_labels() if self._awaits_bundled() else super().labels

    def find_tagset(self) -> Tagset | None:
        # Built on first use, so that a pipeline that trains or loads its own never pays for it.
        if self._awaits_bundled():
            if self.morph:
                raise ValueError(
                    "The bundled model has no features. Train one, or turn off `morph`."
                )
            model = {**_bundled()["model"], "settings": vars(self.settings)}
            self._use(WordHMM.from_payload(model, get_string_id))
        return self._tagset

    def _awaits_bundled(self) -> bool:
        return self._tagset is None and self.vocab.lang == "en"

    def initialize(  # type: ignore[override]
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Train on the examples, in place of any earlier model."""
        if (docs := training_docs(get_examples, nlp)) is not None:
            self.fit_counts(count(docs, morph=self.morph))

    def fit_counts(self, counts: Counts) -> None:
        """Train on a corpus that is already counted."""
        if not counts.states:
            raise ValueError(NO_TAGS)
        hmm = WordHMM(counts, self.settings, get_string_id)
        self.screen = self._given_screen is not False
        self._use(hmm)
        self.trained_here = True

    def _use(self, hmm: WordHMM) -> None:
        tagset = Tagset(hmm.states)
        self._hmm = hmm.prepared(self.screen)
        self.adopt(tagset)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        """A batch guesses each unknown word once, so a larger one is faster."""
        return super().pipe(stream, batch_size=batch_size)

    def predict(self, docs: Sequence[Doc]) -> Prediction:
        if self.rules.apply(presets=not self.overwrite) or self.confidence or self.n_threads > 1:
            return super().predict(docs)
        batch, hmm = Batch(docs), self.hmm
        screen = hmm.screen if self.screen else None
        path = best_path(batch, hmm.decoder, screen, hmm.settings.order, self.beam, self.max_states)
        return Prediction(batch, path, None)

    def learn(self, docs: Iterable[Doc], weight: float = 1) -> list[Token]:
        """Add tagged Docs to the counts, `weight` times over. Returns the words still wrong."""
        docs = learning.listed(docs)
        self._use(learning.with_tagged(self.hmm, docs, check_number("weight", weight)))
        return learning.mistakes(self, self.hmm, docs, self.screen)

    def learn_raw(
        self,
        docs: Iterable[Doc],
        *,
        iterations: int = 2,
        hard: bool = False,
        weight: float | None = None,
        dev: Iterable[Doc] = (),
    ) -> None:
        """Learn from raw or partly tagged Docs by Baum-Welch or, if `hard`, from best paths.

        A raw word counts `weight`: by default too little to outvote the tagged ones. With tagged
        `dev` Docs, the model that scores best on those is kept, even if it is the present one.
        """
        iterations = check_number("iterations", iterations, Integral)
        weight = None if weight is None else check_number("weight", weight)
        docs, dev = learning.listed(docs), learning.listed(dev)
        self._use(
            learning.with_raw(self, self.hmm, docs, iterations, hard, weight, dev, self.screen)
        )

    def log_likelihood(self, doc: Doc) -> float:
        """log P(words), summed over the paths in the beam. Rules and preset tags play no part."""
        batch, hmm = Batch([doc]), self.hmm
        scores = hmm.scores(batch.keys, batch.boundaries, batch.text, literal=True)
        _, total = self.lattice(batch, Search(scores, None), **self.pruning).marginals()
        words, types = batch.types()
        return total + float(np.array([hmm.log_spelling(word) for word in words])[types].sum())

    def explain(self, doc: Doc) -> Explanation:
        """Each word's likely tags and the evidence for them. Print it, or show it in a notebook."""
        batch = Batch([doc])
        search = self.search(batch)
        lattice = self.lattice(batch, search, **self.pruning)
        return explain(batch, self.tagset, search.masks, lattice, self.knows)

    def knows(self, word: str) -> bool:
        """Whether the word was in the training data, in this letter case."""
        return self.hmm.knows(word)

    def scores(self, batch: Batch, masks: Masks | None) -> WordScores:
        return self._hmm.scores(batch.keys, batch.boundaries, batch.text, screen=self.screen)

    def model_payload(self) -> dict[str, Any]:
        return self._hmm.to_payload() | {"screen": self.screen}

    def load_model(self, payload: dict[str, Any], tagset: Tagset) -> None:
        hmm = WordHMM.from_payload(payload, get_string_id)
        if hmm.states != tagset.states:
            raise ValueError("its counts do not match its tags")
        saved = check_flag("screen", payload["screen"])
        screen = saved if self._given_screen is None else self._given_screen
        self._hmm, self.screen = hmm.prepared(screen), screen


def _bundled() -> dict[str, Any]:
    return HMMTagger.format.read(BUNDLED_ENGLISH, dict)


@cache
def _bundled_labels() -> tuple[str, ...]:
    return Tagset(_bundled()["states"]).labels
