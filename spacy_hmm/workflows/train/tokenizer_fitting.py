"""Teach a rule-based tokenizer where a corpus puts its word boundaries."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from spacy.attrs import ORTH  # type: ignore[attr-defined]
from spacy.tokenizer import Tokenizer as SpacyTokenizer
from spacy.vocab import Vocab

from ...core.alphabets import for_cutting, without_marks
from ...formats import Sentence
from ...pipeline.tokenizers.rule_based import Tokenizer
from .boundary_rules import learn_boundary_rules
from .chunks import Chunk, Chunks, boundaries, count_chunks, cut_all

_AFFIXES = "prefix_search", "suffix_search", "infix_finditer"
_SETTINGS = "rules", *_AFFIXES, "token_match", "url_match"
_MAX_RUN_CHARACTERS = 40  # of an exception that cuts; one that keeps a word whole has no limit
_MAX_ROUNDS = 3


class Changes(NamedTuple):
    """How many rules and exceptions a tokenizer learnt, and how many special cases it gave up."""

    rules: int
    exceptions: int
    dropped: int


def fit_tokenizer(tokenizer: SpacyTokenizer, sentences: Sequence[Sentence]) -> Changes:
    """Adapt `tokenizer` to a corpus, with or without its text.

    Rules come first. Then each string that is still cut wrongly gets the cut that it has most
    often, so a word that the corpus always keeps whole stays whole.
    """
    draft = _draft_of(tokenizer)
    chunks = count_chunks(sentences, draft)
    n_rules = learn_boundary_rules(draft, chunks)
    _learn_exceptions(draft, chunks)
    _join_spaced_words(draft, chunks, sentences)
    old, new = tokenizer.rules, draft.rules
    learnt = sum(tokens != old.get(string) for string, tokens in new.items())
    changes = Changes(n_rules, learnt, len(old.keys() - new.keys()))
    for name in _SETTINGS:
        setattr(tokenizer, name, getattr(draft, name))
    if isinstance(tokenizer, Tokenizer):
        words = [word for sentence in sentences for word in sentence.words]
        tokenizer.spelling = for_cutting(tokenizer.vocab.lang, words)
    return changes


def count_mistakes(
    tokenizers: Sequence[SpacyTokenizer], sentences: Sequence[Sentence]
) -> list[int]:
    """For each tokenizer, how many of the corpus's word boundaries it misses or adds."""
    drafts = list(map(_draft_of, tokenizers))
    chunks = count_chunks(sentences, drafts[0])
    counts = chunks.seen + chunks.guessed
    texts = ["".join(chunk) for chunk in counts]
    return [
        sum(
            counts[gold] * len(boundaries(gold) ^ boundaries(found))
            for gold, found in zip(counts, cut_all(draft, texts), strict=True)
            if gold != found
        )
        for draft in drafts
    ]


def _draft_of(tokenizer: SpacyTokenizer) -> Tokenizer:
    """A copy with a Vocab of its own, since a pipeline saves every string that its Vocab met."""
    settings = {name: getattr(tokenizer, name) for name in _SETTINGS}
    return Tokenizer(Vocab(), **settings, spelling=without_marks())


def _learn_exceptions(tokenizer: Tokenizer, chunks: Chunks) -> None:
    """One exception can upset another word, so this goes on until nothing changes."""
    seen = [chunk for chunk in chunks.seen if " " not in "".join(chunk)]
    votes = _count_cuts(chunks)
    original = set(tokenizer.rules)
    words = {word for chunk in seen for word in chunk}
    wanted = _likeliest_cuts(words | (original & votes.keys()), votes)
    for _ in range(_MAX_ROUNDS):
        wanted |= _likeliest_cuts(set(_disputed(tokenizer, seen)) & votes.keys(), votes)
        wrong = _wrongly_cut(tokenizer, wanted)
        if not wrong:
            break
        if contradicted := original & wrong.keys():  # without them, the patterns may be right
            original -= contradicted
            tokenizer.rules = {s: t for s, t in tokenizer.rules.items() if s not in contradicted}
            wrong = _wrongly_cut(tokenizer, wrong)
        for string, cut in wrong.items():
            tokenizer.add_special_case(string, [{ORTH: word} for word in cut])
        # Plain letters lose no affix, so only an exception of their own can change their cut.
        seen = [chunk for chunk in seen if not "".join(chunk).isalpha()]
        wanted = {string: cut for string, cut in wanted.items() if not string.isalpha()}


def _likeliest_cuts(strings: set[str], votes: dict[str, Counter[Chunk]]) -> dict[str, Chunk]:
    """Each string's commonest cut, which its unseen variants share unless it may be a slip."""
    cuts = {}
    for string in sorted(strings):
        cut, count = votes[string].most_common(1)[0]
        cuts[string] = cut
        if len(cut) == 1 or count > 1:
            cuts |= {v: _cut_like(v, cut) for v in sorted(_variants(string)) if v not in votes}
    return cuts


def _count_cuts(chunks: Chunks) -> dict[str, Counter[Chunk]]:
    """For each word, and each short run of words written together, the cuts that its text has."""
    votes: dict[str, Counter[Chunk]] = defaultdict(Counter)
    for words, count in chunks.seen.items():
        for start in range(len(words)):
            text = ""
            for end in range(start, len(words)):
                text += words[end]
                if end > start and len(text) > _MAX_RUN_CHARACTERS:
                    break
                votes[text][words[start : end + 1]] += count
    for words, count in chunks.guessed.items():
        if (text := "".join(words)) in votes:
            votes[text][words] += count
    return votes


def _disputed(tokenizer: Tokenizer, chunks: Sequence[Chunk]) -> Iterator[str]:
    """The shortest stretches that the tokenizer cuts wrongly, between cuts that it has right."""
    texts = ["".join(chunk) for chunk in chunks]
    for text, chunk, cut in zip(texts, chunks, cut_all(tokenizer, texts), strict=True):
        if chunk != cut:
            gold, found = boundaries(chunk), boundaries(cut)
            mistakes = gold ^ found
            for start, end in pairwise(sorted(gold & found)):
                if not mistakes.isdisjoint(range(start, end)):
                    yield text[start:end]


def _variants(string: str) -> set[str]:
    """How else it may be written: at a sentence's start or not, and as word processors mend "'n".

    "No." says nothing of "no.", which may end a sentence.
    """
    variants = {string[0].upper() + string[1:]}
    if (string.istitle() or string[1:].islower()) and not string.endswith("."):
        variants.add(string[0].lower() + string[1:])
    if string[0] in "'’" and string[1:].isalpha():
        variants |= {string[:1] + string[1:].capitalize(), "‘" + string[1:]}
    return {variant for variant in variants if len(variant) == len(string)} - {string}


def _cut_like(string: str, words: Chunk) -> Chunk:
    return tuple(string[i:j] for i, j in pairwise(accumulate(map(len, words), initial=0)))


def _wrongly_cut(tokenizer: Tokenizer, wanted: dict[str, Chunk]) -> dict[str, Chunk]:
    found = cut_all(tokenizer, list(wanted))
    return {s: words for (s, words), cut in zip(wanted.items(), found, strict=True) if words != cut}


def _join_spaced_words(tokenizer: Tokenizer, chunks: Chunks, sentences: Sequence[Sentence]) -> None:
    """Keep a word such as "10 000" whole, unless the corpus also has its parts as words."""
    spaced = {word for chunk in chunks.seen for word in chunk if " " in word.strip()}
    if not spaced:
        return
    corpus = "\n".join("\t".join(["", *sentence.words, ""]) for sentence in sentences)
    for word in sorted(spaced):
        if "\t".join(["", *word.split(), ""]) not in corpus:
            for string in {word, word[0].title() + word[1:]}:
                tokenizer.add_special_case(string, [{ORTH: string}])
