"""The compiled scoring and search, against features and recurrences written out in Python."""

import pickle
import random
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import spacy
from scipy.special import logsumexp
from spacy.tokens import Doc, Span
from spacy.training import Example, biluo_tags_to_spans
from spacy.vocab import Vocab

import spacy_hmm
from spacy_hmm.crf import FeatureInputs, Strings
from spacy_hmm.formats import read_docs
from spacy_hmm.lattice import span_probabilities

CORPUS = Path(__file__).parents[2] / "corpus"
WORDS_ONLY = [
    "word[0]", "lower[-1]", "lower[2]", "suffix2[0]", "prefix1[1]", "is_title[-1] + suffix2[-1]",
    "lower[-1] + is_title[0]", "is_title[0] + is_title[1]", "usual[0]", "usual_lower[1]",
    "usual[-1] + usual_lower[0]",
]  # fmt: skip
NO_HMM = {"templates": WORDS_ONLY, "hmm_weight": 0}


def trained(factory, file, **config):
    nlp = spacy.blank("xx")
    component, docs = nlp.add_pipe(factory, config=config), list(read_docs(file, nlp.vocab))
    component.initialize(lambda: [Example(doc, doc) for doc in docs], nlp=nlp)
    return component, docs


def recognizer(**config):
    return trained("crf_ner", CORPUS / "entities-train.iob2", **NO_HMM, **config)


@pytest.fixture(scope="module")
def gated():
    return recognizer(beam=None, max_states=None)


def spans(doc):
    return [(entity.start, entity.end, entity.label_) for entity in doc.ents]


def salad(docs, n, seed=0):
    """Sentences of the corpus, with some words replaced by others, in other cases, or made up."""
    rng, words = random.Random(seed), [token.text for doc in docs for token in doc]
    others = [*words, *map(str.upper, words[:30]), *(f"Zq{k}" for k in range(40))]
    return [
        [rng.choice(others) if rng.random() < 0.3 else token.text for token in rng.choice(docs)]
        for _ in range(n)
    ]


class Oracle:
    """A model's scores for a sentence, from its listed weights and from counting its corpus."""

    def __init__(self, component, docs, kind_of):
        self.crf = crf = component.trained.crf
        self.weights = {(a, p): w for a, p, w in crf.weights.state_features(crf.part_names)}
        self.gate = crf.gate and {a: w for a, _, w in crf.gate.state_features(["inside"])}
        forbidden = False if crf.scheme.forbidden is None else crf.scheme.forbidden
        self.steps = np.where(forbidden, -np.inf, crf.weights.transitions)
        self.tokens = [(token.text, kind_of(token)) for doc in docs for token in doc]

    def usual(self, word, spell):
        counts = Counter(kind for other, kind in self.tokens if spell(other) == spell(word))
        if not counts:
            return "unseen"
        kind, total = min(counts, key=lambda kind: (-counts[kind], kind)), counts.total()
        notes = ["mostly"] if counts[kind] <= 0.8 * total else []
        notes += ["seldom seen"] if total <= 2 else []
        return f"{kind} ({', '.join(notes)})" if notes else kind

    def value(self, name, word):
        if name.startswith("usual"):
            return self.usual(word, str if name == "usual" else str.lower)
        lower, is_title = word.lower(), str(int(word[0].isupper()))
        values = {"word": word, "lower": lower, "suffix2": lower[-2:], "prefix1": lower[0]}
        return values.get(name, is_title)

    def attributes(self, words, i):
        for template in self.crf.templates.names:
            atoms = [(name, i + int(k)) for name, k in re.findall(r"(\w+)\[(.*?)\]", template)]
            values = [self.value(n, words[at]) if 0 <= at < len(words) else "" for n, at in atoms]
            yield "\t".join([template, *values])

    def emissions(self, words):
        table = np.zeros((len(words), len(self.crf.scheme.parts)))
        for i, row in enumerate(table):
            found = list(self.attributes(words, i))
            for label, parts in enumerate(self.crf.scheme.parts):
                row[label] = sum(self.weights.get((a, p), 0) for a in found for p in parts)
            if self.gate and sum(self.gate.get(a, 0) for a in found) <= 0:
                row[1:] = -np.inf
        return table

    def totals(self, words, combine):
        """For each word and label, `combine` over the scores of all the paths through it."""
        emissions, inner = self.emissions(words), self.steps[:-1, :-1]
        before, after = [self.steps[-1, :-1]], [self.steps[:-1, -1]]
        for early, late in zip(emissions[:-1], emissions[:0:-1], strict=True):
            before.append(combine((before[-1] + early)[:, None] + inner, axis=0))
            after.append(combine(inner + late + after[-1], axis=1))
        return np.array(before) + emissions + np.array(after[::-1])

    def marginals(self, words):
        totals = self.totals(words, logsumexp)
        return np.exp(totals - logsumexp(totals[0]))


def test_entities_and_their_probabilities(gated):
    ner, docs = gated
    oracle = Oracle(ner, docs, lambda token: f"*-{token.ent_type_}" if token.ent_type else "O")
    assert ner.trained.hmm is None
    n_entities = n_plain = 0
    for words in salad(docs, 30):
        doc = Doc(ner.vocab, words)
        names, marginals = ner.label_probabilities(doc)
        assert marginals == pytest.approx(oracle.marginals(words), abs=1e-4)
        best = [names[label] for label in oracle.totals(words, np.max).argmax(1)]
        expected = [(span.start, span.end, span.label_) for span in biluo_tags_to_spans(doc, best)]
        assert spans(ner(doc)) == expected
        n_entities, n_plain = n_entities + len(expected), n_plain + (marginals[:, 0] == 1).sum()
    assert n_entities > 20 and n_plain > 20


def test_the_probabilities_of_tags():
    tagger, docs = trained(
        "crf_tagger", CORPUS / "train.conllu", **NO_HMM, beam=None, max_states=None
    )
    oracle, tagset = Oracle(tagger, docs, lambda token: token.tag_), tagger.tagset
    of_tag = tagset.tag_of_state[:, None] == np.arange(len(tagset.tags))
    for words in salad(docs, 4):
        doc = Doc(tagger.vocab, words, sent_starts=[True] + [False] * (len(words) - 1))
        assert tagger.marginals(doc) == pytest.approx(oracle.marginals(words) @ of_tag, abs=1e-4)


def test_an_entity_outside_the_beam_gets_its_probability(gated):
    exact, docs = gated
    words = [word for sentence in salad(docs, 150) for word in sentence]

    def confidence(max_states):
        config = {"confidence": True, "beam": 10, "max_states": max_states}
        ner = spacy.blank("xx").add_pipe("crf_ner", config=config).from_bytes(exact.to_bytes())
        lattice = ner._lattice([Doc(ner.vocab, words)])[3]
        path = lattice.best_path()
        within = span_probabilities(lattice, path, *ner.trained.label_set.spans(path))
        return np.array([e._.ent_confidence for e in ner(Doc(ner.vocab, words)).ents]), within > 0

    (narrow, was_in_beam), (wanted, _) = confidence(3), confidence(None)
    assert not was_in_beam.all()
    assert narrow[~was_in_beam] == pytest.approx(wanted[~was_in_beam], abs=1e-3)


def test_only_a_tagger_with_many_words_for_each_tag_is_screened():
    tagger, docs = trained("crf_tagger", CORPUS / "train.conllu")
    assert not tagger.trained.crf.screen
    coarse = [
        Doc(tagger.vocab, [t.text for t in doc], tags=["V" if "V" in t.tag_ else "N" for t in doc])
        for doc in docs
    ]
    tagger.train(iter(coarse * 3), None)
    loaded = spacy.blank("xx").add_pipe("crf_tagger", config={"n_threads": 2})
    assert loaded.from_bytes(tagger.to_bytes()).trained.crf.screen
    words = [word for sentence in salad(docs, 30) for word in sentence]
    screened = tagger.marginals(doc := Doc(tagger.vocab, words))
    assert screened.sum(axis=1) == pytest.approx(1) and (loaded.marginals(doc) == screened).all()
    tagger.trained.crf.screen = False
    assert 0 < np.abs(tagger.marginals(doc) - screened).mean() < 0.02


def test_each_sentence_of_a_doc_is_read_as_if_alone(gated):
    ner, docs = gated
    alone = [ner(Doc(ner.vocab, words)) for words in salad(docs, 30)]
    words, starts = zip(*((t.text, t.i == 0) for doc in alone for t in doc), strict=True)
    together = ner(Doc(Vocab(), words, sent_starts=list(starts)))
    assert spans(together) == spans(Doc.from_docs(alone))


def test_what_is_remembered_of_words_changes_no_result():
    ner, docs = recognizer(confidence=True)
    sentences = salad(docs, 40)

    def run(_=None):
        found = ner.pipe(Doc(ner.vocab, words) for words in sentences)
        return [[(e.text, e.label_, e._.ent_confidence) for e in doc.ents] for doc in found]

    first, n = run(), 400_000  # more words than it has room to remember
    others = FeatureInputs({"word": Strings(np.arange(n, 2 * n, dtype=np.uint64), str)})
    with ThreadPoolExecutor(3) as pool:
        flood = pool.submit(ner.trained.crf.scores, others, np.ones(n + 1, np.int8))
        assert all(again == first for again in pool.map(run, range(6)))
        flood.result()
    assert run() == first


def test_every_way_through_gives_the_same_entities(gated):
    ner, docs = gated
    sentences = salad(docs, 300)

    def run(component):
        vocab = Vocab()
        return [*map(spans, component.pipe([Doc(vocab, w) for w in sentences], batch_size=300))]

    def loaded(**config):
        return spacy.blank("xx").add_pipe("crf_ner", config=config).from_bytes(ner.to_bytes())

    others = loaded(confidence=True), loaded(n_threads=2), pickle.loads(pickle.dumps(ner))
    assert all(run(other) == run(ner) for other in others)


def test_presets_and_listed_names_overrule_the_gate():
    ner, docs = recognizer()
    for seed, words in enumerate(salad(docs, 50)):
        doc, start = Doc(ner.vocab, words), seed % (len(words) - 1)
        doc.set_ents([Span(doc, start, start + 2, "LOC")], default="unmodified")
        assert (start, start + 2, "LOC") in spans(ner(doc))
    words = ["Anna", "Berg", "lives", "in", "the", "."]
    assert ner.label_probabilities(Doc(ner.vocab, words))[1][3, 0] == 1
    ner.add_names(["in the"], "ORG")
    assert spans(ner(Doc(ner.vocab, words))) == [(0, 2, "PER"), (3, 5, "ORG")]


def test_a_feature_function_can_make_an_entity_of_any_word():
    spacy.registry.misc.register(
        "test.marked.v1", func=lambda: lambda doc, i: {"marked": doc.user_data["at"] == i}
    )
    nlp = spacy.blank("xx")
    ner = nlp.add_pipe("crf_ner", config=NO_HMM | {"features": {"@misc": "test.marked.v1"}})
    docs = [Doc(nlp.vocab, ["w"] * 60, user_data={"at": at}) for at in range(60)]
    for at, doc in enumerate(docs):
        doc.ents = [Span(doc, at, at + 1, "X")]
    ner.initialize(lambda: [Example(doc, doc) for doc in docs], nlp=nlp)
    assert spans(ner(Doc(nlp.vocab, ["w"] * 60, user_data={"at": 7}))) == [(7, 8, "X")]


def test_a_gate_that_passes_no_word_of_the_corpus_leaves_a_model_that_works():
    nlp = spacy.blank("xx")
    docs = [Doc(nlp.vocab, ["w"] * 2000, ents=["O"] * 900 + ["B-X"] + ["O"] * 1099)]
    ner = nlp.add_pipe("crf_ner", config=NO_HMM)
    ner.initialize(lambda: [Example(doc, doc) for doc in docs], nlp=nlp)
    ner.from_bytes(ner.to_bytes())
    assert [spans(doc) for doc in nlp.pipe(["w w w w w w", "", " \n"])] == [[], [], []]


def test_a_word_with_a_line_break_in_it_is_saved():
    nlp = spacy.blank("xx")
    docs = [Doc(nlp.vocab, ["a\nb", "c"], ents=["B-X", "O"])] * 9
    ner = nlp.add_pipe("crf_ner", config=NO_HMM)
    ner.initialize(lambda: [Example(doc, doc) for doc in docs], nlp=nlp)
    features = ner.top_features(999)
    assert "word[0]=a\nb" in {name for name, *_ in features}
    assert ner.from_bytes(ner.to_bytes()).top_features(999) == features


def test_a_word_is_known_in_the_case_that_it_had(gated):
    assert [*map(gated[0].knows, ["Oslo", "oslo", "Zq"])] == [True, False, False]


def test_usual_labels_are_not_learnt_from_a_word_s_own_label():
    """Each word is met once, so its usual label would tell all, and new words would have none."""
    rng, nlp = random.Random(0), spacy.blank("xx")
    docs = [Doc(nlp.vocab, [f"w{k}"], ents=[rng.choice(["O", "B-X"])]) for k in range(200)]
    ner = nlp.add_pipe("crf_ner", config={"templates": ["usual[0]"], "hmm_weight": 0})
    ner.initialize(lambda: [Example(doc, doc) for doc in docs], nlp=nlp)
    assert {name for name, *_ in ner.top_features(99)} <= {"bias", "usual[0]=unseen"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model.pop("usual"),
        lambda model: model["usual"].update(values=["unseen"]),
        lambda model: model.update(gate=model["weights"]),
        lambda model: model.update(hmm_weight=0.5),
    ],
)
def test_parts_that_do_not_fit_are_refused(gated, damage):
    ner = spacy.blank("xx").add_pipe("crf_ner")
    payload = ner.format.loads(gated[0].to_bytes(), dict)
    damage(payload["model"])
    with pytest.raises(spacy_hmm.ModelFileError):
        ner.from_bytes(ner.format.dumps(payload))
