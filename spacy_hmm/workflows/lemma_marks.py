"""A corpus's lemmas as a pipeline writes them, so that like is compared with like."""

from collections.abc import Sequence
from dataclasses import replace

from spacy.language import Language

from ..formats import Sentence
from ..pipeline.lemmatizer import Lemmatizer
from ..pipeline.traits import components_of


def without_lemma_marks(nlp: Language, sentences: Sequence[Sentence]) -> list[Sentence]:
    """The sentences, less the marks in their lemmas that the pipeline's lemmatizer leaves out."""
    lemmatizers = components_of(nlp, Lemmatizer)
    if not lemmatizers or not any(marks := lemmatizers[-1].marks):
        return list(sentences)

    def plain(sentence: Sentence) -> Sentence:
        pairs = zip(sentence.words, sentence.layers["lemma"], strict=True)
        lemmas = [lemma and marks.strip(word, lemma) for word, lemma in pairs]
        return replace(sentence, layers=sentence.layers | {"lemma": lemmas})

    return [plain(sentence) if sentence.has("lemma") else sentence for sentence in sentences]
