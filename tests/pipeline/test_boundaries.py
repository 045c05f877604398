"""The model of where sentences end: its conventions, its training, and the bundled weights."""

import random
from itertools import product

import numpy as np
import pytest
import spacy
from scipy.optimize import minimize
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.vocab import Vocab

import spacy_hmm
from spacy_hmm.hmm import Counts, HMMSettings, WordHMM
from spacy_hmm.hmm.search.boundary_examples import boundary_odds
from spacy_hmm.hmm.search.boundary_weights import BoundaryWeights
from spacy_hmm.pipeline.models.boundaries import TEMPERATURE, Gaps, fit_weights

NOUNS, VERBS = ["mira", "tola", "benu", "saki", "rano"], ["dovet", "kalit", "pemut"]


def made_up_sentence(rng, vocab, stop, inner=()):
    words = [rng.choice(NOUNS).title(), rng.choice(VERBS), *inner, rng.choice(NOUNS), stop]
    tags = ["NOUN", "VERB", *("PUNCT" if w == "." else "NOUN" for w in inner), "NOUN", "PUNCT"]
    spaces = [following not in (".", stop) for following in words[1:]] + [True]
    starts = [True] + [False] * (len(words) - 1)
    return Doc(vocab, words, spaces, tags=tags, pos=tags, sent_starts=starts)


def trained(factory, docs):
    nlp = spacy.blank("xx")
    nlp.add_pipe(factory, config={"sentences": True}).train(iter(docs), nlp)
    return nlp


def assert_finds(nlp, sentences):
    assert [each.text_with_ws for each in nlp("".join(sentences)).sents] == sentences


@pytest.fixture(scope="module", params=["hmm_tagger", "crf_tagger"])
def with_only_periods(request):
    rng, vocab = random.Random(0), Vocab()
    return trained(request.param, [made_up_sentence(rng, vocab, ".") for _ in range(1200)])


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mira dovet tola? ", "Benu kalit saki! ", "Rano pemut mira."],
        ["Mira dovet tola؟ ", "Benu kalit saki। ", "Rano pemut mira."],
        ["“Mira dovet tola!” ", "Benu kalit saki."],
        ["— Mira dovet tola. ", "— Benu kalit saki."],
        ["1. Mira dovet tola\n", "2. Benu kalit saki"],
        ["• Mira dovet tola\n", "• Benu kalit saki"],
        ["Mira dovet tola.² ", "Benu kalit saki."],
        ["Mira dovet pgs. 12 tola. ", "Benu kalit saki."],
    ],
)
def test_conventions_hold_where_a_corpus_shows_nothing(with_only_periods, sentences):
    words = "".join(sentences).replace(".²", " . ²")  # which spaCy's tokenizer would leave joined
    tokens = [token.text for token in with_only_periods.make_doc(words)]
    tokens, spaces = spacy.util.get_words_and_spaces(tokens, "".join(sentences))
    doc = with_only_periods(Doc(with_only_periods.vocab, tokens, spaces))
    assert [each.text_with_ws for each in doc.sents] == sentences


@pytest.mark.parametrize("factory", ["hmm_tagger", "crf_tagger"])
def test_training_learns_a_title_that_the_tags_cannot_show(factory, tmp_path):
    """The title and its stop have the tags that end a sentence, and a name follows them."""
    rng, vocab = random.Random(0), Vocab()

    def sentence():
        inner = ["domu", ".", rng.choice(NOUNS).title(), rng.choice(VERBS)]
        return made_up_sentence(rng, vocab, ".", inner if rng.random() < 0.1 else ())

    docs, text = [sentence() for _ in range(1200)], "Mira dovet domu. Tola kalit benu. "
    assert len(list(trained(factory, docs[:100])(text).sents)) == 2  # too few to fit to
    trained(factory, docs).to_disk(tmp_path)
    assert_finds(spacy.load(tmp_path), [text, "Saki pemut rano. ", "Tola kalit benu."])


def test_the_odds_of_a_boundary_are_those_of_every_path():
    """They sum over one word before the gap and two after it, so in such a text they are exact."""
    rng = random.Random(0)
    words, states = ["a", "b", "c"], [("X",), ("Y",)]
    ids = np.array([rng.randrange(3) for _ in range(3000)])
    labels = np.array([rng.randrange(2) for _ in ids], np.int32)
    starts = np.array([1, *(1 if rng.random() < 0.3 else -1 for _ in ids[1:]), 1], np.int8)
    counts = Counts.of_sequence(words, ids, states, labels, starts)
    hmm, edge = WordHMM(counts, HMMSettings(guesser=False), get_string_id), len(states)

    for text in (["a", "b", "c"], ["c", "c", "a"]):
        boundaries = np.array([1, 0, -1, 1], np.int8)
        keys = np.array([get_string_id(word) for word in text], np.uint64)
        scores = hmm.scores(keys, boundaries, text.__getitem__)

        def probability(first, stop, scores=scores):
            total = 0
            for path in product(range(edge), repeat=stop - first):
                a, b, p = edge, edge, 1
                for i, c in enumerate(path, first):
                    p *= scores.transition(max(i - 1, 0), a, b, c) * scores.emission(i, b, c, False)
                    a, b = b, c
                total += p * scores.transition(stop - 1, a, b, edge)
            return total

        expected = np.log(probability(0, 1) * probability(1, 3) / probability(0, 3))
        assert boundary_odds(scores, boundaries, np.array([1])) == pytest.approx(expected, abs=1e-3)


def test_the_fit_is_the_optimum_that_scipy_finds():
    rng, prior, c2 = np.random.default_rng(0), {1: 2.0, 3: -1.0}, 0.5
    has = np.column_stack([np.ones(200, bool), rng.random((200, 4)) < 0.4])
    labels, odds, weights = rng.random(200) < 0.4, rng.normal(size=200), rng.random(200)
    gaps = Gaps(labels, odds, weights, has.sum(axis=1), has.nonzero()[1].astype(np.uint64))
    start = np.array([prior.get(key, 0) for key in range(5)])

    def loss(values):
        margins = np.where(labels, 1, -1) * (odds + has @ values) / TEMPERATURE
        changes = (values - start) / TEMPERATURE
        return weights @ np.logaddexp(0, -margins) + c2 * changes @ changes

    fitted = fit_weights([gaps], BoundaryWeights.of(prior, slack=8), c1=0, c2=c2)
    assert fitted.values == pytest.approx(minimize(loss, start).x, abs=0.01)


@pytest.fixture(scope="module", params=["en", None])
def english(request):
    return spacy_hmm.load(request.param)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Lindqvist et al. showed it in Tab. 3 and Eq. 12. ", "Next came more."],
        ["Steps:\n", "1. Open the lid\n", "2. Pour it in\n\n", "- eggs\n", "- milk"],
        ['"Where to?" Marta asked. ', '"Home!" he said.'],
        ["It rained.[4] ", "We left.", "It was late."],
        ["Preheat the oven to 350 degrees F. ", "Mix the flour and the salt."],
        ["John F. Kennedy met Gen. Okoye at 5 p.m. ", "He left."],
        ["She read The Old Man and the Sea twice."],
        ["Write to ana@example.org Monday morning."],
        ["The risk rises.4-6 ", "Older people suffer most."],
        ["Sales rose 5%.", "The board was glad."],
        ["### 2.1. Data sources\n\n", "XLIII. The tenant pays."],
        ['They joined the " Lone Star Ensemble ".'],
    ],
)
def test_english_as_people_write_it(english, sentences):
    assert_finds(english, sentences)


@pytest.mark.parametrize(
    "sentences",
    [
        ["“你怎么来了？”她惊讶地问。", "“我来看看你。”"],
        ["地点不变. ", "你能来吗? ", "谢谢!"],
        ["我们发布了 Python 版本。", "10 月还会更新。"],
        ["她喊着“加油！”冲了过去。"],
        ["我读过《快跑！小马》这本书。"],
    ],
)
def test_chinese_as_people_write_it(sentences):
    assert_finds(spacy_hmm.load("zh"), sentences)
