"""Fit the bundled tokenizer: python scripts/build_en_tokenizer.py en_ewt-ud-train.conllu

It is for English of any kind, so it keeps only those of the fitted exceptions that are general.
"""

import re
import sys
from collections import Counter
from pathlib import Path

from spacy_hmm.formats import Corpus
from spacy_hmm.workflows.bundled import BUNDLED_TOKENIZER
from spacy_hmm.workflows.train.tokenizer_choice import RULES, with_tokenizer
from spacy_hmm.workflows.train.tokenizer_fitting import fit_tokenizer

# These stay whole. Otherwise the treebank's telephone numbers would teach that "1990-1995" is one
# word too, and its dashes that a broken word such as "th-" is two.
WHOLE = re.compile(r"((1-)?\d{3}[-/])?\d{3}-\d{4}$|\d{5}-\d{4}$|\d+-\d\d-\d+$|[a-zA-Z]{1,2}-$")

ABBREVIATION = re.compile(r"[A-Za-z][a-z]{1,3}\.")
# Common ones that spaCy lacks, and the treebank has too seldom. Cut, they would end a sentence.
MORE_ABBREVIATIONS = (
    "Blvd. Brig. Capt. Cmdr. Col. Cpl. Dept. Eq. Fig. Figs. Fr. Hon. Insp. Maj. Mlle. Mme. Nos. "
    "Pres. Pvt. Sgt. Sr. Supt. Tel. Univ. Vol. cf. dept. pp. tel. viz. vol."
)
CLITIC_OR_SIGN = re.compile(r"['’‘][A-Za-z]{1,2}|[-<>=]{2}|I\.")


def general_exceptions(learnt, stock, sentences):
    """Abbreviations, clitics, signs and spaCy's own cases in capitals: no name, address or slip."""
    words = Counter(word.lower() for sentence in sentences for word in sentence.words)
    for string, tokens in learnt.items():
        lower = string.lower()
        # "Fri." is one word, but "No." and "Sun." more often end a sentence.
        is_abbreviation = ABBREVIATION.fullmatch(string) and words[lower] > words[lower[:-1]] / 2
        is_shouted = string.isupper() and len(stock.get(lower, ())) == len(tokens) > 1
        if (is_abbreviation and words[lower] > 1) or is_shouted or CLITIC_OR_SIGN.fullmatch(string):
            yield string, tokens


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sentences = list(Corpus(Path(sys.argv[1])))
    tokenizer = with_tokenizer("en", RULES).tokenizer
    tokenizer.token_match, stock = WHOLE.match, tokenizer.rules
    fit_tokenizer(tokenizer, sentences)
    learnt = {s: tokens for s, tokens in tokenizer.rules.items() if tokens != stock.get(s)}
    kept = {s: stock[s] for s in stock if s in tokenizer.rules}
    tokenizer.rules = kept | dict(general_exceptions(learnt, stock, sentences))
    for word in MORE_ABBREVIATIONS.split():
        tokenizer.add_special_case(word, [{"ORTH": word}])
    tokenizer.to_disk(BUNDLED_TOKENIZER)
    print(f"{BUNDLED_TOKENIZER}: {BUNDLED_TOKENIZER.stat().st_size:,} bytes")
