"""The screen that runs before hmm_tagger's search."""

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc
from tagging import SAMPLE, tags, trained

from spacy_hmm.docio.batch import Batch
from spacy_hmm.formats import read_docs
from spacy_hmm.hmm import WordHMM
from spacy_hmm.hmm.estimate import neighbours as table
from spacy_hmm.lattice.sparse import Lattice


def salad(vocab, n_words, seed=0):
    """Runs of the sample's words, with a few that no model knows."""
    random = np.random.default_rng(seed)
    words = [token.text for doc in read_docs(SAMPLE, vocab) for token in doc]
    starts = random.integers(len(words) - 4, size=n_words // 4)
    chosen = [word for start in starts for word in words[start : start + 4]]
    return [word + "ish" * (random.random() < 0.1) for word in chosen]


def neighbours_of(tagger):
    hmm, edge = tagger.hmm, len(tagger.hmm.states)
    words = Batch([Doc(tagger.vocab, ["?"])])
    scores, states = tagger.trained.scores(words, words.boundaries), range(edge + 1)
    transitions = np.float32([[scores.transition(0, 0, b, c) for c in states] for b in states])
    return table.neighbours(hmm.counts, hmm.vocabulary, transitions, hmm.settings.lexicalised)


def test_a_common_word_speaks_for_itself():
    corpus = 300 * ["a/D cat/N"] + 100 * ["a/D big/J cat/N"] + 400 * ["the/D big/J dog/N"]
    _, tagger = trained(corpus, order=1)
    found, forms = neighbours_of(tagger), tagger.hmm.vocabulary.forms
    d, j, n = range(3)
    row = {form: 4 + forms.index(form) for form in forms}
    prior = np.array([800, 500, 800]) / 2100
    following, preceding = (np.exp(side / table.STEPS_PER_NAT) * prior for side in found[:2])
    assert following[row["a"], [j, n]] == pytest.approx([0.25, 0.75], abs=0.04)
    assert following[row["the"], [j, n]] == pytest.approx([1, 0], abs=0.06)
    assert preceding[row["cat"], [d, j]] == pytest.approx([0.75, 0.25], abs=0.04)
    assert following[row["dog"], d] == pytest.approx(1, abs=0.06)  # across the sentence's end
    assert found.ending[row["dog"]] > 3 > -3 > found.ending[row["the"]]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("beam", [2, 4, 8])
def test_the_path_is_the_best_among_what_a_plain_screen_keeps(seed, beam):
    nlp, tagger = trained(order=1, lexicalised=False, guesser=False)
    found, edge = neighbours_of(tagger), len(tagger.hmm.states)
    words = [word for word in salad(nlp.vocab, 400, seed) if tagger.knows(word)]
    batch = Batch([Doc(nlp.vocab, words)])
    plain = tagger.hmm.scores(batch.keys, batch.boundaries, batch.text)
    emissions = np.array(
        [[plain.emission(i, 0, c, False) for c in range(edge)] for i in range(len(words))]
    )
    ranks = np.log(emissions * found.inner)
    listed = ranks >= ranks.max(axis=1, keepdims=True) - 8
    weights = listed * emissions * found.inner
    rows = np.r_[edge, weights.argmax(axis=1), edge]
    trust = np.r_[1, weights.max(axis=1) / weights.sum(axis=1), 1][:, None] / table.STEPS_PER_NAT
    estimates = (trust * found.following[rows])[:-2] + (trust * found.preceding[rows])[2:] + ranks
    estimates[ranks < ranks.max(axis=1, keepdims=True) - beam] = -np.inf
    kept = estimates >= estimates.max(axis=1, keepdims=True) - 0.6 * beam
    seen = np.zeros_like(kept)
    for doc in read_docs(SAMPLE, nlp.vocab):
        for token in doc:
            state = tagger.hmm.states.index((token.tag_, token.pos_, ""))
            seen[np.array(words) == token.text, state] = True
    kept |= seen & (ranks >= ranks.max(axis=1, keepdims=True) - 1.5)
    opening = np.log((listed * emissions) @ found.opening / weights.sum(axis=1))
    boundaries = batch.boundaries.copy()
    boundaries[1:-1] = np.where(found.ending[rows[1:-2]] + opening[1:] < -0.6 * beam, -1, 0)
    assert kept.sum() < np.isfinite(estimates).sum()
    assert beam == 8 or {-1, 0} <= set(boundaries)

    masks = {"masks": np.arange(len(words)), "allowed": kept}
    expected = Lattice(plain, boundaries, beam=beam, **masks).best_path()
    path = Lattice(
        tagger.trained.scores(batch, batch.boundaries), batch.boundaries, beam=beam
    ).best_path()
    assert path.tolist() == expected.tolist()


@pytest.mark.parametrize("n_words", [5, 128, 129, 300])
def test_a_search_that_meets_a_dead_end_starts_again_from_its_first_block(n_words):
    _, tagger = trained(3 * [" ".join(9 * ["x/A"])] + 2 * [" ".join(9 * ["x/B"])])
    never_changing = np.array([[1, 0, 1], [0, 1, 1], [1, 1, 1]], bool)
    hmm = WordHMM(tagger.hmm.counts, tagger.hmm.settings, tagger.hmm.key_of, never_changing)
    batch = Batch([Doc(tagger.vocab, n_words * ["x"], sent_starts=[1] + (n_words - 1) * [-1])])
    scores = hmm.scores(batch.keys, batch.boundaries, batch.text, screen=True)

    def path(**rules):
        return Lattice(scores, batch.boundaries, beam=8, max_states=2, **rules).best_path().tolist()

    assert path() == n_words * [0]
    masks = np.r_[np.full(n_words - 1, -1), 0]
    assert path(masks=masks, allowed=np.array([[False, True]])) == n_words * [1]


def test_it_changes_few_tags_and_none_under_a_wide_beam():
    def found(**config):
        nlp = spacy.blank("en")
        nlp.add_pipe("hmm_tagger", config=config)
        return np.array(tags(nlp(Doc(nlp.vocab, salad(nlp.vocab, 4000)))))

    assert 0 < (found() != found(screen=False)).mean() < 0.02
    assert np.array_equal(found(beam=9), found(beam=9, screen=False))


@pytest.mark.parametrize("screen", [True, False])
def test_every_way_of_tagging_agrees(screen):
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("hmm_tagger", config={"screen": screen})
    words = salad(nlp.vocab, 40_000)  # more than is screened at once
    words[::37], words[1000:1200] = ["\n"] * len(words[::37]), map(str.lower, words[1000:1200])

    def found(tag):
        docs = [Doc(nlp.vocab, words[k : k + 100]) for k in range(0, len(words), 100)]
        return [tags(doc) for doc in tag(docs)]

    def in_one_batch(docs):
        return tagger.pipe(docs, batch_size=len(docs))

    expected = found(lambda docs: map(tagger, docs))
    assert found(in_one_batch) == expected
    tagger.n_threads = 3
    assert found(in_one_batch) == expected
    tagger.n_threads, tagger.overwrite = 1, False
    assert found(in_one_batch) == expected
    doc = tagger(Doc(nlp.vocab, words[:1000]))
    assert tagger.nbest(doc, 1)[0][0] == tags(doc)
    assert not tagger.mistakes([doc]).any()


def test_a_rule_is_not_screened_out_and_speaks_to_its_neighbours():
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("hmm_tagger")
    assert tags(nlp("They saw the fly"))[2:] == ["DT", "NN"]
    tagger.add_word("the", ["MD"])
    assert tags(nlp("They saw the fly"))[2:] == ["MD", "VB"]


def test_it_lets_corrections_through(corpora):
    nlp, tagger = trained(corpora / "en_ewt-ud-train.conllu")
    corrections = list(read_docs(corpora / "en_ewt-ud-dev.conllu", nlp.vocab))[:400]
    assert tagger.learn(corrections, weight=100) == []
