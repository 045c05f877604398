"""Sentences and headlines: python -m benchmarks.sentences"""

import textwrap
from itertools import pairwise

import numpy as np
import spacy
from spacy.tokens import Doc
from spacy.util import get_words_and_spaces

from spacy_hmm.formats import Corpus

from .common import accuracy, corpus_path, load, machine, print_table
from .hmm import trained

TEST_SETS = [
    ("en_ewt", "test"),
    ("en_gum", "dev"),
    *((name, "test") for name in ("af_afribooms", "el_gdt", "mt_mudt", "pt_bosque", "zh_gsdsimp")),
]
MINOR = {
    "a",
    "an",
    "the",
    "and",
    "but",
    "or",
    "nor",
    "as",
    "at",
    "by",
    "for",
    "in",
    "of",
    "on",
    "to",
}


def paragraphs(name, split):
    """Lists of Sentences, parted at each `# newpar` and `# newdoc`."""
    found = []
    for sentence in Corpus(corpus_path(name, split)):
        if sentence.starts_paragraph or not found:
            found.append([])
        found[-1].append(sentence)
    return found


def as_doc(vocab, paragraph, joiner=" ", layout=str):
    """The gold words with the spacing of their text, or with none known if `layout` is None."""
    words = [word for sentence in paragraph for word in sentence.words]
    if layout is None:
        return Doc(vocab, words)
    text = layout(joiner.join(sentence.spelt_text() for sentence in paragraph))
    return Doc(vocab, *get_words_and_spaces(words, text))


def wrapped(text):
    return textwrap.fill(text, 72, break_long_words=False, break_on_hyphens=False)


def sentence_f1(docs, gold):
    """A sentence is right if it has just the words of a gold one."""

    def spans(lengths):
        return set(pairwise(np.cumsum([0, *lengths]).tolist()))

    ours = spans(sum(not t.is_space for t in sentence) for doc in docs for sentence in doc.sents)
    theirs = spans(len(sentence.words) for paragraph in gold for sentence in paragraph)
    return 200 * len(ours & theirs) / (len(ours) + len(theirs))


def sentences():
    nlp, rows = spacy.blank("en"), []
    bundled = nlp.create_pipe("hmm_tagger", config={"sentences": True})
    sentencizer = nlp.create_pipe("sentencizer")
    for name, split in TEST_SETS:
        gold, joiner = paragraphs(name, split), "" if name.startswith("zh") else " "
        is_english = name.startswith("en")
        tagger = bundled if is_english else trained(load(name, "train", nlp.vocab), sentences=True)
        rows.append([f"{name} {split}"])
        for splitter, layout in [
            (tagger, str),
            (tagger, None),
            (tagger, wrapped),
            (sentencizer, str),
        ]:
            docs = splitter.pipe(as_doc(nlp.vocab, paragraph, joiner, layout) for paragraph in gold)
            rows[-1].append(f"{sentence_f1(docs, gold):.1f}")
    print_table(["Sentence F1", "As written", "No spaces known", "Wrapped", "Sentencizer"], rows)


def capitalised(word):
    return word[0].upper() + word[1:]


def headlines():
    nlp = spacy.blank("en")
    tagger, gold = nlp.create_pipe("hmm_tagger"), load("en_gum", "dev", nlp.vocab)
    styles = {
        "as written": str,
        "every word capitalised": capitalised,
        "all but short function words": lambda word: word if word in MINOR else capitalised(word),
    }
    rows = []
    for name, style in styles.items():
        docs = [Doc(nlp.vocab, [style(token.text) for token in doc]) for doc in gold]
        rows.append([name, f"{accuracy(tagger.pipe(docs), gold):.2f}"])
    print_table(["en_gum dev", "XPOS"], rows)


if __name__ == "__main__":
    print(machine(), end="\n\n")
    sentences()
    headlines()
