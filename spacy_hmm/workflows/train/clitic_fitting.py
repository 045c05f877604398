"""Teach a tokenizer to cut between letters, where words lean on others as Hebrew prefixes do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from spacy.attrs import ORTH  # type: ignore[attr-defined]

from ...formats import Sentence
from ...pipeline.contractions import Reading, fit_splitter
from ...pipeline.tokenizers.rule_based import Tokenizer
from ..written_text import all_as_written, are_fused, without_repeats
from .tokenizer_fitting import Changes, fit_tokenizer

_LEAST_NEW_SHARE = 0.002
_LEAST_NEW_RUNS = 50  # fewer can neither train a model nor test it


def needs_clitics(sentences: Sequence[Sentence]) -> bool:
    """Whether new text will have enough unseen runs of fused words for a model of them to matter.

    By Good and Turing, they are about as common as those that the corpus has once.
    """
    sentences = without_repeats(sentences)
    runs = Counter(
        tuple(written.words[start:end])
        for written in all_as_written(sentences)
        for start, end in _runs(written)
        if end - start > 1
    )
    n_words = sum(len(sentence.words) for sentence in sentences)
    n_new = sum(count == 1 for count in runs.values())
    return n_new >= max(_LEAST_NEW_SHARE * n_words, _LEAST_NEW_RUNS)


def fit_with_clitics(tokenizer: Tokenizer, sentences: Sequence[Sentence]) -> Changes:
    """Fit the rules to cut at punctuation alone, and a `CliticSplitter` to cut what they leave."""
    fused: list[Sentence] = []
    counts: Counter[tuple[str, Reading]] = Counter()
    for written in all_as_written(sentences):
        runs, tokens = list(_runs(written)), written.annotated_words()
        readings: list[Reading] = [(token,) for token in tokens]
        for i, words in written.contractions.items():
            # One that its words spell would be cut, where any other only teaches its affixes.
            if "".join(word.text for word in words) != tokens[i].text:
                readings[i] = words
        texts = ["".join(written.words[start:end]) for start, end in runs]
        counts.update(zip(texts, (sum(readings[i:j], ()) for i, j in runs), strict=True))
        spaces = written.spaces and [written.spaces[end - 1] for _, end in runs]
        fused.append(Sentence(texts, {}, written.file, (), spaces))
    earlier = dict(tokenizer.rules)
    changes = fit_tokenizer(tokenizer, fused)
    tokenizer.clitics = splitter = fit_splitter(counts, tokenizer.vocab.lang)
    for string, case in list(tokenizer.rules.items()):
        if case != earlier.get(string):  # the splitter is not asked about a special case
            pieces = (piece for token in case for piece in splitter.cut(token[ORTH]))
            tokenizer.add_special_case(string, [{ORTH: piece} for piece in pieces])
    return changes


def _runs(sentence: Sentence) -> Iterator[tuple[int, int]]:
    """Where each run of words starts and ends that neither a space nor punctuation parts."""
    words, spaces = sentence.words, sentence.spaces or [True] * len(sentence.words)
    ends = [
        i for i in range(1, len(words)) if spaces[i - 1] or not are_fused(*words[i - 1 : i + 1])
    ]
    return pairwise([0, *ends, len(words)])
