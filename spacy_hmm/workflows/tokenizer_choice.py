"""Choose the language and the tokenizer of a new pipeline, and fit that tokenizer to a corpus."""

from collections.abc import Callable, Sequence
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.util import get_lang_class

from ..formats import Sentence
from ..pipeline.tokenizers.segmenter import NAME as SEGMENTER
from ..pipeline.tokenizers.segmenter import use_segmenter
from .evaluation import evaluate
from .tokenizer_fitting import learn_exceptions
from .written_text import as_written, find_spacing, with_text

Say = Callable[[str], None]

RULES = "spacy.Tokenizer.v1"

_HELD_OUT_EVERY = 10


def with_tokenizer(lang: str, tokenizer: str) -> Language:
    """A pipeline of no components, with the tokenizer registered under that name."""
    return spacy.blank(lang, config={"nlp": {"tokenizer": {"@tokenizers": tokenizer}}})


def known_language(lang: str, say: Say) -> str:
    """spaCy's own code for the language, or "xx" if it has none."""
    try:
        return get_lang_class(lang).lang or lang
    except ImportError:
        say(f"spaCy has no language '{lang}', so the pipeline is of its general one, 'xx'.")
        return "xx"


def new_pipeline(
    lang: str, train: Sequence[Sentence], dev: Sequence[Sentence], say: Say
) -> Language:
    """A pipeline of no components, whose tokenizer finds the corpus's words in raw text."""
    if find_spacing(train) == "words":
        nlp = _with_rules(lang, say)
        if changes := learn_exceptions(nlp.tokenizer, train):
            say(f"Tokenizer: spaCy's for '{lang}', with {changes:,} exceptions from the corpus.")
        else:
            say(f"Tokenizer: spaCy's for '{lang}'.")
        return nlp
    if lang != "zh":
        say("Tokenizer: a segmenter trained on the corpus, since spaces do not part its words.")
        return train_segmenter(with_tokenizer(lang, SEGMENTER), train)
    return _better_segmenter(with_tokenizer(lang, SEGMENTER), train, dev, say)


def _with_rules(lang: str, say: Say) -> Language:
    """A pipeline with a rule-based tokenizer, even where the language's default is another."""
    try:
        nlp = spacy.blank(lang)
        if isinstance(nlp.tokenizer, Tokenizer):
            return nlp
    except ImportError:
        say(f"spaCy's own tokenizer for '{lang}' needs another package, so its rules are used.")
    return with_tokenizer(lang, RULES)


def train_segmenter(nlp: Language, train: Sequence[Sentence]) -> Language:
    """Make the pipeline's tokenizer a segmenter, train it on the words, and return the pipeline."""
    use_segmenter(nlp)
    segmenter: Any = nlp.tokenizer
    segmenter.train(as_written(sentence).words for sentence in train)
    return nlp


def _better_segmenter(
    bundled: Language, train: Sequence[Sentence], dev: Sequence[Sentence], say: Say
) -> Language:
    """The bundled Chinese segmenter or a new one, whichever cuts held-out sentences better."""

    def trained_on(sentences: Sequence[Sentence]) -> Language:
        return train_segmenter(with_tokenizer(bundled.lang or "", SEGMENTER), sentences)

    held_out, rest = with_text(dev), train
    if not held_out:
        distinct = list({tuple(sentence.words): sentence for sentence in train}.values())
        held_out = with_text(distinct[::_HELD_OUT_EVERY])
        rest = [sentence for i, sentence in enumerate(distinct) if i % _HELD_OUT_EVERY]
    if not (held_out and rest):
        say("Tokenizer: the bundled segmenter, since the corpus is too small to test another.")
        return bundled
    trained = trained_on(rest)
    bundled_f, trained_f = (evaluate(n, held_out).scores["token_f"] for n in (bundled, trained))
    kept = "a segmenter trained on the corpus" if trained_f > bundled_f else "the bundled segmenter"
    say(
        f"Tokenizer: {kept}. Word F1 on {len(held_out):,} held-out sentences: "
        f"bundled {100 * bundled_f:.2f}, trained {100 * trained_f:.2f}."
    )
    if trained_f <= bundled_f:
        return bundled
    return trained if rest is train else trained_on(train)
