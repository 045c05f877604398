import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.language import Language
from spacy.tokens import Doc

from spacy_hmm.formats import Sentence, entities
from spacy_hmm.workflows.evaluate.scoring import score


@Language.component("test_entities_from_words")
def entities_from_words(doc):
    return Doc(doc.vocab, [token.text for token in doc], ents=[token.text for token in doc])


def sentence(words, text=None, **layers):
    words = words.split()
    layers = {name: values.replace("_", "").split(" ") for name, values in layers.items()}
    made = Sentence(words, layers, "memory", [1] * len(words))
    assert text is None or made.set_text(text)
    return made


def ruled(**attributes):
    """A pipeline with none of this package's components."""
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("attribute_ruler")
    for word, (tag, pos) in attributes.items():
        ruler.add([[{"ORTH": word}]], {"TAG": tag, "POS": pos})
    return nlp


def test_tag_scores():
    nlp = ruled(a=("A", "DET"), b=("B", "NOUN"))
    corpus = [sentence("a b b", tag="A A _", pos="DET NOUN X"), sentence("a b", tag="A B")]
    scores = score(nlp, corpus, knows={"a"}.__contains__)
    assert (scores["tag_acc"], scores["pos_acc"], scores["sentence_acc"]) == (3 / 4, 2 / 3, 1 / 2)
    assert (scores["known_acc"], scores["unknown_acc"], scores["unknown_words"]) == (1, 1 / 2, 2)
    assert scores["tag_per_type"]["A"] == pytest.approx(
        {"p": 1, "r": 2 / 3, "f": 0.8, "support": 3}
    )
    assert scores["confusions"] == [{"gold": "A", "predicted": "B", "count": 1}]
    assert "token_f" not in scores


def test_xpos_is_not_scored_against_upos():
    scores = score(ruled(a=("A", "DET")), [sentence("a", tag="DET", pos="DET")])
    assert (scores["tag_acc"], scores["pos_acc"]) == (None, 1)


def test_a_tag_from_raw_text_is_right_only_on_the_right_word():
    nlp = ruled(a=("A", "X"), b=("B", "X"))
    scores = score(nlp, [sentence("a-b b", "a-b  b", tag="A B")])
    assert (scores["token_p"], scores["token_r"]) == pytest.approx((1 / 4, 1 / 2))
    assert scores["raw_tag_f"] == pytest.approx(1 / 3)


def test_a_component_may_merge_the_gold_words():
    nlp = ruled(c=("C", "X"))
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "E", "pattern": "a b"}])
    nlp.add_pipe("merge_entities")
    scores = score(nlp, [sentence("a b c", tag="A B C", ent="B-E I-E O")])
    assert (scores["tag_acc"], scores["ents_f"]) == pytest.approx((1 / 3, 1))


def test_nothing_to_score_is_an_error():
    with pytest.raises(ValueError, match="Nothing to score"):
        score(ruled(a=("A", "X")), [sentence("a", ent="B-E")])


LABELS = st.sampled_from(["O", "B-A", "I-A", "B-x-y", "I-x-y"])


@pytest.fixture(scope="module")
def echo():
    nlp = spacy.blank("xx")
    nlp.add_pipe("test_entities_from_words")
    return nlp


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.lists(st.tuples(LABELS, LABELS), min_size=1), min_size=1, max_size=5))
def test_entity_scores_agree_with_seqeval(echo, corpus):
    metrics = pytest.importorskip("seqeval.metrics")
    corpus = [*corpus, [("B-A", "B-A")]]
    gold, predicted = ([[pair[side] for pair in pairs] for pairs in corpus] for side in (0, 1))
    sentences = [sentence(" ".join(labels)) for labels in predicted]
    for made, labels in zip(sentences, gold, strict=True):
        made.layers["ent"] = entities.to_iob2(labels)
    scores = score(echo, sentences)
    report = metrics.classification_report(gold, predicted, output_dict=True)
    ours = {"micro avg": {key: scores[f"ents_{key}"] for key in "prf"}, **scores["ents_per_type"]}
    assert ours.keys() == report.keys() - {"macro avg", "weighted avg"}
    for kind, values in ours.items():
        expected = [report[kind][key] for key in ("precision", "recall", "f1-score")]
        assert [values[key] for key in "prf"] == pytest.approx(expected)
