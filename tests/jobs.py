"""What tests give to worker processes, which cannot import a test module unless they are forked."""

import os

from spacy.language import Language

labelled = []


@Language.component("test_teacher", assigns=["token.pos", "token.lemma"])
def label_by_rule(doc):
    if "stop!" in doc.text and "interrupt" in labelled:
        raise KeyboardInterrupt
    labelled.append(doc.text)
    for token in doc:
        token.pos_ = "PUNCT" if token.is_punct else "VERB" if token.text.endswith("ed") else "NOUN"
        token.lemma_ = token.lower_.removesuffix("ed")
    return doc


def shout(text):
    if text == "die":
        os._exit(1)
    if text == "fail":
        raise ValueError("no such word")
    return text.upper()


def make_shout():
    return shout
