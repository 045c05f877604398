"""Random texts that try a rule-based tokenizer hard, and its comparison with spaCy's."""

import random

import spacy
from spacy.language import create_tokenizer

LANGUAGES = (
    "en", "de", "fr", "es", "pt", "it", "nl", "da", "sv", "nb", "fi", "hu",
    "pl", "ro", "ca", "el", "ru", "tr", "ar", "he", "hi", "id", "af", "xx",
)  # fmt: skip

_MARKS = [*".,;:!?'’‘\"“”«»()[]{}<>-–—_/\\*#%$€+=&@^°…·~|`", "...", "--", "'s", "’s", "US$", "km"]
_WORDS = ["a", "I", "x", "Ab", "USA", "well", "Öl", "да", "中", "é", "e\u0301", "😀", "²", "l", "İ"]
_WORDS += ["1", "42", "3.5", "10,000", "http://a.bc/d?e=f", "www.ab.org", "a@b.cd", "NOUN", "ID"]
_SPACES = [" "] * 12 + ["  ", "\n", "\t", " \n", "\n ", "\r\n", "\u00a0", "\u2009", "\x1c", "   "]


def our_tokenizer(lang):
    """The tokenizer of a new pipeline."""
    config = {"nlp": {"tokenizer": {"@tokenizers": "spacy_hmm.Tokenizer.v1"}}}
    return spacy.blank(lang, config=config).tokenizer


def both_tokenizers(lang):
    """Ours and spaCy's rule-based one, each with a Vocab of its own."""
    nlp = spacy.util.get_lang_class(lang)(create_tokenizer=create_tokenizer())
    return our_tokenizer(lang), nlp.tokenizer


def random_texts(special_cases, n, seed=0):
    """Special cases and halves of them among words, punctuation and whitespace of every kind."""
    rng = random.Random(seed)
    cases = sorted(special_cases) or _WORDS
    halves = [case[i:j] for case in cases for i, j in ((0, len(case) // 2), (len(case) // 2, None))]
    pools = [cases, cases, halves, _MARKS, _MARKS, _MARKS, _WORDS, _WORDS, _SPACES, _SPACES]
    return [
        "".join(rng.choice(rng.choice(pools)) for _ in range(rng.randrange(20))) for _ in range(n)
    ]


def annotations(doc):
    return doc.to_array(["ORTH", "SPACY", "NORM", "IDX"]).tolist()


def differences(ours, theirs, texts):
    """The texts in which the tokens, spaces or norms differ."""
    return [text for text in texts if annotations(ours(text)) != annotations(theirs(text))]
