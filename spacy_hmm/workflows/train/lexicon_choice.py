"""Which lexicon the tagger and the lemmatizer of a new pipeline get."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from spacy.language import Language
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


def _where_it_helps(
    lexicon: Lexicon, lang: str, train: Sequence[Sentence], dev: Sequence[Sentence]
) -> Lexicons:
    """Try a tagger with the lexicon and without, and then a lemmatizer after the better one.

    They are scored on `dev`, or else on the last fifth of `train`.
    """
    settings = {"tag": layers.for_new_pipeline(train, {}) | {"sentences": False}, "lemma": {}}
    if not dev:
        train, dev = train[: 4 * len(train) // 5], train[4 * len(train) // 5 :]
    train = train[:: sum(len(sentence.words) for sentence in train) // TRIAL_WORDS + 1]
    # It is given the words, and a language's own tokenizer may need another package.
    nlp = get_lang_class(lang)(create_tokenizer=lambda nlp: Tokenizer(nlp.vocab))
    chosen: Lexicons = {}
    for job, factory in FACTORIES.items():
        if not all(any(sentence.has(job) for sentence in each) for each in (train, dev)):
            break
        component: Any = nlp.add_pipe(factory, config=settings[job])
        without = _mistakes(nlp, component, None, train, dev)
        trained_without = component.to_bytes()
        with_it = _mistakes(nlp, component, lexicon, train, dev)
        # By the sign test, a gain of twice this spread is no accident.
        gain, spread = len(without) - len(with_it), math.sqrt(len(without ^ with_it))
        helps = gain > max(LEAST_GAIN * len(without), 2 * spread)
        if not helps:
            component.from_bytes(trained_without)
        chosen[job] = lexicon if helps else None
        logger.info(
            f"On held-out text, {factory} gets {len(with_it):,} words wrong with the lexicon and "
            f"{len(without):,} without, so it is {'used' if helps else 'left out'}."
        )
    return chosen


def _mistakes(
    nlp: Language,
    component: Any,
    lexicon: Lexicon | None,
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
) -> set[tuple[int, int]]:
    """Train a component, and return the place of each word of `dev` that it gets wrong."""
    component.set_lexicon(lexicon)
    components.fit(nlp, component, train)
    docs = components.docs_for(component.traits.job, without_lemma_marks(nlp, dev), nlp.vocab)
    return {word[:2] for word in components.wrong_words(nlp, component.name, docs)}
