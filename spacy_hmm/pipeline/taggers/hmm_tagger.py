"""`hmm_tagger`: the tagger that is trained by counting, and can learn more and explain itself."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import MORPH, POS, TAG
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...core.checks import check_number
from ...core.spelling_table import Spelling
from ...core.states import UNLABELLED
from ...docio.batch import Batch
from ...docio.counting import count, count_weighted
from ...docio.examples import listed_docs
from ...docio.tagset import NO_TAGS, Tagset, check_has_tags, gold_states
from ...hmm import Counts, HMMSettings, WordHMM
from ..bundled_models import load_bundled, with_bundled_boundaries
from ..hmm_component import HMMComponent, warn_of_typos
from ..lexicon_component import LexiconTagger
from ..migrations import FORMATS
from ..models.boundaries import Sample, with_fitted_boundaries
from ..models.hmm import ScreenedHMMModel
from ..models.model import AUTO, Model
from .explanation import Explanation, explain
from .raw_text import with_raw
from .stale import without_stale_parts
from .tagger import ASSIGNS, SCORE_WEIGHTS, TAGGER_CONFIG, Tagger

HMM_CONFIG = {"order": 2, "lexicalised": True, "guesser": True, "smoothing": "witten_bell"}


@Language.factory(
    "hmm_tagger",
    assigns=ASSIGNS,
    default_config={
        **HMM_CONFIG,
        "new_states": False,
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
        nlp=nlp,
        confidence=confidence,
        n_threads=n_threads,
        scorer=scorer,
    )


class HMMTagger(Tagger, LexiconTagger, HMMComponent):
    """A `Tagger` that holds an HMM.

    In English and Chinese it uses a bundled one until it is trained or loaded.

    Args:
        settings: How the HMM is estimated.
        screen: Whether to drop unlikely tags before the search, or "auto" for the saved choice.
        **options: Those of `Tagger`, as are the other arguments.
    """

    format = FORMATS["hmm_tagger"]
    default_pruning = (8.0, 64)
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
        super().__init__(vocab, name, model, **options)

    def _open_bundled(self, path: Path) -> None:
        """Unlike a user's model, it takes the settings that the tagger was given."""
        given = {name: getattr(self._model.settings, name) for name in HMM_CONFIG}
        with self._replacing_model() as model:
            saved = load_bundled(path, _hmm_under_settings, json.dumps(given), self.vocab.lang)
            hmm, model.distilled, model.spelling = saved
            model.use(hmm, Tagset(hmm.states))

    def _read(self, model: Model, docs: Sequence[Doc]) -> Batch:
        if model.bundled and self.vocab.lang == "zh":
            self._check_segmented(docs)
        return model.read(docs)

    def _check_segmented(self, docs: Sequence[Doc]) -> None:
        """Refuse a Doc that spaCy's default Chinese tokenizer has cut into characters."""
        if not self.nlp or getattr(self.nlp.tokenizer, "segmenter", None) != "char":
            return
        # A Doc that its user made of words may have only short ones too, but none cut in two.
        for doc in docs:
            are_characters = all(len(token) == 1 or token.is_space for token in doc)
            pairs = (left.text_with_ws + right.text for left, right in pairwise(doc))
            if are_characters and any(map(self.knows, pairs)):
                raise ValueError(
                    f"The bundled Chinese model of '{self.name}' tags words, but this pipeline's "
                    'tokenizer gives single characters. Use `spacy_hmm.load("zh")`, or make the '
                    'segmenter "spacy_hmm.Segmenter.v1" the tokenizer in the config.'
                )

    def train(self, docs: Iterator[Doc], nlp: Language | None, labels: Sequence[Any] = ()) -> None:
        """Count the Docs a batch at a time, so that memory follows the vocabulary, not the text."""
        sample = Sample()
        self._fit_hmm(
            count(sample.noting(docs) if self.sentences else docs, morph=self.morph), sample
        )

    def _train_further(self, docs: list[Doc]) -> None:
        added = count(docs, morph=self.morph, spelling=self.trained.spelling)
        self._hold(self.with_counts(Counts.merge([self.hmm.counts, added])).trained)

    def fit_counts(self, counts: Counts) -> None:
        """Replace the model by that of a corpus which is already counted.

        Counts say nothing of spaces, so its sentence boundaries are weighed by convention.
        """
        self._fit_hmm(counts, Sample())

    def _fit_hmm(self, counts: Counts, sample: Sample) -> None:
        check_has_tags(counts.states)
        with self._starting_afresh() as model:
            model.choose_screen(True)
            words, _, states, _ = counts.events.T
            model.spelling = self._spelling_for(counts.words, words, states, counts.weights)
            counts, settings = self._provided_for(counts.respelt(model.spelling), model.settings)
            hmm = WordHMM(counts, settings, get_string_id, lexicon=model.lexicon)
            hmm = with_fitted_boundaries(hmm, sample, self.morph, model.spelling)
            model.use(hmm, Tagset(hmm.states))

    def with_counts(self, counts: Counts) -> "HMMTagger":
        """A copy whose model is estimated from other counts, under the same settings."""
        other, hmm, is_distilled = self.with_model(self.trained), self.hmm, self.trained.distilled
        settings = hmm.settings
        if not is_distilled:  # a teacher's text has shown every kind of word
            counts, settings = self._provided_for(counts, settings)
        hmm = hmm.with_counts(counts, keep_guesser=is_distilled, settings=settings)
        with other._replacing_model() as model:
            model.use(hmm, Tagset(hmm.states))
        return other

    def with_added_counts(self, batch: Batch, weights: np.ndarray) -> "HMMTagger":
        states, labels = gold_states(batch, MORPH in self.tagset.attrs)
        added = count_weighted(batch, states, labels, batch.boundaries, weights)
        return self.with_counts(Counts.merge([self.hmm.counts, added]))

    def trained_without(self, unseen: list[Doc], others: list[Doc], nlp: Language) -> "HMMTagger":
        """A copy that forgets the counts of `unseen`, and keeps all else that it knows."""
        model, morph = self.trained, MORPH in self.tagset.attrs
        forgotten = count(unseen, morph=morph, verbatim=model.verbatim, spelling=model.spelling)
        counts = self.hmm.counts.completed().without(forgotten)
        return self.with_counts(counts) if counts.words else self

    def mistakes(self, docs: list[Doc]) -> np.ndarray:
        batch, predicted = self._predict_afresh(docs)
        states, labels = gold_states(batch, MORPH in self.tagset.attrs)
        given = np.array([*states, ("", "", "")], object)[labels]
        found = np.array(predicted, object).reshape(given.shape)
        return ((given != "") & (given != found)).any(axis=1)

    def without_stale_labels(self, docs: list[Doc]) -> list[Doc]:
        return without_stale_parts(*self._predict_afresh(docs), self.hmm.counts)

    def _check_corrections(self, batch: Batch) -> list[str]:
        states, labels = gold_states(batch, MORPH in self.tagset.attrs)
        tags = [states[label][0] for label in labels[labels != UNLABELLED].tolist()]
        if not tags:
            raise ValueError(NO_TAGS)
        new_tags = set(tags) - {"", *self.labels}
        if len(new_tags) > 1 and 2 * sum(tag in new_tags for tag in tags) > len(tags):
            raise ValueError(
                "Most of these words have tags that the model lacks, such as "
                f"{sorted(new_tags)[:5]}, so they seem to follow another tag set. Train a new "
                "model on them instead."
            )
        return sorted(new_tags)

    def _with_whole_labels(self, docs: list[Doc]) -> list[Doc]:
        guided, attrs = self.with_model(self.trained), [TAG, POS, MORPH]
        guided.overwrite = False
        guided._rules = {}  # one of them may contradict a given tag
        filled = []
        for doc, tagged in zip(docs, guided.pipe(doc.copy() for doc in docs), strict=True):
            is_labelled = doc.to_array(attrs).any(axis=1, keepdims=True)
            filled.append(
                doc.copy().from_array(attrs, np.where(is_labelled, tagged.to_array(attrs), 0))
            )
        return filled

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
            if any(doc.has_annotation("TAG") for doc in docs):
                warn_of_typos(self._check_corrections(self.trained.read(docs)), self.labels)
            self._hold(with_raw(self, docs, iterations, hard, weight, dev).trained)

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


def _hmm_under_settings(
    payload: dict[str, Any], settings: str, lang: str
) -> tuple[WordHMM, bool, Spelling]:
    """Return a saved HMM, under settings given as JSON, its `distilled` flag and its spelling."""
    saved = with_bundled_boundaries(payload["model"], lang)
    hmm = WordHMM.from_payload(saved, get_string_id, **json.loads(settings))
    return hmm, payload["distilled"], Spelling.from_payload(payload["spelling"])
