"""Find the likeliest mistakes in a corpus's tags, by cross-validation."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...core.reporting import progress
from ...docio.counting import count
from ...docio.tagset import is_placeholder
from ...formats import Sentence
from ...hmm import Counts
from ...pipeline.taggers.hmm_tagger import HMMTagger
from ..tables import Finding
from .mistakes import Passage
from .paragraphs import as_one_doc

_BEAM = 14  # wider than for tagging, since the small probabilities are what is ranked
_STRIDE = 3  # a tag's neighbours within a trigram stay given while it is hidden

# Annotators mostly slip between tags that the word really takes. Where either tag is new to the
# word, it is more often the model that is wrong.
_NEW_SUGGESTION_WEIGHT = 0.01
_NEW_TAG_WEIGHT = 0.2
_CONTEXT_FREE_SHARE = 0.03  # of a tag's probability, since the model is at times too sure


def tag_suspects(folds: list[list[list[Sentence]]]) -> Iterator[Finding]:
    """The words whose tag a model trained on the other folds disagrees with.

    The score of each is the weighted odds of the other tags against the given one.
    """
    lexicon: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sentence in (sentence for fold in folds for batch in fold for sentence in batch):
        for word, tag in zip(sentence.words, sentence.layers["tag"], strict=True):
            if not is_placeholder(tag, word):
                lexicon[word][tag] += 1

    vocab = Vocab()
    docs = [[_with_tags(batch, vocab) for batch in fold] for fold in folds]
    counts = [count(fold) for fold in docs]
    for k in progress(range(len(folds)), "Checking", "folds"):
        tagger = HMMTagger(vocab, beam=_BEAM, overwrite=False)
        tagger.fit_counts(Counts.merge(counts[:k] + counts[k + 1 :]))
        for batch, doc in zip(folds[k], docs[k], strict=True):
            yield from _disputed(batch, _tag_probabilities(tagger, doc), tagger.labels, lexicon)


def _with_tags(batch: Sequence[Sentence], vocab: Vocab) -> Doc:
    return as_one_doc(batch, vocab, tags=[tag for each in batch for tag in each.layers["tag"]])


def _tag_probabilities(tagger: HMMTagger, doc: Doc) -> np.ndarray:
    """P(tag at each word, given the words and the corpus's tags for its neighbours)."""
    tags = doc.to_array("TAG")
    probabilities = np.empty((len(doc), len(tagger.labels)))
    for first in range(_STRIDE):
        hidden, shown = slice(first, None, _STRIDE), tags.copy()
        shown[hidden] = 0
        probabilities[hidden] = tagger.marginals(doc.from_array(["TAG"], shown))[hidden]
    return probabilities


def _disputed(
    sentences: Sequence[Sentence],
    probabilities: np.ndarray,
    labels: Sequence[str],
    lexicon: dict[str, Counter[str]],
) -> Iterator[Finding]:
    columns = {label: column for column, label in enumerate(labels)}
    places = ((sentence, i) for sentence in sentences for i in range(len(sentence.words)))
    likeliest = probabilities.argmax(1).tolist()
    for (sentence, i), row, best in zip(places, probabilities, likeliest, strict=True):
        word, tag = sentence.words[i], sentence.layers["tag"][i]
        if labels[best] == tag or is_placeholder(tag, word):
            continue
        seen = lexicon[word]
        rivals = row * [0 if t == tag else 1 if seen[t] else _NEW_SUGGESTION_WEIGHT for t in labels]
        elsewhere = seen[tag] - 1
        context_free = max(elsewhere, 1) / seen.total()
        given = (row[columns[tag]] if tag in columns else 0) + _CONTEXT_FREE_SHARE * context_free
        odds = rivals.sum() / given * (1 if elsewhere else _NEW_TAG_WEIGHT)
        verdict = {"tag": tag, "suggestion": labels[rivals.argmax()], "score": float(odds)}
        yield {"kind": "tag", **Passage(sentence, i, i + 1).describe(), **verdict}
