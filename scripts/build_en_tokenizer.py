"""Fit the bundled tokenizer: python scripts/build_en_tokenizer.py en_ewt-ud-train.conllu

It is for English of any kind, so it keeps only those of the fitted exceptions that are general, and
it gets patterns for what people type and the treebank shows too seldom.
"""

import re
import sys
import unicodedata
from collections import Counter
from itertools import accumulate, pairwise, product
from pathlib import Path

from spacy_hmm.formats import Corpus
from spacy_hmm.pipeline.bundled_models import bundled_path
from spacy_hmm.pipeline.tokenizers.special_cases import read_case, set_cases
from spacy_hmm.workflows.train.tokenizer_choice import RULES, with_tokenizer
from spacy_hmm.workflows.train.tokenizer_fitting import fit_tokenizer

# These stay whole. Otherwise the treebank's telephone numbers would teach that "1990-1995" is one
# word too, and its dashes that a broken word such as "th-" is two.
WHOLE = [
    r"((1-)?\d{3}[-/])?\d{3}-\d{4}",  # a telephone number
    r"\d{5}-\d{4}",  # a ZIP code
    r"\d+-\d\d-\d+|\d{4}-\d-\d\d?|\d\d?-\d-\d{4}|\d\d?-[A-Z][A-Za-z]{2}-\d\d(\d\d)?",  # a date
    r"\d{4}-\d\d-\d\dT[\d:.+-]*\dZ?",  # a date with its time
    r"[a-zA-Z]{1,2}-",
]

ABBREVIATION = re.compile(r"[A-Za-z][a-z]{1,3}\.")
# Common ones that spaCy lacks, and the treebank has too seldom. Cut, they would end a sentence.
MORE_ABBREVIATIONS = (
    "Blvd. Brig. Capt. Cmdr. Col. Cpl. Dept. Eq. Fig. Figs. Fr. Hon. Insp. Maj. Mlle. Mme. Nos. "
    "Pres. Pvt. Sgt. Sr. Supt. Tel. Univ. Vol. cf. dept. pp. tel. viz. vol."
)
CLITIC_OR_SIGN = re.compile(r"['’‘][A-Za-z]{1,2}|[-<>=]{2}|I\.")

APOSTROPHES = "'’‘ʼ´`′"
CLITICS = {
    "'s": "'s",
    "'d": "'d",
    "'m": "am",
    "'re": "are",
    "'ve": "have",
    "'ll": "will",
    "n't": "not",
}
# The contractions whose parts or norms do not follow from those of the clitics.
IRREGULAR = "can't won't shan't didn't hadn't let's y'all c'mon"
# spaCy takes these for contractions that lack their apostrophe, and people use them as words.
WORDS = "whys hows whens Ima"

LETTER = r"[^\W\d_]"
CLOSER = r"""[)\]"”’'»]"""
RAISED = "⁰¹²³⁴-⁹"
CURRENCY = "".join(c for c in map(chr, range(0x10000)) if unicodedata.category(c) == "Sc")
CURRENCY_CODE = "USD|EUR|GBP|JPY|CHF|AUD|CAD|NZD|HKD|SGD|CNY|RMB|INR|SEK|NOK|DKK|ZAR|RM|Rs|Rp"


def unscreened(pattern):
    """A lookahead that the tokenizer's automaton passes over, which keeps that small and fast."""
    return f"(?!(?!{pattern}))"


def breaks(openers):
    """The pattern of the places where a space is missing, given the words that open sentences."""
    apostrophe, end = f"[{APOSTROPHES}]", r"(?![^\Wʼ])"  # Unicode counts ʼ as a letter
    clitic = f"(?i:.(?:s|m|re|ve|ll)|.d(?<!(?-i:[A-Z][A-Z].d))){end}"  # but "OK'd" is a verb
    name_goes_on = r"(?![\w(]|\.\w)"
    title = f"[A-Z][a-z]+{name_goes_on}"
    opener = f"(?:{'|'.join(sorted(openers))}){name_goes_on}"
    notes = r"\d{1,3}(?:[,–-]\d{1,3})*$"

    def between(before, after, *conditions):
        return f"(?<={before}){''.join(conditions)}(?={after})"

    choices = [
        r"://\S+",  # which passes over the rest of an address
        # Clitics.
        between(LETTER, apostrophe, unscreened(clitic)),
        between(r"[\d.]", apostrophe, unscreened(f".(?i:ll|ve|re){end}")),
        between(LETTER, f"[nN]{apostrophe}", unscreened(f"..[tT]{end}")),
        between("[sS]", "[ʼ′]$"),
        between(f"{apostrophe}[STMDd]", r"\."),  # spaCy takes the end of "CAN'T." for an initial
        # Dashes, brackets and other marks that no word holds.
        between("[^—―]", "[—―–]"),
        between("[—―–]", "[^—―]"),
        between("[^<=-]", "--", "(?!-+>)(?<!<!)"),
        between("--", "[^>=-]"),
        between(".", r"[(\[{“]", r"(?!\(\d+\)\.[a-z])"),  # but "photo(1).jpg" is a file
        between(r"[)\]};”]", r"""[\w"‘'-]""", "(?<!&amp;)(?<!\\b[tT][lL];)"),
        between(",", rf"[^,\d{RAISED}]", "(?<!^,)"),
        between("[:?!]", '["‘]'),
        # Sentences that are run together. A stop may also stand in a name, an address or a file.
        between("[?!]", "[A-Z]"),
        between("[?!]", "[a-z]", r"(?<=[a-z]{2}.)(?![\w-]+=)"),
        between(f"[.,?!]{CLOSER}", "[A-Z]"),
        between(
            r"\.", "[A-Z]", rf"(?<=\w[\w%].|[.{APOSTROPHES}]\w.|.{CLOSER}.)", unscreened(opener)
        ),
        between(r"\.", "[A-Z]", f"(?<=[\\d%].|{CLOSER}.)", unscreened(title)),
        between(
            r"\.", "[AI]", f"(?<=[a-z]{{2}}.|\\d\\d.|.{CLOSER}.)", unscreened(f".{name_goes_on}")
        ),
        rf"(?<![\w./\\])[a-z]{{2,}}\.{unscreened(title)}(?=[A-Z])",
        # Footnote marks.
        between(r"""[.,:?!"’']""", f"[{RAISED}†‡]", f"(?<![{RAISED}],)"),
        between("[a-z]", f"[{RAISED}†‡]", "(?<=[a-z]{4})"),  # but not in "km²"
        between("[.,]", r"\d", f"(?<={CLOSER}.)", unscreened(notes)),
        between(f"[.,]{CLOSER}", r"\d", unscreened(notes)),
        between(",", r"\d", "(?<=[a-z]{2},)"),
        rf"(?<![\w./\\])[A-Za-z][a-z]{{2,}}\.(?!0){unscreened(notes)}(?=\d)",
        # Amounts of money.
        between(f"[{CURRENCY}]", r"\d"),
        between("[^A-Z]", f"[{CURRENCY}]", r"(?=.\d|(?<=\d).$)"),
        between(
            "[A-Zsp]",
            r"\d",
            unscreened("|".join(f"(?<=\\b{code})" for code in CURRENCY_CODE.split("|"))),
        ),
        between(r"\d", "[A-Z]", unscreened(f"(?:{CURRENCY_CODE})$")),
    ]
    inside_word = f"(?<=[a-z])[a-z](?!{apostrophe})"  # most places are, and this saves time
    return re.compile(f"(?!{inside_word})(?:{'|'.join(choices)})")


def sentence_openers(sentences):
    """The function words and adverbs that often open a sentence, with their capital."""
    firsts = Counter(
        sentence.words[0]
        for sentence in sentences
        if sentence.layer("pos")[0] not in ("NOUN", "PROPN", "VERB", "ADJ", "NUM", "X")
    )
    return [
        word for word, count in firsts.items() if count >= 5 and re.fullmatch("[A-Z][a-z]+", word)
    ]


def in_every_spelling(case, host=""):
    """A special case in each letter case and with each apostrophe, as written after `host`."""
    ends = list(accumulate((len(text) for text, _ in case), initial=len(host)))
    for apostrophe, spell in product(
        APOSTROPHES, (str.lower, str.upper, str.capitalize, str.title)
    ):
        string = spell(host + "".join(text for text, _ in case)).replace("'", apostrophe)
        tokens = [
            (string[i:j], norm) for (i, j), (_, norm) in zip(pairwise(ends), case, strict=True)
        ]
        yield string[len(host) :], tokens


def contractions(tokenizer):
    """Special cases for clitics, irregular contractions, and those such as "dont" and "gonna"."""
    rules, cases = tokenizer.rules, {}
    for clitic in CLITICS.items():
        cases.update(in_every_spelling([clitic], host="x"))
    cases.update(in_every_spelling([("wan", "want"), ("na", "to")]))  # which spaCy lacks
    bare = [s for s in rules if re.fullmatch("[a-z]{2,}(nt|not|nna|tta)", s)]
    for string in (*IRREGULAR.split(), *bare):
        cases.update(in_every_spelling(read_case(string, rules[string], tokenizer.vocab)))
    return cases


def general_exceptions(learnt, sentences):
    """Abbreviations, clitics and signs: no name, address or slip."""
    words = Counter(word.lower() for sentence in sentences for word in sentence.words)
    for string, tokens in learnt.items():
        lower = string.lower()
        # "Fri." is one word, but "No." and "Sun." more often end a sentence.
        is_abbreviation = ABBREVIATION.fullmatch(string) and words[lower] > words[lower[:-1]] / 2
        if (is_abbreviation and words[lower] > 1) or CLITIC_OR_SIGN.fullmatch(string):
            yield string, tokens


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sentences = list(Corpus(Path(sys.argv[1])))
    tokenizer = with_tokenizer("en", RULES).tokenizer
    tokenizer.token_match, stock = re.compile(f"^(?:{'|'.join(WHOLE)})$").match, tokenizer.rules
    fit_tokenizer(tokenizer, sentences)
    learnt = {s: tokens for s, tokens in tokenizer.rules.items() if tokens != stock.get(s)}
    kept = {s: stock[s] for s in stock if s in tokenizer.rules and s not in WORDS.split()}
    tokenizer.rules = kept | dict(general_exceptions(learnt, sentences))
    for word in MORE_ABBREVIATIONS.split():
        tokenizer.add_special_case(word, [{"ORTH": word}])
    set_cases(tokenizer, contractions(tokenizer))
    tokenizer.break_finditer = breaks(sentence_openers(sentences)).finditer
    tokenizer.to_disk(path := bundled_path("en", "tokenizer"))
    print(f"{path}: {path.stat().st_size:,} bytes")
