"""Train the bundled English lemmatizer. Build the taggers first.

    python scripts/build_en_lemmatizer.py en_ewt-ud-train.conllu WORDNET TEXT LABELLED

WORDNET is the folder of Open English WordNet 2021 in Princeton's format. TEXT is a folder of raw
text, and LABELLED one of DocBins that en_core_web_trf has labelled.
"""

import random
import re
import sys
from collections import Counter
from pathlib import Path

import spacy
from english_lexicon import english_entries
from spacy.tokens import Doc, DocBin

from spacy_hmm.core.alphabets import spelling_of
from spacy_hmm.docio.lemmas import read_lemmas
from spacy_hmm.formats import Corpus
from spacy_hmm.formats.typos import without_lemmas_of_typos
from spacy_hmm.lemmas import train
from spacy_hmm.lemmas.neighbours import REACH
from spacy_hmm.lexicon import Lexicon, Source
from spacy_hmm.pipeline.bundled_models import bundled_path
from spacy_hmm.pipeline.migrations import FORMATS

WORDNET = Source("Open English WordNet 2021", "its team", "CC BY 4.0", "https://en-word.net/")

# The treebank's e-mail and web addresses and telephone numbers are of no use to a lemmatizer.
ADDRESS = re.compile(r"\w@|@\w|://|www\.|\d{3}\D?\d{4}")
ACRONYM = re.compile(r"([A-Z][A-Z\d&.]*[A-Z\d.])(?:'?s)?")

IRREGULAR = Path(__file__).with_name("irregular_english.txt")
VERB_STATES = [
    ("VB", "VERB", "VerbForm=Inf"),
    ("VBD", "VERB", "Mood=Ind|Number=Sing|Person=3|Tense=Past|VerbForm=Fin"),
    ("VBN", "VERB", "Tense=Past|VerbForm=Part"),
]
NOUN_STATES = [("NN", "NOUN", "Number=Sing"), ("NNS", "NOUN", "Number=Plur")]
SYMBOL = ("SYM", "SYM", "_")
MODAL = ("MD", "AUX", "VerbForm=Fin")

# These have one lemma, whatever the tagger takes them for.
CLITICS = {"n't": "not", "'re": "be", "'m": "be", "'ve": "have", "'ll": "will"}
CONTRACTED = {
    "is": ("'s", "be"),
    "has": ("'s", "have"),
    "had": ("'d", "have"),
    "would": ("'d", "would"),
    "'s": ("'s", "'s"),
}
SUBJECTS = {"'s": ["He", "She", "It", "That", "Who", "There"], "'d": ["I", "We", "She", "They"]}
LEAST_PASSIVES, MORE_PASSIVES = 4, 4
QUESTION_SHARE = 0.1
AFTER_NOUN_SHARE = 0.2


def corrected(word, state, lemma, lexicon):
    """The lemma to learn. The treebank spells out abbreviations, and lowers acronyms."""
    tag, pos, features = state
    if tag == "GW" or ADDRESS.search(word) or ADDRESS.search(lemma):
        return ""
    if not lemma or lemma in ("a.m.", "p.m."):
        return lemma
    if pos == "PUNCT":
        return word if word in ("—", "…", "….") else lemma
    if pos == "NOUN" and (match := ACRONYM.fullmatch(word)):
        listed = [analysis.lemma for analysis in lexicon.analyses(match[1])]
        if not listed or match[1] in listed:
            # The lexicon sees to a singular. As a known word, "RAM" would be the lemma of "ram".
            return "" if match[1] == word else match[1]
    is_changed = lemma.lower() != word.lower()
    is_inflected = is_changed and pos in ("NOUN", "VERB", "ADJ") and (word + lemma).isalpha()
    if is_inflected and word in lexicon and lemma not in lexicon:  # an annotator's slip
        return ""
    if tag == "NNP" and is_changed:  # "Jan" and "Sun" are names too
        return lemma if "Abbr=Yes" in features and word.endswith(".") else word
    return word if tag == "NN" and is_changed and len(word) < 3 else lemma


def irregular_forms():
    """A treebank of this size lacks many, and WordNet does not say which are past tenses."""
    lines = [line for line in IRREGULAR.read_text("utf-8").splitlines() if line[0] != "#"]
    for forms in map(str.split, ",".join(lines).split(",")):
        for form, state in zip(forms, VERB_STATES if forms[2:] else NOUN_STATES, strict=True):
            yield from ((word, state, forms[0]) for word in form.split("/"))


def clitic_forms(treebank):
    """The clitics under every UPOS, and without the apostrophe, which the treebank calls a typo."""
    words = [word for sentence in treebank for word in sentence]
    states = {state[1]: state for _, state, _ in words if "Typo" not in state[2]}
    yield from ((w, state, lemma) for w, lemma in CLITICS.items() for state in states.values())
    for word, state, lemma in sorted(set(words)):
        if "'" in word[:2] and word[1:] and lemma and state[1] in ("AUX", "PART"):
            yield word.replace("'", ""), state, lemma
    yield from [
        ("'d", VERB_STATES[1], "have"),
        ("sha", MODAL, "shall"),
        ("'t", ("PRP", "PRON", "_"), "it"),
    ]


def signs_as_symbols(treebank):
    """A dash has the same lemma where the tagger takes it for a symbol, as in "1990–1995"."""
    words = {word for sentence in treebank for word in sentence}
    return [
        (w, SYMBOL, lemma) for w, state, lemma in sorted(words) if state[1] == "PUNCT" and lemma
    ]


def made_up_contractions(shards, rng):
    """Yield the words of clauses such as "She 's written four", with the clitic's place and lemma.

    The treebank has few. A text's "is", "has", "had" and "would" show what each stands for. Its
    possessives come too, since after a noun the tagger often takes "has" for one.
    """
    vocab = spacy.blank("en").vocab
    docs = (doc for path in shards for doc in DocBin().from_disk(path).get_docs(vocab))
    tokens = [token for doc in docs for token in doc if is_contractible(token)]
    counts = Counter((token.text, participle_after(token)) for token in tokens)
    for token in tokens:
        doc, (clitic, lemma) = token.doc, CONTRACTED[token.text]
        # Before a participle "'s" is "has", but for a few as in "called a" and "made of".
        verb = token.text == "is" and participle_after(token)
        if verb and counts["is", verb] < max(LEAST_PASSIVES, MORE_PASSIVES * counts["has", verb]):
            continue
        before = [each.text for each in doc[max(token.i - 2, 0) : token.i]]
        after = [each.text for each in doc[token.i + 1 : token.i + 2 + REACH]]
        if token.tag_ == "POS":
            yield [*before, clitic, *after], len(before), lemma
        elif rng.random() < QUESTION_SHARE:
            subject = rng.choice(["he", "she", "it", "the dog", "Anna"]).split()
            yield [rng.choice(["What", "Where", "Why", "How"]), clitic, *subject, *after], 1, lemma
        else:
            yield [rng.choice(SUBJECTS[clitic]), clitic, *after], 1, lemma
        is_after_noun = token.i and doc[token.i - 1].tag_ in ("NN", "NNP")
        if token.text == "has" and is_after_noun and rng.random() < AFTER_NOUN_SHARE:
            yield [*before, clitic, *after], len(before), lemma


def participle_after(token):
    """The participle that follows an auxiliary, with the tag after that. None if there is none."""
    following = (each for each in token.doc[token.i + 1 :] if each.tag_ != "RB")
    verb, after = next(following, None), next(following, None)
    if verb is None or verb.tag_ != "VBN":
        return None
    return verb.lower_, "" if after is None else after.tag_


def is_contractible(token):
    if token.text not in CONTRACTED:
        return False
    if token.text == "'s":
        return token.tag_ == "POS"
    is_inverted = any(
        each.dep_.startswith("nsubj") and each.i > token.i for each in token.head.children
    )
    return not is_inverted and (token.dep_ == "aux" or token.text == "is")


def tagged_contractions(shards, rng):
    """Those clauses as our own tagger labels them, with a lemma for the clitic alone."""
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger", config={"morph": True})
    clauses, places, lemmas = zip(*made_up_contractions(shards, rng), strict=True)
    docs = nlp.pipe(Doc(nlp.vocab, words) for words in clauses)
    for sentence, place, lemma in zip(read_lemmas(docs), places, lemmas, strict=True):
        word, state, _ = sentence[place]
        if state[1] in ("AUX", "VERB") or state[0] == "POS":
            sentence[place] = word, state, lemma
            yield sentence


def made_up_initials(treebank, rng):
    """Put "PM" and "AM" in the place of other acronyms: in the treebank they are only times."""
    places = [
        (sentence, i)
        for sentence in treebank
        for i, (word, state, lemma) in enumerate(sentence)
        if state[0] == "NN" and not lemma and ACRONYM.fullmatch(word)
        if i == 0 or sentence[i - 1][1][1] != "NUM"
    ]
    for initials in ("PM", "AM"):
        for sentence, place in rng.sample(places, 60):
            yield [
                (initials, state, initials) if i == place else (word, state, "")
                for i, (word, state, _) in enumerate(sentence)
            ]


def with_fewer_auxiliaries(tables):
    """After a tagger that sets no UPOS, a tag stands for its commonest state. Let VBD be a VERB."""
    rows = zip(tables["counts"], tables["word_states"], strict=True)
    counts = [min(n, 100) if tables["states"][state][1] == "AUX" else n for n, state in rows]
    return tables | {"counts": counts}


def main(conllu, wordnet, text, labelled):
    entries = english_entries(wordnet, sorted(text.glob("*.txt")))
    spelling = spelling_of("en")
    lexicon = Lexicon.compile(((*entry, "") for entry in entries), WORDNET, spelling.plain)
    vocab, rng = spacy.blank("en").vocab, random.Random(0)
    docs = (without_lemmas_of_typos(sentence).to_doc(vocab) for sentence in Corpus(conllu))
    treebank = [
        [(word, state, corrected(word, state, lemma, lexicon)) for word, state, lemma in sentence]
        for sentence in read_lemmas(docs)
    ]
    sentences = [
        *treebank,
        *(
            [form]
            for form in (*irregular_forms(), *clitic_forms(treebank), *signs_as_symbols(treebank))
        ),
        *tagged_contractions(sorted(labelled.glob("*.spacy")), rng),
        *made_up_initials(treebank, rng),
    ]
    model = train(sentences, lexicon, keep_marks=True, spelling=spelling)
    path = bundled_path("en", "hmm_lemmatizer")
    payload = {
        "model": with_fewer_auxiliaries(model.tables),
        "lexicon": lexicon.to_payload(),
        "rules": [],
    }
    FORMATS["hmm_lemmatizer"].write(path, payload)
    print(f"{path}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
