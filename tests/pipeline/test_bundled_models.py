"""The distilled English models. The floors lie just under the published figures."""

import subprocess
import sys
import zlib

import pytest
import spacy
import srsly
from spacy.tokens import Doc
from tagging import bare, tagged, tags

import spacy_hmm
from spacy_hmm.formats import read_docs
from spacy_hmm.pipeline.bundled_models import DATA, LABELS

TAGGERS = [("hmm_tagger", False), ("hmm_tagger", True), ("crf_tagger", False), ("crf_tagger", True)]
FLOORS = {"hmm_tagger": (0.959, 0.962), "crf_tagger": (0.963, 0.963)}


@pytest.fixture(scope="module")
def vocab():
    return spacy.blank("en").vocab


@pytest.fixture(scope="module")
def test_sets(corpora, vocab):
    names = "en_ewt-ud-test", "en_gum-ud-dev"
    return [list(read_docs(corpora / f"{name}.conllu", vocab)) for name in names]


@pytest.fixture(scope="module", params=TAGGERS, ids=str)
def tagger(request, vocab):
    name, morph = request.param
    return spacy.blank("en", vocab=vocab).add_pipe(name, config={"morph": morph})


def test_plain_words_and_features(tagger):
    for text in (
        "We/PRP have/VBP won/VBN",
        "Alice/NNP was/VBD tired/JJ ./.",
        "Exports/NNS rise/VBP in/IN March/NNP",
        "She/PRP ☕/NFP likes/VBZ it/PRP 🎉/NFP",
    ):
        gold = tagged(tagger.vocab, text)
        doc = tagger(bare(gold))
        assert tags(doc) == tags(gold) and doc.has_annotation("MORPH") == tagger.morph
    assert tags(tagger(bare(tagged(tagger.vocab, "Net loss 1,234"))))[1] == "NN"


@pytest.mark.parametrize(
    "text",
    [
        "They/PRP often/RB cook/VBP rice/NN ./.",
        "Did/VBD they/PRP ever/RB cook/VB rice/NN ?/.",
        "We/PRP should/MD really/RB cook/VB rice/NN ./.",
    ],
)
def test_a_verb_s_form_is_seen_past_an_adverb(tagger, text):
    gold = tagged(tagger.vocab, text)
    doc = tagger(bare(gold))
    assert tags(doc) == tags(gold)
    assert not any("After" in str(token.morph) for token in doc)
    if tagger.morph and doc[2].tag_ == "VBP":
        assert {"Number=Plur", "Person=3"} <= set(doc[2].morph)


def test_states_that_are_written_alike_are_one_option_and_one_lesson():
    nlp = spacy_hmm.load("en")
    tagger, doc = nlp.get_pipe("hmm_tagger"), nlp("Well you still really do not know")
    for choice in tagger.explain(doc).choices:
        options = [(option.tag, option.pos, option.morph) for option in choice.options]
        assert len(set(options)) == len(options)
    assert not tagger.mistakes([doc]).any()


def test_accuracy(test_sets, tagger):
    for gold, floor in zip(test_sets, FLOORS[tagger.name], strict=True):
        ours, theirs = (
            [tag for doc in docs for tag in tags(doc)]
            for docs in (tagger.pipe(map(bare, gold)), gold)
        )
        assert sum(a == b for a, b in zip(ours, theirs, strict=True)) >= floor * len(theirs)


@pytest.mark.parametrize("name", sorted(srsly.read_json(LABELS)))
def test_the_index_has_each_model_s_labels(name):
    factory, config = name.partition(".")[2], {"morph": True} if "morph" in name else {}
    component = spacy.blank(name[:2]).add_pipe(factory, config=config)
    indexed = component.labels
    assert component.trained and indexed and component.labels == indexed


def test_one_corrected_sentence_takes_hold():
    nlp = spacy.blank("en")
    doc = tagged(nlp.vocab, "They/PRP can/VBP fish/NN ./.")
    assert nlp.add_pipe("hmm_tagger").learn([doc]) == []
    assert tags(nlp("They can fish.")) == tags(doc) and nlp("They can swim.")[1].tag_ == "MD"


def test_the_recogniser_is_not_retrained_on_a_corpus_that_would_lose_what_it_knows():
    nlp = spacy.blank("en")
    ner = nlp.add_pipe("crf_ner")
    doc = Doc(nlp.vocab, ["Tom", "sat"], ents=["B-ORG", "O"])
    for corpus in (None, [doc]):
        with pytest.raises(ValueError, match=r"its corpus is not bundled.*add_names"):
            spacy_hmm.learn(nlp, [doc], corpus=corpus)
    ner.trained.bundled = False  # as if a user had trained it
    with pytest.raises(ValueError, match="would forget most of its corpus"):
        spacy_hmm.learn(nlp, [doc], corpus=[doc])


@pytest.mark.parametrize("confidence", [False, True])
def test_the_recogniser_alone_parts_lines_that_are_not_wrapped(confidence):
    nlp = spacy.blank("en")
    nlp.add_pipe("crf_ner", config={"confidence": confidence})
    names = ["John Smith", "Mary Jones", "Peter Brown"]
    assert [entity.text for entity in nlp("\n".join(["Attendees", *names])).ents] == names
    wrapped = "After a long wait at the station we were at last met by Mary\nJones, who drove."
    assert [entity.text for entity in nlp(wrapped).ents] == ["Mary\nJones"]
    one_sentence = Doc(nlp.vocab, ["Mary", "\n", "Jones"], sent_starts=[True, False, False])
    assert len(nlp(one_sentence).ents) == 1


def test_the_recogniser_reads_text_in_one_case():
    nlp = spacy.blank("en")
    nlp.add_pipe("crf_ner")
    for text in ("maria lopez flew to chicago.", "MARIA LOPEZ FLEW TO CHICAGO."):
        assert [(e.start, e.end, e.label_) for e in nlp(text).ents] == [
            (0, 2, "PERSON"),
            (4, 5, "GPE"),
        ]


def test_the_recogniser_is_saved_whole_with_names_that_came_before_it():
    nlp, other = spacy.blank("en"), spacy.blank("xx")
    ner = nlp.add_pipe("crf_ner")
    assert len(ner.labels) == 18
    ner.add_names(["Red Lantern"], "SHIP")
    other.add_pipe("crf_ner").from_bytes(ner.to_bytes())
    doc = other("Maria Lopez sailed Red Lantern to Chicago.")
    assert [entity.label_ for entity in doc.ents] == ["PERSON", "SHIP", "GPE"]


def test_they_leave_room_for_the_code_in_a_wheel_of_35_mb():
    assert sum(len(zlib.compress(path.read_bytes())) for path in DATA.iterdir()) < 30_500_000


def test_the_english_pipeline_is_ready_when_it_is_returned():
    program = """
import sys, spacy_hmm
from spacy_hmm.core.storage import ModelFormat
from spacy_hmm.hmm import model
del model.estimate, model.neighbours
nlp = spacy_hmm.load("en")
del ModelFormat.loads
assert [token.lemma_ for token in nlp("Mice ran")] == ["mouse", "run"]
assert "scipy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_rarest_words_get_the_states_that_a_fresh_guess_gives(vocab):
    """Their ready lists are kept folded. A beam of more than 8 makes every list anew."""
    nlp = spacy.blank("en", vocab=vocab)
    ready, fresh = (
        nlp.add_pipe(
            "hmm_tagger", name=f"{beam}".replace(".", "_"), config={"morph": True, "beam": beam}
        )
        for beam in (8, 8.001)
    )
    docs = [Doc(vocab, ["the", form]) for form in ready.hmm.vocabulary.forms[-3000::10]]
    *errors, worst = sorted(abs(ready.marginals(doc) - fresh.marginals(doc)).max() for doc in docs)
    assert errors[-1] < 0.02 and worst < 0.05  # some of these words never follow "the"
    agree = [tags(ready(doc)) == tags(fresh(doc)) for doc in docs]
    assert sum(agree) > 0.97 * len(docs)


def test_the_recogniser_knows_other_dates_money_and_names():
    nlp = spacy_hmm.load("en", entities=True)
    for text, entity, label in [
        ("The licence expires on {}.", "2016-07-09", "DATE"),
        ("The bridge opened on {}.", "23.06.2012", "DATE"),
        ("The bicycle costs {}.", "250 kronor", "MONEY"),
        ("The prize went to {}.", "Marijke van der Linde", "PERSON"),
    ]:
        assert [(e.text, e.label_) for e in nlp(text.format(entity)).ents] == [(entity, label)]
    assert not nlp("Call 617-555-0142 for help.").ents
