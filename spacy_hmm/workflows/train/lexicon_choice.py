"""Which lexicon the tagger and the lemmatizer of a new pipeline get."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any

from spacy.tokenizer import Tokenizer
from spacy.util import get_lang_class

from ...core.options import option
from ...core.reporting import logger
from ...formats import Sentence
from ...lexicon import Lexicon
from ...pipeline.lexicons import SIMPLEMMA, LexiconSource, open_lexicon, simplemma_has
from ...pipeline.models.model import AUTO
from ..lemma_marks import without_lemma_marks
from ..written_text import find_spacing
from . import components, layers

Lexicons = dict[str, Lexicon | None]  # for each job. One that is missing keeps its earlier lexicon

FACTORIES = {"tag": "hmm_tagger", "lemma": "hmm_lemmatizer"}
LEAST_GAIN = 0.03  # the share of its mistakes that a lexicon must spare a component
TRIAL_WORDS = 300_000  # the most that a trial learns from
N_FOLDS, ENOUGH_HELD_OUT = 5, 8_000  # words


def choose_lexicons(
    source: LexiconSource | None,
    without: Collection[str],
    lang: str,
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    encoding: str,
) -> Lexicons:
    """Compile the lexicon that `source` names. At "auto" it is simplemma's, where that helps."""
    if "lexicon" in without:
        if source is not None:
            raise ValueError(
                f"Give {option('lexicon')} or {option('without', 'lexicon')}, not both."
            )
        return dict.fromkeys(FACTORIES)
    if source is None or (source == AUTO and not simplemma_has(lang)):
        return {}
    words = (pair for each in train for pair in zip(each.words, each.layer("lemma"), strict=True))
    unspaced = find_spacing(train) != "words"
    lexicon = open_lexicon(SIMPLEMMA if source == AUTO else source, lang, words, encoding, unspaced)
    terms = f" Its licence: {lexicon.source.license}." if lexicon.source.license else ""
    logger.info(f"The lexicon {lexicon.source.name} has {len(lexicon):,} forms.{terms}")
    if source == AUTO:
        return _where_it_helps(lexicon, lang, train, dev)
    return dict.fromkeys(FACTORIES, lexicon)


class _Trial:
    """A pipeline that learns some sentences, and is scored on others."""

    def __init__(self, lang: str, train: Sequence[Sentence], dev: Sequence[Sentence]) -> None:
        self.train, self.dev = train[:: _n_words(train) // TRIAL_WORDS + 1], dev
        # It is given the words, and a language's own tokenizer may need another package.
        self.nlp: Any = get_lang_class(lang)(create_tokenizer=lambda nlp: Tokenizer(nlp.vocab))

    def has(self, job: str) -> bool:
        return all(any(sentence.has(job) for sentence in each) for each in (self.train, self.dev))

    def compare(self, job: str, config: dict, lexicon: Lexicon) -> tuple[int, int, int]:
        """Add the job's component, and train it without the lexicon and then with it.

        Returns:
            The number of its mistakes without it, with it, and in only one of those two.
        """
        self.component = self.nlp.add_pipe(FACTORIES[job], config=config)
        without = self._mistakes(job, None)
        self._trained_without = self.component.to_bytes()
        with_it = self._mistakes(job, lexicon)
        return len(without), len(with_it), len(without ^ with_it)

    def drop_lexicon(self) -> None:
        self.component.from_bytes(self._trained_without)

    def _mistakes(self, job: str, lexicon: Lexicon | None) -> set[tuple[int, int]]:
        nlp = self.nlp
        self.component.set_lexicon(lexicon)
        components.fit(nlp, self.component, self.train)
        docs = components.docs_for(job, without_lemma_marks(nlp, self.dev), nlp.vocab)
        return {word[:2] for word in components.wrong_words(nlp, self.component.name, docs)}


def _where_it_helps(
    lexicon: Lexicon, lang: str, train: Sequence[Sentence], dev: Sequence[Sentence]
) -> Lexicons:
    """Try a tagger with the lexicon and without, and then a lemmatizer after the better one."""
    settings = {"tag": layers.for_new_pipeline(train, {}) | {"sentences": False}, "lemma": {}}
    trials = [_Trial(lang, *split) for split in ([(train, dev)] if dev else _folds(train))]
    chosen: Lexicons = {}
    for job, factory in FACTORIES.items():
        if not (trials := [trial for trial in trials if trial.has(job)]):
            break
        results = (trial.compare(job, settings[job], lexicon) for trial in trials)
        without, with_it, differing = map(sum, zip(*results, strict=True))
        # By the sign test, a gain of twice this root is no accident.
        helps = without - with_it > max(LEAST_GAIN * without, 2 * math.sqrt(differing))
        for trial in () if helps else trials:
            trial.drop_lexicon()
        chosen[job] = lexicon if helps else None
        logger.info(
            f"On held-out text, {factory} gets {with_it:,} words wrong with the lexicon and "
            f"{without:,} without, so it is {'used' if helps else 'left out'}."
        )
    return chosen


def _folds(corpus: Sequence[Sentence]) -> Iterator[tuple[list[Sentence], list[Sentence]]]:
    """Hold out one fold after another, from the last, until they have enough words to judge by."""
    edges, n_words = [len(corpus) * k // N_FOLDS for k in range(N_FOLDS + 1)], 0
    for start, stop in reversed(list(pairwise(edges))):
        held_out = list(corpus[start:stop])
        yield [*corpus[:start], *corpus[stop:]], held_out
        if (n_words := n_words + _n_words(held_out)) >= ENOUGH_HELD_OUT:
            return


def _n_words(sentences: Sequence[Sentence]) -> int:
    return sum(len(sentence.words) for sentence in sentences)
