"""Choose the language and the tokenizer of a new pipeline, and fit that tokenizer to a corpus."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.util import get_lang_class

from ...core.options import option
from ...core.reporting import logger
from ...formats import Sentence
from ...formats.languages import guess_language
from ...lexicon import Lexicon
from ...pipeline.tokenizers.rule_based import NAME as RULES
from ...pipeline.tokenizers.segmenter import NAME as SEGMENTER
from ...pipeline.tokenizers.segmenter import use_segmenter
from ..evaluate.scoring import score
from ..written_text import as_written, find_spacing, with_text, without_repeats
from .clitic_fitting import fit_with_clitics, needs_clitics
from .missing_rules import complete_rules
from .tokenizer_fitting import Changes, count_mistakes, fit_tokenizer

_HELD_OUT_EVERY = 10
_TRIAL_SENTENCES = 2000  # the most on which two ways to fit the rules are both tried
_UD_NAME = re.compile(r"([a-z]{2,3})_[a-z0-9]+-ud-")
# The treebanks and languages that spaCy has under another code than UD's.
_SPACY_CODES = {"no_nynorsk": "nn", "no_nynorsklia": "nn", "no": "nb"}


def with_tokenizer(lang: str, tokenizer: str) -> Language:
    """A pipeline of no components, with the tokenizer registered under that name."""
    return spacy.blank(lang, config={"nlp": {"tokenizer": {"@tokenizers": tokenizer}}})


def choose_language(given: str | None, train: Sequence[Sentence]) -> str:
    """spaCy's code for the language that was `given`, or else for the corpus's, which it logs."""
    if given:
        return _known_language(given)
    if code := _code_in_names({sentence.file for sentence in train}):
        lang, reason = _known_language(code), "by the corpus's name"
    elif texts := [sentence.spelt_text() for sentence in train if not sentence.has_gold_words]:
        lang = guess_language(texts)  # as the reader did, which cut the texts by that language
        reason = "spaCy's general one" if lang == "xx" else "by the corpus's words"
    elif find_spacing(train) != "words":
        lang, reason = "xx", "spaCy's general one"
    else:
        lang, reason = _english_or_general(train)
    logger.info(f"Language: '{lang}', {reason}. Choose another with {option('lang')}.")
    return lang


def spacy_code(code: str) -> str:
    """spaCy's own code for the language, or "xx" if it has none."""
    try:
        return get_lang_class(_SPACY_CODES.get(code, code)).lang or code
    except ImportError:
        return "xx"


def _known_language(code: str) -> str:
    """As `spacy_code`, with a warning if spaCy lacks the language."""
    if (lang := spacy_code(code)) == "xx" != code:
        logger.warning(
            f"spaCy has no language '{code}', so the pipeline has its general one, 'xx'."
        )
    return lang


def _code_in_names(files: set[str]) -> str | None:
    """The one language of those files that are named as UD's are, like de_gsd-ud-train.conllu."""
    matches = (_UD_NAME.match(Path(file).name.lower()) for file in files)
    codes = {_SPACY_CODES.get(m[0].removesuffix("-ud-"), m[1]) for m in matches if m}
    return codes.pop() if len(codes) == 1 else None


def _english_or_general(train: Sequence[Sentence]) -> tuple[str, str]:
    """Whichever language's rules cut the corpus better, and why. Its words settle a tie."""
    english, general = (with_tokenizer(lang, RULES) for lang in ("en", "xx"))
    in_english, in_general = count_mistakes([english.tokenizer, general.tokenizer], train)
    if in_english < in_general:
        return "en", "whose rules cut the corpus better than those of 'xx'"
    if in_general < in_english:
        return "xx", "spaCy's general one, whose rules cut the corpus better than those of 'en'"
    if guess_language([" ".join(sentence.words) for sentence in train]) == "en":
        return "en", "by the corpus's words"
    return "xx", "spaCy's general one"


def new_pipeline(
    lang: str, train: Sequence[Sentence], dev: Sequence[Sentence], lexicon: Lexicon | None = None
) -> Language:
    """A pipeline of no components, whose tokenizer finds the corpus's words in raw text.

    Only a segmenter weighs the `lexicon`.
    """
    if find_spacing(train) == "words":
        return _fitted_rules(lang, train, dev)
    if lang != "zh":
        logger.info(
            "Tokenizer: a segmenter trained on the corpus, since spaces do not part its words."
        )
        return train_segmenter(with_tokenizer(lang, SEGMENTER), train, lexicon)
    return _better_segmenter(train, dev, lexicon)


def _fitted_rules(lang: str, train: Sequence[Sentence], dev: Sequence[Sentence]) -> Language:
    """spaCy's rules, fitted to the corpus, with a model of clitics if that cuts new text better."""

    def fitted(fit: Callable, sentences: Sequence[Sentence]) -> tuple[Language, Changes]:
        nlp = with_tokenizer(lang, RULES)
        complete_rules(nlp.tokenizer, lang)
        return nlp, fit(nlp.tokenizer, sentences)

    fit: Callable = fit_tokenizer
    held_out, rest = _hold_out(train, dev) if needs_clitics(train) else ([], [])
    verdict = ""
    if held_out and rest:
        sample = rest[:: len(rest) // _TRIAL_SENTENCES + 1]
        rules_f, clitics_f = (
            score(fitted(each, sample)[0], held_out)["token_f"]
            for each in (fit_tokenizer, fit_with_clitics)
        )
        if clitics_f > rules_f:
            fit = fit_with_clitics
            verdict = (
                f", and a model of where to cut off clitics. Word F1 on {len(held_out):,} held-out "
                f"sentences: {100 * rules_f:.2f} without it, {100 * clitics_f:.2f} with it"
            )
    nlp, (rules, exceptions, dropped) = fitted(fit, train)
    changes = ""
    if rules or exceptions or dropped:
        changes = (
            f", fitted to the corpus (rules learnt: {rules:,}; exceptions learnt: {exceptions:,}; "
            f"special cases dropped: {dropped:,})"
        )
    logger.info(f"Tokenizer: spaCy's rules for '{lang}'{changes}{verdict}.")
    return nlp


def _hold_out(
    train: Sequence[Sentence], dev: Sequence[Sentence]
) -> tuple[list[Sentence], Sequence[Sentence]]:
    """Sentences to test a tokenizer on, from `dev` or else a tenth of `train`, and the rest."""
    if held_out := with_text(dev):
        return held_out, train
    distinct = without_repeats(train)
    rest = [sentence for i, sentence in enumerate(distinct) if i % _HELD_OUT_EVERY]
    return with_text(distinct[::_HELD_OUT_EVERY]), rest


def train_segmenter(nlp: Language, train: Sequence[Sentence], lexicon: Lexicon | None) -> Language:
    """Make the pipeline's tokenizer a segmenter, train it on the words, and return the pipeline."""
    use_segmenter(nlp)
    segmenter: Any = nlp.tokenizer
    segmenter.train((as_written(sentence).words for sentence in train), lexicon)
    return nlp


def _better_segmenter(
    train: Sequence[Sentence], dev: Sequence[Sentence], lexicon: Lexicon | None
) -> Language:
    """The bundled Chinese segmenter or a new one, whichever cuts held-out sentences better."""
    bundled = with_tokenizer("zh", SEGMENTER)
    held_out, rest = _hold_out(train, dev)
    if not (held_out and rest):
        logger.info(
            "Tokenizer: the bundled segmenter, as the corpus marks too few words to test another."
        )
        return bundled
    trained = train_segmenter(with_tokenizer("zh", SEGMENTER), rest, lexicon)
    bundled_f, trained_f = (score(n, held_out)["token_f"] for n in (bundled, trained))
    kept = "a segmenter trained on the corpus" if trained_f > bundled_f else "the bundled segmenter"
    logger.info(
        f"Tokenizer: {kept}. Word F1 on {len(held_out):,} held-out sentences: "
        f"bundled {100 * bundled_f:.2f}, trained {100 * trained_f:.2f}."
    )
    if trained_f <= bundled_f:
        return bundled
    return trained if rest is train else train_segmenter(trained, train, lexicon)
