"""The words of a token such as Hebrew "ובבית" or Spanish "haciéndolo": a host and its clitics.

A token is a short path: something at its start, a host, and something at its end. Each end is an
`Affix` that the corpus has shown, or nothing. A log-linear model weighs the paths. Scoring the host
whole, and not letter by letter, lets it ask whether the host is a known word, and respell it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..core.alphabets import spelling_of
from ..core.spelling import compose, fold_token, lower, starts_with_mark
from ..core.spelling_table import AS_WRITTEN, Spelling
from ..crf.optimize import owlqn
from .clitic_clusters import CliticClusters, clusters_of
from .clitic_paths import MIN_HOST_CHARACTERS, PathFinder

Words = tuple[str, ...]

MIN_AFFIX_SHARE = 0.005  # of the distinct tokens with an affix's letters, that must have the affix
MAX_EXAMPLES = 25_000  # distinct tokens to fit the weights to, which bounds the time
L1, L2, ITERATIONS = 0.02, 0.3, 60


class Affix(NamedTuple):
    """What one end of a token stands for. In "haciéndolo", "éndolo" is the host's "endo" and "lo".

    Attributes:
        written: The letters in the token, folded.
        of_host: The letters that the host has in their place.
        clitics: The other words.
    """

    written: str = ""
    of_host: str = ""
    clitics: Words = ()


class _Path(NamedTuple):
    prefix: Affix
    host: str
    suffix: Affix


def _places(token: str, respelt: str, spelling: Spelling) -> range | dict[int, int]:
    """For each place where the respelt token can be cut, the same place in the token."""
    return range(len(token) + 1) if respelt == token else spelling.places(token)


def written_like(token: str, words: Sequence[str], spelling: Spelling = AS_WRITTEN) -> Words:
    """The words in the token's very letters where it has them, and else with its capitals."""
    token = compose(token) if spelling.composes else token
    respelt = spelling(token)
    folded, places = fold_token(respelt), _places(token, respelt, spelling)
    written, done = [], 0
    for i, word in enumerate(words):
        letters = fold_token(spelling(word))
        start = folded.find(letters, max(done, i))
        if start in places and start + len(letters) in places and (i or not start):
            done = start + len(letters)
            written.append(token[places[start] : places[done]])
        elif token.isupper() and len(token) > 1:
            written.append(word.upper())
        else:
            written.append(word[0].upper() + word[1:] if token[0].isupper() and not i else word)
    return tuple(written)


class CliticSplitter:
    """Splits a token as the corpus mostly did or, if it is new, as its likeliest path does.

    It never changes, so threads may share it.

    Args:
        prefixes: The affixes that may start a token.
        suffixes: Those that may end one.
        seen: The words of the corpus's folded tokens. It is empty for a token of one word.
        hosts: For each folded word, its commonest class, and how many distinct tokens it hosts.
        weights: Those of the features.
        spelling: That in which tokens are folded.
        clusters: The grammar of double clitics, which goes before the paths.
    """

    def __init__(
        self,
        prefixes: Iterable[Affix],
        suffixes: Iterable[Affix],
        seen: dict[str, Words],
        hosts: dict[str, tuple[str, int]],
        weights: dict[str, float],
        spelling: Spelling,
        clusters: CliticClusters | None,
    ) -> None:
        self.spelling, self.clusters = spelling, clusters
        self.prefixes, self.suffixes = sorted(prefixes), sorted(suffixes)
        self.seen, self.hosts, self.weights = seen, hosts, weights
        self._finder = PathFinder(self.prefixes, self.suffixes, hosts)

    def __reduce__(self) -> tuple[Any, ...]:
        return CliticSplitter.from_payload, (self.to_payload(),)

    def __call__(self, token: str) -> Words:
        """The token's words, or the token alone."""
        folded = self.fold(token)
        words = self.seen.get(folded)
        if words is None:
            words = self._cluster(token, folded) or self._best_words(token, folded)
        return written_like(token, words, self.spelling) if words else (token,)

    def fold(self, token: str) -> str:
        """The form under which a token is looked up."""
        return fold_token(self.spelling(token))

    def has_cluster(self, token: str) -> bool:
        """Whether a token is new, and its words come from the grammar of double clitics."""
        folded = self.fold(token)
        return folded not in self.seen and bool(self._cluster(token, folded))

    def _cluster(self, token: str, folded: str) -> Words:
        """The words of a token that has a cluster of clitics, in lower case, or else none."""
        words = self.clusters.words(folded) if self.clusters else ()
        # Other capitals mark a name, as in "Palmas-TO".
        return words if words and (token[1:].islower() or token.isupper()) else ()

    def _best_words(self, token: str, folded: str) -> Words:
        """Those of the likeliest path, or none if that leaves the token whole."""
        if len(paths := self._finder.paths(folded)) == 1:
            return ()
        respelt = self.spelling(token)
        best_prefix, _, best_suffix = self._finder.best(respelt, paths, self.weights)
        prefix, suffix = Affix(*best_prefix), Affix(*best_suffix)
        start, end = len(prefix.written), len(folded) - len(suffix.written)
        places = _places(token, respelt, self.spelling)
        if end - start == len(folded) or not (start in places and end in places):
            return ()
        host = prefix.of_host + token[places[start] : places[end]] + suffix.of_host
        words = (
            *prefix.clitics,
            compose(host) if self.spelling.composes else host,
            *suffix.clitics,
        )
        return () if self.spelling.composes and any(map(starts_with_mark, words)) else words

    def cut(self, token: str) -> Words:
        """The token's words if they spell it, as a tokenizer needs, or else the token alone."""
        words = self(token)
        return words if "".join(words) == token else (token,)

    def may_split(self, folded: str) -> bool:
        """Whether a folded token has an affix or a cluster, as a new one must to be split."""
        if len(self._finder.paths(folded)) > 1:
            return True
        return self.clusters is not None and bool(self.clusters.words(folded))

    @classmethod
    def fit(
        cls, tokens: Mapping[tuple[str, Words], int], classes: Mapping[str, str], lang: str = "xx"
    ) -> "CliticSplitter":
        """Learn from each distinct token once, since new tokens are like the rare ones.

        `tokens` counts each token with each sequence of words, and `classes` gives the commonest
        part of speech of any of the words. `lang` chooses the spelling and the clusters.
        """
        votes: defaultdict[str, Counter[Words]] = defaultdict(Counter)
        spelling, respelt = spelling_of(lang), {}
        classes = {fold_token(spelling(word)): kind for word, kind in classes.items()}
        for (token, words), count in sorted(tokens.items()):
            token = spelling(token)
            respelt[fold_token(token)] = token
            votes[fold_token(token)][tuple(map(lower, words)) if words[1:] else ()] += count
        usual = {folded: counts.most_common(1)[0][0] for folded, counts in votes.items()}
        gold = {folded: _path_of(folded, words, spelling) for folded, words in usual.items()}
        hosts = Counter(path.host for path in gold.values())
        regular = [  # unlike "pelo" for "por o", which has too little of its host to show an affix
            path
            for folded, path in gold.items()
            if len(folded) - len(path.prefix.written + path.suffix.written) >= MIN_HOST_CHARACTERS
        ]
        prefixes = _drop_rare((path.prefix for path in regular), gold, lambda n: slice(n))
        suffixes = _drop_rare((path.suffix for path in regular), gold, lambda n: slice(-n, None))
        lexicon = {host: (classes.get(host, ""), count) for host, count in hosts.items()}
        splitter = cls(prefixes, suffixes, {}, lexicon, {}, spelling, clusters_of(lang))
        examples = []
        for folded, words in usual.items():
            paths = splitter._finder.paths(folded)
            if words or paths[1:] or splitter._cluster(folded, folded):
                splitter.seen[folded] = words
            if paths[1:] and gold[folded] in paths:
                examples.append((respelt[folded], paths, paths.index(gold[folded])))
        examples = examples[:: len(examples) // MAX_EXAMPLES + 1]
        splitter.weights = splitter._fit_weights(examples) if examples else {}
        return splitter

    def _fit_weights(self, examples: list[tuple[str, list[Any], int]]) -> dict[str, float]:
        """Maximise the likelihood of each token's right path."""
        numbers: dict[str, int] = {}
        features_of = self._finder.features
        rows = [
            [numbers.setdefault(n, len(numbers)) for n in features_of(token, p, paths[i][1])]
            for token, paths, i in examples
            for p in paths
        ]
        features, lengths = np.concatenate(rows), np.array(list(map(len, rows)))
        sizes = np.array([len(paths) for _, paths, _ in examples])
        row_starts, firsts = lengths.cumsum() - lengths, sizes.cumsum() - sizes
        right = firsts + [i for _, _, i in examples]

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            scores = np.add.reduceat(weights[features], row_starts)
            scores -= np.logaddexp.reduceat(scores, firsts).repeat(sizes)
            errors = np.exp(scores)
            errors[right] -= 1
            return -scores[right].sum(), np.bincount(features, errors.repeat(lengths))

        weights = np.zeros(len(numbers))
        for better, _ in islice(owlqn(loss, len(numbers), L1, L2), ITERATIONS):
            weights = better
        return {name: w for name, w in zip(numbers, weights.round(3).tolist(), strict=True) if w}

    def to_payload(self) -> dict[str, Any]:
        """The model as plain data."""
        names = "prefixes", "suffixes", "seen", "hosts", "weights"
        return {name: getattr(self, name) for name in names} | {
            "spelling": self.spelling.to_payload(),
            "clusters": self.clusters and self.clusters.to_payload(),
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "CliticSplitter":
        """Check and rebuild what `to_payload` gave."""
        prefixes, suffixes = (
            [
                Affix(checked_word(written), str(of_host), tuple(map(checked_word, clitics)))
                for written, of_host, clitics in payload[name]
            ]
            for name in ("prefixes", "suffixes")
        )
        seen = {token: checked_words(words) for token, words in payload["seen"].items()}
        hosts = {host: (str(kind), int(n)) for host, (kind, n) in payload["hosts"].items()}
        weights = {name: float(weight) for name, weight in payload["weights"].items()}
        spelling = Spelling.from_payload(payload["spelling"])
        clusters = CliticClusters(**payload["clusters"]) if payload["clusters"] else None
        return cls(prefixes, suffixes, seen, hosts, weights, spelling, clusters)


def checked_words(words: Sequence[str]) -> Words:
    """The words of a contraction, or none, as a tuple. Anything else raises a ValueError."""
    if isinstance(words, str) or len(words) == 1:
        raise ValueError(f"Expected a list of two words or more, or an empty one; got {words!r}.")
    return tuple(map(checked_word, words))


def checked_word(word: str) -> str:
    """The word, or a ValueError if it is none."""
    if not (isinstance(word, str) and word and word == " ".join(word.split())):
        raise ValueError(f"Expected a word, with no whitespace around it; got {word!r}.")
    return word


def _drop_rare(
    affixes: Iterable[Affix], tokens: Collection[str], end: Callable[[int], slice]
) -> list[Affix]:
    """Drop rare affixes. They come from slips or irregular forms, and would slow the search."""
    counts = Counter(affix for affix in affixes if affix.written)
    ends = map(end, {len(affix.written) for affix in counts})
    matches = Counter(token[part] for part in ends for token in tokens)
    return [affix for affix, n in counts.items() if n >= MIN_AFFIX_SHARE * matches[affix.written]]


def _path_of(folded: str, words: Words, spelling: Spelling) -> _Path:
    """The longest word is the host. It keeps the longest stretch that it shares with the token."""
    if not words:
        return _Path(Affix(), folded, Affix())
    respelt = [spelling(word) for word in words]
    i = respelt.index(max(respelt, key=len))
    host = fold_token(respelt[i])
    if fold_token("".join(respelt)) == folded:
        start, at, size = sum(map(len, respelt[:i])), 0, len(host)
    else:
        start, at, size = SequenceMatcher(None, folded, host).find_longest_match()
    prefix = Affix(folded[:start], host[:at], words[:i])
    return _Path(prefix, host, Affix(folded[start + size :], host[at + size :], words[i + 1 :]))
