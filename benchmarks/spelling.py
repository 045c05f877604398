"""Text unlike a treebank's: in another spelling, or with marks and digits that it lacks."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from itertools import cycle

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

import spacy_hmm
from spacy_hmm.formats import read_docs

from .common import Table, Trial, corpus_path

Respell = Callable[[str], str]

# The text is respelt by the code below, and not by the tables that it measures.
DIGRAPHS = {"lj": "љ", "nj": "њ", "dž": "џ"}
CYRILLIC = str.maketrans("abvgdđežzijklmnoprstćufhcčš", "абвгдђежзијклмнопрстћуфхцчш")
HEBREW_VOWELS = "\u05b7\u05b4\u05b8\u05b0\u05b6\u05b9"


def in_cyrillic(word: str) -> str:
    """Words with letters that Serbian lacks stay in Latin, as they do in print."""
    lower = word.lower()
    for digraph, letter in DIGRAPHS.items():
        lower = lower.replace(digraph, letter)
    respelt = lower.translate(CYRILLIC)
    if any(letter.isascii() and letter.isalpha() for letter in respelt):
        return word
    if word.isupper():
        return respelt.upper()
    return respelt.capitalize() if word[0].isupper() else respelt


def with_consonants(word: str) -> str:
    """Latin with v and j, for u and i that stand before a vowel, and first or after another."""
    letters = list(word)
    for k, letter in enumerate(word[:-1]):
        if letter in "ui" and word[k + 1] in "aeiou" and (k == 0 or letters[k - 1] in "aeiou"):
            letters[k] = "v" if letter == "u" else "j"
    return "".join(letters)


def with_vowels(word: str) -> str:
    """A made-up vowel under each Hebrew letter but the last."""
    vowels = cycle(HEBREW_VOWELS)
    pointed = (letter + next(vowels) if "א" <= letter <= "ת" else letter for letter in word[:-1])
    return "".join(pointed) + word[-1]


def replacing(old: str, new: str) -> Respell:
    table = str.maketrans(old, new)
    return lambda word: word.translate(table)


# Each treebank, how it is respelt, and the spellings that are compared.
RESPELLINGS: list[tuple[str, str, Respell, Respell]] = [
    ("sr_set", "in Cyrillic", str, in_cyrillic),
    ("fa_perdt", "with Arabic ي and ك", str, replacing("یک", "يك")),
    ("ro_rrt", "with cedillas", str, replacing("șțȘȚ", "şţŞŢ")),
    ("la_ittb", "with v and j", str, with_consonants),
    ("he_iahltwiki", "with vowel marks", str, with_vowels),
    (
        "tr_boun",
        "in capitals, against lower case",
        lambda word: replacing("İI", "iı")(word).lower(),
        lambda word: word.replace("i", "İ").upper(),
    ),
]


@cache
def trained(treebank: str, split: str = "dev") -> Language:
    if treebank == "zh_gsdsimp":
        return spacy_hmm.load("zh")
    return spacy_hmm.train(
        corpus_path(treebank, split), without=["lemmas", "contractions"], lexicon="auto"
    )


def read(treebank: str, split: str) -> list[Doc]:
    return list(read_docs(corpus_path(treebank, split), Vocab(), column="upos"))


def upos(nlp: Language, sentences: Sequence[list[str]]) -> list[list[str]]:
    docs = nlp.pipe(Doc(nlp.vocab, words=words) for words in sentences)
    return [[token.pos_ for token in doc] for doc in docs]


def share_right(
    nlp: Language, gold: Sequence[Doc], respell: Respell, counts: Callable[[str], object] = bool
) -> tuple[float, int]:
    """Of the respelt words that `counts` picks: the per cent with the right UPOS, and how many."""
    sentences = [[respell(token.text) for token in doc] for doc in gold]
    are_right = [
        found == token.pos_
        for doc, words, row in zip(gold, sentences, upos(nlp, sentences), strict=True)
        for token, word, found in zip(doc, words, row, strict=True)
        if counts(word)
    ]
    return 100 * sum(are_right) / len(are_right), len(are_right)


def respelt_row(treebank: str, how: str, usual: Respell, other: Respell) -> list[str]:
    nlp, gold = trained(treebank), read(treebank, "test")
    before, after = (share_right(nlp, gold, respell)[0] for respell in (usual, other))
    return [treebank, how, f"{before:.1f}", f"{after:.1f}", f"{before - after:.2f}"]


def is_mark(word: str) -> bool:
    return all(unicodedata.category(letter).startswith("P") for letter in word)


def asking() -> Respell:
    """Turns full stops into question marks and exclamation marks by turns."""
    marks = cycle("?!")
    return lambda word: next(marks) if word in (".", "。") else word


def is_asking(word: str) -> bool:
    return word in ("?", "!")


# What is counted, the treebank and split that are trained on, and those that are read.
UNSEEN = [
    ("punctuation", is_mark, ("grc_proiel", "dev"), ("grc_perseus", "test")),
    ("digits", str.isdecimal, ("cs_cac", "dev"), ("cs_cltt", "test")),
    ("? and !", is_asking, ("ta_ttb", "train"), ("ta_ttb", "test")),
    ("? and !", is_asking, ("ar_pud", "test"), ("ar_pud", "test")),
    ("? and !", is_asking, ("he_iahltwiki",), ("he_iahltwiki", "test")),
    ("? and !", is_asking, ("ja_gsd", "dev"), ("ja_gsd", "test")),
    ("? and !", is_asking, ("zh_gsdsimp",), ("zh_gsdsimp", "test")),
]


def unseen_row(
    what: str, counts: Callable[[str], bool], training: tuple[str, ...], text: tuple[str, str]
) -> list[str]:
    respell = asking() if counts is is_asking else str
    share, n_words = share_right(trained(*training), read(*text), respell, counts)
    return [training[0], what, text[0], f"{n_words:,}", f"{share:.1f}"]


def tables(trial: Trial) -> dict[str, Table]:
    return {
        "respelt": [
            ["Treebank", "Test set respelt", "UPOS before", "UPOS after", "Lost"],
            *(respelt_row(*row) for row in trial.sample(RESPELLINGS)),
        ],
        "unseen": [
            ["Trained on", "Words", "In", "How many", "Right UPOS"],
            *(unseen_row(*row) for row in trial.sample(UNSEEN)),
        ],
    }
