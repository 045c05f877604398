"""States as made of parts: agreement, shared forms, and combinations that a corpus lacks."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly
from scipy.sparse import csr_array
from spacy.tokens import Doc
from tagging import examples, model_bytes

from spacy_hmm.hmm.estimate.tag_similarity import DAMPING, PRIOR, by_tag_similarity, views_of

SAVED = Path(__file__).parents[1] / "saved"
CASES = {"Acc": "t", "Dat": "k", "Gen": "n", "Nom": "s", "Voc": "h"}
GENDERS = {"Fem": "a", "Masc": "o", "Neut": "e"}
STEMS = ["".join(letters) for letters in product("bdglmp", "iuy", "rvz")]


def state(pos, case, gender):
    return f"{pos[0]}-{gender[0]}-{case[0]}", pos, f"Case={case}|Gender={gender}"


def phrase(stem, case, gender):
    """Of a made-up language, whose articles show the case and whose nouns show the gender too."""
    article = CASES[case] + "u", (f"D-{case[0]}", "DET", f"Case={case}")
    return [article, (GENDERS[gender] + stem + CASES[case], state("NOUN", case, gender))]


def corpus_without_a_neuter_dative():
    rows = zip(STEMS * 3, 11 * [*product(CASES, GENDERS)], strict=False)
    phrases = [phrase(stem, *cell) for stem, cell in rows if cell[0] != "Voc"]
    phrases = [each for each in phrases if each[1][1] != state("NOUN", "Dat", "Neut")]
    return [*phrases, *(phrase("bir", "Voc", gender) for gender in GENDERS)]


def docs_of(vocab, sentences):
    for sentence in sentences:
        words, states = zip(*sentence, strict=True)
        tags, pos, morphs = map(list, zip(*states, strict=True))
        yield Doc(vocab, list(words), tags=tags, pos=pos, morphs=morphs)


def trained(sentences, **config):
    nlp = spacy.blank("xx")
    tagger = nlp.add_pipe("hmm_tagger", config={"morph": True, "new_states": True} | config)
    tagger.initialize(examples(list(docs_of(nlp.vocab, sentences))), nlp=nlp)
    return nlp, tagger


def states_of(doc):
    return [(token.tag_, token.pos_, str(token.morph)) for token in doc]


@pytest.mark.parametrize("factored", [True, False])
def test_scaling_by_kinds_is_scaling_of_the_whole_table(factored):
    random = np.random.default_rng(0)
    states = [state(*parts) for parts in product(["ADJ", "NOUN"], CASES, GENDERS)]
    states += [("n+j", "NOUN", "_"), ("v+e+j", "VERB", "Case=Acc")]
    n, views = len(states) + 1, views_of(states, factored)
    base, seen = random.dirichlet(np.ones(n), n), random.poisson(0.4, (n, n)).astype(float)
    expected, damped = base.copy(), seen**DAMPING
    for groups in (
        each[np.ix_(view.kinds, view.kinds)] for view in views for each in view.groupings
    ):
        so_far = expected * damped.sum(axis=1, keepdims=True)
        for group in (groups == number for number in np.unique(groups)):
            expected[group] *= (damped[group].sum() + PRIOR) / (so_far[group].sum() + PRIOR)
        expected /= expected.sum(axis=1, keepdims=True)
    assert by_tag_similarity(base, csr_array(seen), views) == pytest.approx(expected)


def test_agreement_in_features_carries_over_though_the_tags_say_nothing():
    def word(pos, case, gender):
        return pos + case + gender, (pos, pos, state(pos, case, gender)[2])

    *pairs, last = (
        [word(pos, *cell) for pos in ("ADJ", "NOUN")] for cell in product(CASES, GENDERS)
    )
    nlp, tagger = trained([*pairs, last[:1], last[1:]])
    scores, number = tagger.problem([nlp(last[0][0])]).scores, tagger.hmm.states.index
    agreeing, other = (
        scores.transition(0, scores.n_labels, number(last[0][1]), number(noun))
        for _, noun in (last[1], word("NOUN", "Acc", "Fem"))
    )
    assert agreeing > 5 * other


def test_an_unknown_word_may_get_features_never_seen_together_and_a_tag_to_match():
    corpus, wanted = corpus_without_a_neuter_dative(), state("NOUN", "Dat", "Neut")
    nlp, tagger = trained(corpus)
    assert set(tagger.hmm.states) - set(tagger.hmm.counts.states) == {wanted}
    column = tagger.labels.index(wanted[0])
    neuter, feminine = (tagger.marginals(nlp(f"ku {g}wowk"))[1, column] for g in "ea")
    assert neuter > max(0.05, 5 * feminine)
    tagger.add_word("ewowk", [wanted[0]])
    assert states_of(nlp("ku ewowk"))[1] == wanted
    assert states_of(nlp("ku awowk"))[1] == state("NOUN", "Dat", "Fem")
    assert wanted not in trained(corpus, new_states=False)[1].hmm.states

    lessons = list(docs_of(nlp.vocab, corpus))
    for token in (token for doc in lessons for token in doc):
        token.lemma_ = token.text[:-1]
    nlp.add_pipe("hmm_lemmatizer").initialize(examples(lessons), nlp=nlp)
    assert nlp("ku ewowk")[1].lemma_ == "ewow"


@pytest.mark.filterwarnings("ignore:The model learns the new label")
def test_new_states_follow_from_the_counts_alone():
    corpus = corpus_without_a_neuter_dative()
    nlp, tagger = trained(corpus[1::2])
    tagger.learn(list(docs_of(nlp.vocab, corpus[::2])))
    assert model_bytes(tagger) == model_bytes(trained(corpus)[1])


def test_a_rare_word_leans_to_the_states_that_share_forms_with_its_own():
    def noun(stem, case, gender):
        return [(stem, state("NOUN", case, gender))]

    rows = zip(STEMS, 18 * [*GENDERS], strict=True)
    corpus = [noun(stem, case, gender) for stem, gender in rows for case in ("Nom", "Acc")]
    nlp, tagger = trained([*corpus, *(noun("x" + g, "Nom", g) for g in GENDERS)], lexicalised=False)
    scores, number = tagger.problem([nlp("xFem")]).scores, tagger.hmm.states.index
    same, other = (
        scores.emission(0, 0, number(state("NOUN", "Acc", gender)), False)
        for gender in ("Fem", "Masc")
    )
    assert same > 20 * other


def test_the_quick_list_of_an_unknown_word_holds_what_an_exact_search_finds():
    endings = ["".join(letters) for letters in product("aeiou", "ktnsh", "aeiou")]
    corpus = [
        [(stem + end, ("N", "NOUN", f"Case={end[:2]}|Gender={end[2]}"))]
        for k, end in enumerate(endings)
        for stem in STEMS[k % 40 :][:6]
    ]
    nlp, tagger = trained(corpus)
    words = [spelt for end in endings for spelt in ("wow" + end, corpus[0][0][0].title())]
    quick = [states_of(nlp(word)) for word in words]
    tagger.beam = tagger.max_states = None
    assert quick == [states_of(nlp(word)) for word in words]
    assert len({states[0] for states in quick}) == len(endings)


@pytest.mark.parametrize("version", [3, 4])
def test_a_saved_model_opens_and_gives_its_states(version):
    nlp = spacy.blank("xx")
    tagger = nlp.add_pipe("hmm_tagger").from_disk(SAVED / f"hmm_tagger-{version}")
    expected = srsly.read_json(SAVED / "hmm_tagger-3" / "expected.json")
    doc = nlp(expected["text"])
    assert ["/".join(state) for state in states_of(doc)] == expected["states"]
    assert tagger.marginals(doc).max(axis=1) == pytest.approx(expected["confidence"], abs=1e-3)
