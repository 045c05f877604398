"""What programs written for en_core_web_sm do with it, done with `spacy.load("spacy_hmm")`."""

import pytest
import spacy
from spacy import displacy
from spacy.language import Language
from spacy.matcher import Matcher, PhraseMatcher
from spacy.tokens import Doc, DocBin, Span

TEXT = "Nokia bought two small factories in Finland for $40 million. Anna Berg wasn't pleased."


@pytest.fixture(scope="module")
def nlp():
    return spacy.load("spacy_hmm")


@pytest.fixture
def own():
    """A pipeline that the test may change."""
    return spacy.load("spacy_hmm")


def texts(items):
    return [item.text for item in items]


def test_tags_features_and_lemmas(nlp):
    bought, factories = nlp(TEXT)[1], nlp(TEXT)[4]
    assert (bought.tag_, bought.pos_, bought.lemma_) == ("VBD", "VERB", "buy")
    assert factories.morph.get("Number") == ["Plur"] and "Tense=Past" in bought.morph
    assert all(spacy.explain(tag) for tag in (bought.tag_, bought.pos_))


def test_lemmas_match_an_index_made_with_sm(nlp):
    doc = nlp("These are my notes on the United States.")
    assert doc[:].lemma_ == "these be my note on the United States."


def test_filtering_stop_words(nlp):
    kept = [token.lemma_ for token in nlp(TEXT) if token.is_alpha and not token.is_stop]
    assert kept[:5] == ["Nokia", "buy", "small", "factory", "Finland"] and "not" not in kept


def test_entities_and_their_sentences(nlp):
    doc = nlp(TEXT)
    found = {entity.text: entity.label_ for entity in doc.ents}
    assert (
        found.items() >= {"Finland": "GPE", "$40 million": "MONEY", "Anna Berg": "PERSON"}.items()
    )
    assert doc.ents[-1].sent.text == "Anna Berg wasn't pleased."
    assert [token.ent_iob_ for token in doc.ents[-1]] == ["B", "I"]
    doc.set_ents([Span(doc, 4, 5, "FAC")], default="unmodified")
    assert "factories" in texts(doc.ents) and "Finland" in texts(doc.ents)


def test_noun_chunks_of_a_doc_and_a_sentence(nlp):
    doc = nlp(TEXT)
    assert texts(doc.noun_chunks)[:3] == ["Nokia", "two small factories", "Finland"]
    assert texts(list(doc.sents)[1].noun_chunks) == ["Anna Berg"]
    assert list(doc.noun_chunks)[1].root.text == "factories"


def test_merging_gives_the_head_word_s_tags(own):
    own.add_pipe("merge_entities")
    assert own("He works at the Bank of England now.")[3].pos_ == "PROPN"
    own.add_pipe("merge_noun_chunks")
    merged = own(TEXT)[2]
    assert (merged.text, merged.tag_) == ("two small factories", "NNS")


def test_matchers_on_predicted_attributes(nlp):
    doc, matcher = nlp(TEXT), Matcher(nlp.vocab)
    things = [
        {"POS": {"IN": ["NUM", "ADJ"]}, "OP": "*"},
        {"MORPH": {"IS_SUPERSET": ["Number=Plur"]}},
    ]
    matcher.add("purchase", [[{"ENT_TYPE": "ORG"}, {"LEMMA": "buy"}, *things]])
    assert texts(matcher(doc, as_spans=True)) == ["Nokia bought two small factories"]
    by_lemma = PhraseMatcher(nlp.vocab, attr="LEMMA")
    by_lemma.add("plant", list(nlp.pipe(["small factory"])))
    assert texts(by_lemma(doc, as_spans=True)) == ["small factories"]


@pytest.mark.parametrize("place", [{"before": "ner"}, {}])
def test_an_entity_ruler_adds_to_the_model_s_entities(own, place):
    ruler = own.add_pipe("entity_ruler", **place)
    ruler.add_patterns([{"label": "FAC", "pattern": [{"LEMMA": "factory"}], "id": "plant"}])
    found = {entity.text: (entity.label_, entity.id_) for entity in own(TEXT).ents}
    assert found["factories"] == ("FAC", "plant") and found["Finland"] == ("GPE", "")


def test_a_span_ruler(own):
    own.add_pipe("span_ruler").add_patterns([{"label": "ACT", "pattern": [{"TAG": "VBD"}]}])
    doc = own(TEXT)
    assert texts(doc.spans["ruler"]) == ["bought", "was"]


def test_exceptions_in_the_attribute_ruler(own):
    own.get_pipe("attribute_ruler").add([[{"LOWER": "factories"}]], {"LEMMA": "plant"})
    own.get_pipe("attribute_ruler").add([[{"LOWER": "small"}]], {"TAG": "NN", "POS": "NOUN"})
    doc = own(TEXT)
    assert (doc[3].pos_, doc[4].lemma_, doc[1].lemma_) == ("NOUN", "plant", "buy")


def test_custom_sentence_boundaries(own):
    @Language.component("cut_at_semicolons")
    def cut_at_semicolons(doc):
        for token in doc[1:]:
            if token.nbor(-1).text == ";":
                token.is_sent_start = True
        return doc

    own.add_pipe("cut_at_semicolons", before="parser")
    assert texts(own("It rained; we left. Odd.").sents) == ["It rained;", "we left.", "Odd."]


def test_a_special_case_of_the_tokenizer(own):
    own.tokenizer.add_special_case("wotcha", [{"ORTH": "wot"}, {"ORTH": "cha"}])
    assert texts(own("So wotcha want?")) == ["So", "wot", "cha", "want", "?"]


def test_words_that_are_already_cut(nlp):
    doc = nlp(Doc(nlp.vocab, ["New", "York", "sleeps", "."]))
    assert texts(doc.ents) == texts(doc.noun_chunks) == ["New York"] and doc[2].lemma_ == "sleep"


def test_pipe_with_contexts_and_components_turned_off(nlp):
    off = ["tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer"]
    ((doc, context),) = nlp.pipe([(TEXT, 7)], as_tuples=True, disable=off)
    assert context == 7 and texts(doc.ents) == texts(nlp(TEXT).ents) and not doc[0].tag_


def test_a_docbin_keeps_it_all(nlp):
    doc = nlp(TEXT)
    (copy,) = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(nlp.vocab)
    assert copy.to_json() == doc.to_json() and texts(copy.noun_chunks) == texts(doc.noun_chunks)


def test_displacy_s_entity_view(nlp):
    doc = nlp(TEXT)
    for shown in (doc, list(doc.sents)):
        page = displacy.render(shown, style="ent", jupyter=False)
        assert page.count("<mark") == len(doc.ents) > 3 and "MONEY" in page
