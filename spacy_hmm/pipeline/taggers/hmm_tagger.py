"""`hmm_tagger`: the tagger that is trained by counting, and can learn more and explain itself."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import MORPH
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...core.checks import check_number
from ...core.storage import ModelFormat
from ...docio.batch import Batch
from ...docio.counting import count, count_weighted
from ...docio.examples import listed_docs
from ...docio.tagset import Tagset, check_has_tags, gold_states
from ...hmm import Counts, HMMSettings, WordHMM
from ..lattice_component import Prediction, reading_verbatim
from ..models.hmm import ScreenedHMMModel
from ..models.model import AUTO
from ..tokenizers.whole_words import keep_whole
from ..traits import Ability, Traits
from . import learning
from .explanation import Explanation, explain
from .tagger import ASSIGNS, SCORE_WEIGHTS, TAGGER_CONFIG, Tagger


def _without_screen(payload: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no screen, and a saved model keeps its tags."""
    return payload | {"model": payload.get("model", {}) | {"screen": False}}


FORMAT = ModelFormat("hmm_tagger", 3, {1: _without_screen, 2: reading_verbatim})
HMM_CONFIG = {"order": 2, "lexicalised": True, "guesser": True, "smoothing": "witten_bell"}


@Language.factory(
    "hmm_tagger",
    assigns=ASSIGNS,
    default_config={
        **HMM_CONFIG,
        "new_states": True,
        "screen": AUTO,
        "sentences": False,
        **TAGGER_CONFIG,
    },
    default_score_weights=SCORE_WEIGHTS,
)
def make_hmm_tagger(
    nlp: Language,
    name: str,
    order: int,
    lexicalised: bool,
    guesser: bool,
    smoothing: str | dict[str, Any],
    new_states: bool,
    morph: bool,
    sentences: bool,
    screen: bool | str,
    beam: float | int | str | None,
    max_states: int | str | None,
    overwrite: bool,
    confidence: bool,
    n_threads: int,
    scorer: Callable | None,
) -> "HMMTagger":
    """Make an `hmm_tagger` from its settings."""
    return HMMTagger(
        nlp.vocab,
        name,
        settings=HMMSettings(order, lexicalised, guesser, smoothing, new_states=new_states),
        morph=morph,
        sentences=sentences,
        screen=screen,
        beam=beam,
        max_states=max_states,
        overwrite=overwrite,
        keep_whole=partial(keep_whole, nlp),
        confidence=confidence,
        n_threads=n_threads,
        scorer=scorer,
    )


class HMMTagger(Tagger):
    """A `Tagger` that holds an HMM.

    In English and Chinese it uses a bundled one until it is trained or loaded.

    Args:
        settings: How the HMM is estimated.
        screen: Whether to drop unlikely tags before the search, or "auto" for the saved choice.
        **options: Those of `Tagger`, as are the other arguments.
    """

    batch_size = 256  # a batch guesses each unknown word once, so a larger one is faster
    _model: ScreenedHMMModel

    def __init__(
        self,
        vocab: Vocab,
        name: str = "hmm_tagger",
        *,
        settings: HMMSettings | None = None,
        screen: bool | str = AUTO,
        **options: Any,
    ) -> None:
        model = ScreenedHMMModel(settings or HMMSettings(), screen)
        super().__init__(vocab, name, model, FORMAT, default_pruning=(8.0, 64), **options)

    @property
    def traits(self) -> Traits:
        """What the component reads, writes and can do."""
        traits = super().traits
        can = traits.can | Ability.EXPLAIN | Ability.LEARN_RAW
        return traits._replace(can=can, raw_options=("iterations", "hard", "weight"))

    @property
    def trained(self) -> ScreenedHMMModel:
        return super().trained  # type: ignore[return-value]

    @property
    def hmm(self) -> WordHMM:
        """The counts and tables of the trained model."""
        return self.trained.hmm

    def _open_bundled(self, path: Path) -> None:
        """Unlike a user's model, it is estimated under the settings that the tagger was given."""
        given = {name: getattr(self._model.settings, name) for name in HMM_CONFIG}
        with self._replacing_model() as model:
            hmm, model.distilled = _bundled_hmm(path, json.dumps(given))
            model.use(hmm, Tagset(hmm.states))

    def predict(self, docs: Sequence[Doc]) -> Prediction:
        model, rules = self._snapshot or self._take_snapshot()
        if rules.is_active or self.confidence or self.n_threads > 1 or not self.overwrite:
            return super().predict(docs)
        batch = Batch(docs, model.verbatim)
        starts = np.empty(len(batch), np.int8) if self.sentences else None
        path = model.best_path(batch, self.beam, self.max_states, starts)
        return Prediction(batch, rules.tagset, path, None, starts)

    def train(self, docs: Iterator[Doc], nlp: Language | None, labels: Sequence[Any] = ()) -> None:
        """Count the Docs a batch at a time, so that memory follows the vocabulary, not the text."""
        self.fit_counts(count(docs, morph=self.morph))

    def fit_counts(self, counts: Counts) -> None:
        """Replace the model by that of a corpus which is already counted."""
        check_has_tags(counts.states)
        with self._replacing_model() as model:
            model.verbatim = model.distilled = False
            model.choose_screen(True)
            hmm = WordHMM(counts, model.settings, get_string_id)
            model.use(hmm, Tagset(hmm.states))

    def with_counts(self, counts: Counts) -> "HMMTagger":
        """A copy whose model is estimated from other counts, under the same settings."""
        twin = self.holding(self.trained)
        hmm = self.hmm.with_counts(counts, keep_guesser=self.trained.distilled)
        with twin._replacing_model() as model:
            model.use(hmm, Tagset(hmm.states))
        return twin

    def without(self, unseen: list[Doc], others: list[Doc], nlp: Language) -> "HMMTagger":
        """A copy that forgets the counts of `unseen`, and keeps all else that it knows."""
        forgotten = count(unseen, morph=MORPH in self.tagset.attrs, verbatim=self.trained.verbatim)
        counts = self.hmm.counts.completed().without(forgotten)
        return self.with_counts(counts) if counts.words else self

    def having_counted(self, batch: Batch, weights: np.ndarray) -> "HMMTagger":
        states, labels = gold_states(batch, MORPH in self.tagset.attrs)
        added = count_weighted(batch, states, labels, batch.boundaries, weights)
        learning.check_new_tags(added, self.labels)
        return self.with_counts(Counts.merge([self.hmm.counts, added]))

    def learn_raw(
        self,
        docs: Iterable[Doc],
        *,
        iterations: int = 2,
        hard: bool = False,
        weight: float | None = None,
        dev: Iterable[Doc] = (),
    ) -> None:
        """Learn from untagged text by Baum-Welch, starting from the present model.

        Args:
            docs: Raw or partly tagged Docs. A word that has a tag keeps it, and counts in full.
            iterations: Rounds, each of which adds its expected counts to the tagged ones afresh.
            hard: Whether to count only the best path, which is faster.
            weight: What a raw word counts: by default, too little to outvote the tagged ones.
            dev: Tagged Docs. The round that scores best on them is kept, or the present model if
                none is as good.

        Raises:
            ValueError: The Docs hold no untagged words, or an argument is out of range.
        """
        iterations = check_number("iterations", iterations, whole=True)
        weight = None if weight is None else check_number("weight", weight)
        docs, dev = listed_docs(docs), listed_docs(dev)
        with self._lock.held:
            self._hold(learning.with_raw(self, docs, iterations, hard, weight, dev).trained)

    def log_likelihood(self, doc: Doc) -> float:
        """Return log P(a Doc's words), summed over the paths in the beam.

        Rules and preset tags play no part, and an unknown word pays for its spelling.
        """
        batch, hmm = self.trained.read([doc]), self.hmm
        scores = hmm.scores(batch.keys, batch.boundaries, batch.text, literal=True)
        _, total = self.search(batch.boundaries, None).over(scores).marginals()
        words, types = batch.types()
        return total + float(np.array([hmm.log_spelling(word) for word in words])[types].sum())

    def explain(self, doc: Doc) -> Explanation:
        """Each word's likely tags, and the evidence for them.

        Args:
            doc: The Doc, which need not be tagged and is not changed.

        Returns:
            An Explanation, to print, to show in a notebook, or to read as data.

        Raises:
            ValueError: The Doc has more than 10,000 words.
        """
        return explain(self.problem([doc]))


@lru_cache(maxsize=3)
def _bundled_hmm(path: Path, settings: str) -> tuple[WordHMM, bool]:
    """(It, whether it is distilled). It takes a second to build, so pipelines share it."""

    def build(payload: dict[str, Any]) -> tuple[WordHMM, bool]:
        payload["model"]["settings"] |= json.loads(settings)
        return WordHMM.from_payload(payload["model"], get_string_id), "distilled" in payload

    return FORMAT.read(path, build)
