"""The language of a text that has no tokens, as far as it matters for cutting it into words."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import spacy
from spacy.tokens import Doc
from spacy.util import get_lang_class

Tokenizer = Callable[[str], Doc]

UNSPACED_LANGUAGES = ("bo", "ja", "th", "vi", "zh")  # in which spaces do not part the words

# Thai, Lao, Tibetan, Myanmar; Khmer; kana; Han
UNSPACED_SCRIPT = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")

_HAN = re.compile("[\u3400-\u9fff]")
_KANA = re.compile("[\u3040-\u30ff]")
_WORD = re.compile(r"[^\W\d_]+")
_MIN_ENGLISH_STOP_WORDS = 0.2  # of all words: English has about 0.5, and its neighbours 0.1
_MAX_KANA = 0.1  # for each Han character: Japanese has over 1


def guess_language(texts: Sequence[str]) -> str:
    """spaCy's code for these texts: "en", "zh", or else "xx", which is no language at all."""
    sample = " ".join(text[:1000] for text in texts[:: len(texts) // 1000 + 1]).lower()
    words = _WORD.findall(sample)
    n_han = len(_HAN.findall(sample))
    if n_han > len(words) and len(_KANA.findall(sample)) < _MAX_KANA * n_han:
        return "zh"
    stop_words = get_lang_class("en").Defaults.stop_words
    n_stop_words = sum(word in stop_words for word in words)
    return "en" if n_stop_words > _MIN_ENGLISH_STOP_WORDS * len(words) else "xx"


def default_tokenizer(lang: str) -> Tokenizer:
    """spaCy's rules for a language, or the bundled segmenter for Chinese. It is built on use."""
    return lambda text: _build(lang)(text)


@cache
def _build(lang: str) -> Tokenizer:
    name = "spacy_hmm.Segmenter.v1" if lang == "zh" else "spacy.Tokenizer.v1"
    return spacy.blank(lang, config={"nlp": {"tokenizer": {"@tokenizers": name}}}).tokenizer
