"""Find the likeliest mistakes in a corpus's tags, by cross-validation."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.util import minibatch
from spacy.vocab import Vocab

from ...core.reporting import progress
from ...docio.counting import count
from ...docio.tagset import is_placeholder
from ...formats import Sentence
from ...hmm import Counts
from ...pipeline.taggers.hmm_tagger import HMMTagger

_BEAM = 14  # wider than for tagging, since the small probabilities are what is ranked
_SENTENCES_PER_DOC = 200
_STRIDE = 3  # a tag's neighbours within a trigram stay given while it is hidden

# Annotators mostly slip between tags that the word really takes. Where either tag is new to the
# word, it is more often the model that is wrong.
_NEW_SUGGESTION_WEIGHT = 0.01
_NEW_TAG_WEIGHT = 0.2
_CONTEXT_FREE_SHARE = 0.03  # of a tag's probability, since the model is at times too sure


class Suspect(NamedTuple):
    """A word whose tag may be a mistake, and the tag that is suggested for it."""

    sentence: Sentence
    position: int
    suggestion: str
    score: float  # the weighted odds of the other tags against the given one


def find_suspects(sentences: Sequence[Sentence], folds: int = 10) -> list[Suspect]:
    """Find the words whose tag a model trained on the rest of the corpus disagrees with.

    Args:
        sentences: The corpus.
        folds: How many parts to cut it into. Each is judged by a model of the others.

    Returns:
        The suspects, likeliest first.

    Raises:
        ValueError: Fewer than two sentences have tags.
    """
    sentences = [sentence for sentence in sentences if sentence.has("tag")]
    if len(sentences) < 2:
        raise ValueError("An audit needs at least two tagged sentences.")
    folds = min(folds, len(sentences))
    lexicon: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for word, tag in zip(sentence.words, sentence.layers["tag"], strict=True):
            lexicon[word][tag] += not is_placeholder(tag, word)

    vocab = Vocab()
    chunks = [list(minibatch(sentences[k::folds], _SENTENCES_PER_DOC)) for k in range(folds)]
    docs = [[_as_one_doc(chunk, vocab) for chunk in fold] for fold in chunks]
    counts = [count(fold) for fold in docs]
    suspects: list[Suspect] = []
    for k in progress(range(folds), "Checking", "folds"):
        tagger = HMMTagger(vocab, beam=_BEAM, overwrite=False)
        tagger.fit_counts(Counts.merge(counts[:k] + counts[k + 1 :]))
        for chunk, doc in zip(chunks[k], docs[k], strict=True):
            suspects += _disputed_tags(
                chunk, _tag_probabilities(tagger, doc), tagger.labels, lexicon
            )
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _as_one_doc(sentences: Sequence[Sentence], vocab: Vocab) -> Doc:
    return Doc(
        vocab,
        [word for sentence in sentences for word in sentence.words],
        tags=[tag for sentence in sentences for tag in sentence.layers["tag"]],
        sent_starts=[i == 0 for sentence in sentences for i in range(len(sentence.words))],
    )


def _tag_probabilities(tagger: HMMTagger, doc: Doc) -> np.ndarray:
    """P(tag at each word, given the words and the corpus's tags for its neighbours)."""
    tags = doc.to_array("TAG")
    probabilities = np.empty((len(doc), len(tagger.labels)))
    for first in range(_STRIDE):
        shown = tags.copy()
        shown[first::_STRIDE] = 0
        probabilities[first::_STRIDE] = tagger.marginals(doc.from_array(["TAG"], shown))[
            first::_STRIDE
        ]
    return probabilities


def _disputed_tags(
    sentences: Sequence[Sentence],
    probabilities: np.ndarray,
    labels: Sequence[str],
    lexicon: dict[str, Counter[str]],
) -> Iterator[Suspect]:
    columns = {label: column for column, label in enumerate(labels)}
    places = ((sentence, i) for sentence in sentences for i in range(len(sentence.words)))
    for (sentence, i), row, best in zip(
        places, probabilities, probabilities.argmax(1).tolist(), strict=True
    ):
        word, tag = sentence.words[i], sentence.layers["tag"][i]
        if labels[best] == tag or is_placeholder(tag, word):
            continue
        seen = lexicon[word]
        rivals = row * [0 if t == tag else 1 if seen[t] else _NEW_SUGGESTION_WEIGHT for t in labels]
        elsewhere = seen[tag] - 1
        context_free = max(elsewhere, 1) / seen.total()
        given = (row[columns[tag]] if tag in columns else 0) + _CONTEXT_FREE_SHARE * context_free
        odds = rivals.sum() / given * (1 if elsewhere else _NEW_TAG_WEIGHT)
        yield Suspect(sentence, i, labels[rivals.argmax()], float(odds))
