"""The HMM against its definition: probabilities from plain dicts, and every path listed."""

import math
import random
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp
from spacy.tokens import Doc
from tagging import tags, trained

import spacy_hmm
from spacy_hmm.hmm.estimate.counts import distinct
from spacy_hmm.hmm.estimate.smoothing import Rows, good_turing
from spacy_hmm.hmm.estimate.sparse_rows import row_sizes
from spacy_hmm.hmm.guess.char_lm import CharLM
from spacy_hmm.hmm.guess.softmax import Softmax
from spacy_hmm.hmm.search.boundary_examples import GapRecorder

EXACT = {"beam": None, "max_states": None}
STATES = [("A", "NOUN"), ("A", "VERB"), ("B", "NOUN"), ("C", "ADJ")]
WORDS = ["ab", "Ab", "cab", "dog", "dogs", "7"]
EDGE = None


def random_corpus(rng):
    sentences = [
        [(rng.choice(WORDS[: rng.randint(2, 6)]), rng.choice(STATES)) for _ in range(length)]
        for length in rng.choices(range(1, 6), k=40)
    ]
    return sentences, [" ".join(f"{w}/{t}/{p}" for w, (t, p) in line) for line in sentences]


class Definition:
    """The lexicalised model with opaque words and Witten-Bell smoothing, written out slowly."""

    def __init__(self, sentences, order, k):
        self.order, self.k, self.seen = order, k, defaultdict(Counter)
        self.n_words = len({word for line in sentences for word, _ in line})
        pairs = Counter(pair for line in sentences for pair in line)
        words = Counter(word for line in sentences for word, _ in line)
        for line in sentences:
            states = [EDGE, *(state for _, state in line), EDGE]
            for before, (word, state), after in zip(states, line, states[2:], strict=False):
                is_stray = pairs[word, state] <= 2 and 4 * pairs[word, state] < words[word]
                for context in self.contexts(before, state, word):
                    if not (is_stray and context[0].endswith("w")):
                        self.seen[context][after] += 1
                self.seen["emit", state][word] += 1
                if not is_stray:
                    self.seen["emit", before, state][word] += 1
            self.seen["1",][states[1]] += 1
            self.seen["2", EDGE][states[1]] += 1

    def contexts(self, a, b, word):
        first = [("1",), ("2", b), ("2w", b, word)]
        return first if self.order == 1 else [*first[:2], ("3", a, b), first[2], ("3w", a, b, word)]

    def mix(self, context, outcome, lower):
        seen = self.seen[context]
        if seen.total() < (5 if context[0] == "3w" else 1):
            return lower
        return (seen[outcome] + self.k * len(seen) * lower) / (seen.total() + self.k * len(seen))

    def transition(self, a, b, word, c):
        p = self.mix(("1",), c, 1 / 5)
        if b is EDGE:
            p /= 1 - self.mix(("1",), EDGE, 1 / 5)
        for context in self.contexts(a, b, word)[1:]:
            p = self.mix(context, c, p)
        return p

    def emission(self, b, c, word):
        return self.mix(("emit", b, c), word, self.mix(("emit", c), word, 1 / (self.n_words + 1)))


def biases_of(tagger, doc):
    """What the boundary model adds to each open gap, summed from its features' weights."""
    batch, weights = tagger.trained.read([doc]), tagger.hmm.boundary_model.weights
    recorder, weight_of = GapRecorder(weights), dict(zip(*weights[:2], strict=True))
    hmm = tagger.hmm.with_boundary_model(recorder)
    hmm.scores(batch.keys, batch.boundaries, batch.text, spacing=batch.spacing)
    gaps, n_features, features = recorder.recorded()
    values = [weight_of.get(feature, 0) for feature in features]
    return np.bincount(gaps.repeat(n_features), values, len(doc))


def every_path(doc, options, transition, emission, biases):
    """`transition(i, a, b, c)` leaves word i, and `emission(i, b, c)` gives it."""
    known = [{True: [True], False: [False], None: [True, False]}[t.is_sent_start] for t in doc]
    for states, starts in product(product(*options), product(*known)):
        p, a, b = 1.0, EDGE, EDGE
        for i, (c, start) in enumerate(zip(states, starts, strict=True)):
            if start and i:
                p, a, b = p * transition(i - 1, a, b, EDGE), EDGE, EDGE
            p *= transition(max(i - 1, 0), a, b, c) * emission(i, b, c)
            a, b = b, c
        yield states, math.log(p * transition(len(doc) - 1, a, b, EDGE)) + np.dot(starts, biases)


def assert_agrees(tagger, doc, paths):
    total = logsumexp([score for _, score in paths])
    marginals, best = np.zeros((len(doc), len(tagger.labels))), defaultdict(lambda: -math.inf)
    for states, score in paths:
        shown = tuple(tag for tag, _ in states)
        marginals[range(len(doc)), list(map(tagger.labels.index, shown))] += math.exp(score - total)
        best[shown] = max(best[shown], score - total)
    assert tagger.marginals(doc) == pytest.approx(marginals, abs=1e-5)
    found = tagger.nbest(doc, 1000)
    assert {tuple(shown): score for shown, score in found} == pytest.approx(dict(best), abs=1e-4)
    assert [score for _, score in found] == pytest.approx(sorted(best.values())[::-1], abs=1e-4)
    assert tagger.nbest(doc, 3) == found[:3]
    tagger(doc)
    assert tags(doc) == found[0][0]
    written = tuple((token.tag_, token.pos_) for token in doc)
    top = max(score for _, score in paths)
    assert max(score for states, score in paths if states == written) == pytest.approx(top)


def random_doc(rng, vocab):
    words = rng.choices([*WORDS, "new"], k=rng.randint(1, 4))
    starts = [True, *rng.choices([True, False, None], k=len(words) - 1)]
    return Doc(vocab, words=words, sent_starts=starts)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_the_definition_on_every_path(order, seed):
    rng = random.Random(seed)
    sentences, lines = random_corpus(rng)
    smoothing = {"name": "witten_bell", "k": 1.5}
    nlp, tagger = trained(lines, order=order, guesser=False, smoothing=smoothing, **EXACT)
    model, doc = Definition(sentences, order, 1.5), random_doc(rng, nlp.vocab)
    scorers = (
        lambda i, a, b, c: model.transition(a, b, doc[i].text, c),
        lambda i, b, c: model.emission(b, c, doc[i].text),
    )
    options, biases = [STATES] * len(doc), biases_of(tagger, doc)
    assert_agrees(tagger, doc, list(every_path(doc, options, *scorers, biases)))
    total = logsumexp([score for _, score in every_path(doc, options, *scorers, 0 * biases)])
    spelling = sum(tagger.hmm.log_spelling(token.text) for token in doc)
    assert tagger.log_likelihood(doc) == pytest.approx(total + spelling, abs=1e-4)

    tagger.add_word(doc[0].text, ["A", "C"])
    tagger.add_pattern([{"LENGTH": 3}], forbid=["C"])
    options = [
        [
            state
            for state in STATES
            if not (token.text == doc[0].text and state[0] == "B")
            and not (len(token) == 3 and state[0] == "C")
        ]
        for token in doc
    ]
    assert_agrees(tagger, doc, list(every_path(doc, options, *scorers, biases)))


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("smoothing", ["witten_bell", "add_k", "good_turing"])
@pytest.mark.parametrize("seed", range(3))
def test_the_search_is_exact_with_the_guesser_too(order, smoothing, seed):
    rng = random.Random(seed)
    nlp, tagger = trained(random_corpus(rng)[1], order=order, smoothing=smoothing, **EXACT)
    doc = random_doc(rng, nlp.vocab)
    states = [state[:2] for state in tagger.hmm.states]  # with those for punctuation and digits
    scores, number = tagger.problem([doc]).scores, [*states, EDGE].index
    paths = every_path(
        doc,
        [[s for s in states if scores.emission(i, 0, number(s), False)] for i in range(len(doc))],
        lambda i, *states: scores.transition(i, *map(number, states)),
        lambda i, *states: scores.emission(i, *map(number, states), False),
        biases_of(tagger, doc),
    )
    assert_agrees(tagger, doc, list(paths))


@pytest.mark.parametrize("smoothing", ["witten_bell", "add_k", "good_turing", "none"])
def test_distributions_sum_to_one(smoothing):
    nlp, tagger = trained(random_corpus(random.Random(0))[1], smoothing=smoothing, guesser=False)
    scores = tagger.problem([Doc(nlp.vocab, words=[*WORDS, "unknown"])]).scores
    for a, b in product(range(5), range(4)):
        for i in range(scores.n_tokens):
            assert sum(scores.transition(i, a, b, c) for c in range(5)) == pytest.approx(1)
        assert sum(scores.emission(i, a, b, False) for i in range(7)) == pytest.approx(1)


def test_what_is_pruned_from_a_context_goes_to_its_backoff():
    nlp, tagger = trained(random_corpus(random.Random(0))[1], guesser=False)
    hmm, batch = tagger.hmm, tagger.trained.read([Doc(nlp.vocab, words=[*WORDS, "unknown"])])
    pruned = hmm.with_counts(hmm.counts, settings=replace(hmm.settings, least_count=3))
    assert len(pruned._tables.cells) < len(hmm._tables.cells)
    scores = pruned.scores(batch.keys, batch.boundaries, batch.text)
    for a, b in product(range(5), range(4)):
        for i in range(scores.n_tokens):
            assert sum(scores.transition(i, a, b, c) for c in range(5)) == pytest.approx(1)
        assert sum(scores.emission(i, a, b, False) for i in range(7)) == pytest.approx(1)


@pytest.mark.parametrize(("smoothing", "k"), [("none", 0), ({"name": "add_k", "k": 1}, 1)])
def test_the_textbook_model_is_a_setting(smoothing, k):
    corpus = ["x/A y/B", "x/A x/A y/B", "y/B x/B"]
    nlp, tagger = trained(corpus, order=1, lexicalised=False, guesser=False, smoothing=smoothing)
    scores = tagger.problem([Doc(nlp.vocab, words=["x", "y"])]).scores
    a, b, edge = range(3)
    assert scores.transition(0, edge, a, b) == pytest.approx((2 + k) / (3 + 3 * k))
    assert scores.transition(1, a, b, edge) == pytest.approx((3 + k) / (4 + 3 * k))
    assert scores.emission(1, a, b, False) == pytest.approx((3 + k) / (4 + 3 * k))


def test_text_that_maximum_likelihood_rules_out_still_gets_tags():
    nlp, _ = trained(["x/A y/B"], smoothing="none")
    assert tags(nlp("y x x unseen y"))[:3] == ["B", "A", "A"]


def test_agreement_carries_over_to_tags_never_seen_together():
    pairs = [f"a{n}{c}/A{n}{c} n{n}{c}/N{n}{c}" for n in "SP" for c in "12345"]
    nlp, tagger = trained([*pairs[:-1], "aP5/AP5", "nP5/NP5"])
    scores = tagger.problem([nlp("aP5")]).scores
    adjective, agreeing, other = (tagger.labels.index(tag) for tag in ("AP5", "NP5", "NS4"))
    odds = [scores.transition(0, 20, adjective, noun) for noun in (agreeing, other)]
    assert odds[0] > 5 * odds[1]


def test_good_turing_follows_the_counts_of_counts():
    counts = np.repeat([1.0, 2, 3, 4], [144, 36, 16, 9])  # N(c) = 144 / c^2
    own = good_turing(Rows("bigram", np.zeros(len(counts), int), counts, 1000)) * counts.sum()
    assert own[[0, 144]] == pytest.approx([2 * 36 / 144, 3 * 16 / 36])


def test_a_registered_smoothing_is_used_saved_and_checked():
    @spacy_hmm.smoothers.register("test_share")
    def share(rows, kept=0.5):
        return kept * rows.with_prior(0)

    nlp, tagger = trained(["x/A y/B"], smoothing="test_share", guesser=False, lexicalised=False)
    assert tagger.problem([nlp("x")]).scores.emission(0, 2, 0, False) == pytest.approx(2 / 3)
    assert tagger.trained.to_payload()["settings"]["smoothing"] == {
        "name": "test_share",
        "kept": 0.5,
    }
    with pytest.raises(ValueError, match="wrong probabilities"):
        trained(["x/A y/B"], smoothing={"name": "test_share", "kept": 2})


def test_the_guesser_descends_the_gradient_of_cross_entropy():
    features, units = np.uint32([5, 5, 5, 5, 9, 9, 9]), np.int16([0, 1, 2, 4, 1, 4, 5])
    values, rate, damping = np.float32([0.3, -0.2, 0.5, 0.1, 1.0, -0.4, 0.7]), 1e4, 1e12
    parts = np.int16([[1, 2], [1, 0], [0, 0]])

    def loss(weights):
        sums = np.bincount(units, weights)
        logits = sums[:3] + sums[3:][parts].sum(axis=1)
        return logsumexp(logits) - 0.25 * logits[0] - 0.75 * logits[2]

    example = np.intp([0, 2]), np.uint32([5, 9]), np.int64([0, 2]), np.int64([0, 2])
    softmax = Softmax(features, units, values, parts)
    stepped = softmax.fit(*example, np.array([0.25, 0.75]), np.int64([0]), rate, rate, damping)
    numeric = [(loss(values + step) - loss(values - step)) / 2e-4 for step in 1e-4 * np.eye(7)]
    assert (values - stepped) * damping**0.5 / rate == pytest.approx(numeric, abs=1e-4)


def test_spellings_share_at_most_all_the_probability():
    letters = CharLM(["ab", "ba", "aab", "b"] * 50)
    forms = ("".join(form) for length in range(8) for form in product("ab", repeat=length))
    assert 0.99 < sum(math.exp(letters.log_probability(form)) for form in forms) <= 1


def test_no_two_items_of_a_row_share_a_cell():
    rng = np.random.default_rng(0)
    rows = [rng.choice(4001, length, replace=False) for length in rng.integers(0, 90, 200)]
    sizes = row_sizes(np.cumsum([0, *map(len, rows)]), np.concatenate(rows))
    assert all(len(set(row % size)) == len(row) for row, size in zip(rows, sizes, strict=True))


@pytest.mark.parametrize("size", [0, 1, 255, 256])
@pytest.mark.parametrize("highest", [3, 2**54 - 1, 2**54, 2**55 - 1, 2**55, 2**63 - 1])
def test_distinct_keys_are_those_of_numpy_with_or_without_room_for_their_places(size, highest):
    keys = np.random.default_rng(0).choice([0, 1, highest - 1, highest], size)
    for found, expected in zip(distinct(keys), np.unique(keys, return_inverse=True), strict=True):
        assert found.tolist() == expected.tolist()
